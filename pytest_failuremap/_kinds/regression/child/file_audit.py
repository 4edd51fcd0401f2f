"""Notes each file that is opened, and keeps writes out of the working tree."""

from __future__ import annotations

import os
import sys

from .journal import Journal

_WRITING = os.O_WRONLY | os.O_RDWR
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep

# The audit events that change a folder, each with how many of its first arguments are paths.
_CHANGES = {"os.mkdir": 1, "os.remove": 1, "os.rmdir": 1, "os.rename": 2, "shutil.rmtree": 1}
_OTHER_EFFECTS = frozenset(
    {"os.posix_spawn", "os.system", "socket.connect", "sqlite3.connect", "subprocess.Popen"}
)


class FileAudit:
    """An audit hook. Importing a module opens its source or its bytecode, so it sees imports too.

    It refuses writes under `protected`, but for those under `writable` and in installed packages.
    """

    def __init__(self, journal: Journal, protected: str, writable: list[str]) -> None:
        self.has_side_effects = False
        """Whether the process has written a file, started another or made a connection."""
        self.journal = journal
        self._protected = protected + os.sep
        self._writable = tuple(folder + os.sep for folder in writable)

    def install(self) -> None:
        sys.addaudithook(self._on_event)

    def _on_event(self, event: str, arguments: tuple[object, ...]) -> None:
        if event == "open":
            self._on_open(arguments[0], arguments[2])
        elif event in _CHANGES:
            # Any other last argument is a descriptor of the folder in which the paths start.
            if arguments[-1] in (-1, None):
                for target in arguments[: _CHANGES[event]]:
                    self._on_write(_absolute(target))
        elif event in _OTHER_EFFECTS:
            self.has_side_effects = True

    def _on_open(self, target: object, flags: object) -> None:
        path = _absolute(target)
        if not path or path == self.journal.path:
            return
        if isinstance(flags, int) and flags & _WRITING:
            self._on_write(path)
        elif "site-packages" in path or not path.startswith(_STANDARD_LIBRARY):
            self.journal.note_file(path)

    def _on_write(self, path: str) -> None:
        if not path or path == os.devnull:
            return
        if "__pycache__" not in path:
            self.has_side_effects = True
        real = os.path.realpath(path)
        is_allowed = (real + os.sep).startswith(self._writable) or "site-packages" in real
        if real.startswith(self._protected) and not is_allowed:
            raise PermissionError(13, "failuremap does not let tests change the working tree", path)


def _absolute(target: object) -> str:
    """The path that an audit event names, or nothing if it names a descriptor."""
    if not isinstance(target, (str, bytes, os.PathLike)):
        return ""
    try:
        return os.path.abspath(os.fsdecode(target))
    except (OSError, TypeError, ValueError):  # the current folder is gone, or this is a mock
        return ""
