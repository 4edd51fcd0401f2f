"""Notes each file that is opened, and keeps Python's writes away from the user's files."""

from __future__ import annotations

import os
import sys
from types import FrameType

from .journal import Journal

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep

# The audit events that change a file. Each maps the index of a path among its arguments to the
# index of that path's `dir_fd`, the descriptor of the folder in which it starts, or to None.
_CHANGES: dict[str, dict[int, int | None]] = {
    "os.chmod": {0: 2},
    "os.chown": {0: 3},
    "os.link": {0: 2, 1: 3},
    "os.mkdir": {0: 2},
    "os.remove": {0: 1},
    "os.rename": {0: 2, 1: 3},
    "os.rmdir": {0: 1},
    "os.symlink": {1: 2},
    "os.truncate": {0: None},
    "os.utime": {0: 3},
    "shutil.rmtree": {0: 1},
}
_OTHER_EFFECTS = frozenset({"os.posix_spawn", "os.system", "socket.connect", "subprocess.Popen"})


class FileAudit:
    """An audit hook that records reads in the journal, and refuses writes to the user's files.

    Importing a module opens its source or its bytecode, so it sees imports too. The writes that it
    refuses are those under `protected`, but for those under `writable` and in installed packages.
    """

    def __init__(
        self, journal: Journal, rootdir: str, protected: list[str], writable: list[str]
    ) -> None:
        self.has_side_effects = False
        """Whether the process has written a file, started another or made a connection."""
        self.journal = journal
        self._rootdir = rootdir + os.sep
        self._protected = tuple(path + os.sep for path in protected)
        self._writable = tuple(folder + os.sep for folder in writable)

    def install(self) -> None:
        sys.addaudithook(self._on_event)

    def _on_event(self, event: str, arguments: tuple[object, ...]) -> None:
        if event == "open":
            self._on_open(arguments[0], arguments[2])
        elif event in _CHANGES:
            self._on_change(event, arguments)
        elif event == "sqlite3.connect":
            self._on_database(arguments[0])
        elif event in _OTHER_EFFECTS:
            self.has_side_effects = True

    def _on_open(self, target: object, flags: object) -> None:
        """Check a file that is opened for writing. Record any other, unless it is Python's own."""
        path = _absolute(target)
        if not path or path == self.journal.path:
            return
        if isinstance(flags, int) and flags & _WRITING:
            self._on_write(path)
        elif "site-packages" in path or not path.startswith(_STANDARD_LIBRARY):
            self.journal.note_file(path)
            if path.startswith(self._rootdir) and not path.endswith((".py", ".pyc")):
                self._note_opener(path)

    def _note_opener(self, path: str) -> None:
        """Record the innermost line of the project's code that is opening this data file."""
        frame: FrameType | None = sys._getframe()
        while frame and not frame.f_code.co_filename.startswith(self._rootdir):
            frame = frame.f_back
        if frame:
            self.journal.note_opener(path, frame.f_code.co_filename, frame.f_lineno)

    def _on_change(self, event: str, arguments: tuple[object, ...]) -> None:
        """Check each path that an event such as `os.rename` would change."""
        for path_index, dir_fd_index in _CHANGES[event].items():
            dir_fd = None
            if dir_fd_index is not None and dir_fd_index < len(arguments):
                dir_fd = arguments[dir_fd_index]
            path = _absolute(arguments[path_index], dir_fd)
            # To make sure of a folder that is there changes nothing.
            if event != "os.mkdir" or not os.path.isdir(path):
                self._on_write(path)

    def _on_database(self, target: object) -> None:
        """Record a database as read, and check it as a write unless its URI says read-only.

        SQLite opens its file itself, so there is no `open` event for it.
        """
        self.has_side_effects = True
        name = _path_text(target)
        options = ""
        if name.startswith("file:"):
            from urllib.parse import unquote, urlsplit

            address = urlsplit(name)
            name = unquote(address.path)
            options = address.query
        if name in ("", ":memory:") or "mode=memory" in options:
            return
        self.journal.note_file(_absolute(name))
        if "mode=ro" not in options and "immutable=1" not in options:
            self._on_write(_absolute(name))

    def _on_write(self, path: str) -> None:
        """Note the side effect, and raise PermissionError if the path is protected."""
        if not path or path == os.devnull:
            return
        is_bytecode = "__pycache__" in path
        if not is_bytecode:
            self.has_side_effects = True
        real = os.path.realpath(path) + os.sep
        is_allowed = real.startswith(self._writable) or "site-packages" in real
        if real.startswith(self._protected) and not is_allowed:
            if not is_bytecode:
                self.journal.note_refusal(path)
            raise PermissionError(13, "failuremap does not let tests change the working tree", path)


def _path_text(target: object) -> str:
    """Return the path that an audit event names. Empty if it names a descriptor."""
    if not isinstance(target, (str, bytes, os.PathLike)):
        return ""
    try:
        return os.fsdecode(target)
    except (TypeError, ValueError):  # this is a mock
        return ""


def _absolute(target: object, folder_descriptor: object = None) -> str:
    """Return the whole path that an audit event names. Empty if that cannot be known."""
    path = _path_text(target)
    if not path:
        return ""
    try:
        if folder_descriptor not in (None, -1) and not os.path.isabs(path):
            path = os.path.join(os.readlink(f"/proc/self/fd/{folder_descriptor}"), path)
        return os.path.abspath(path)
    except (OSError, ValueError):  # the current folder is gone, or there is no /proc
        return ""
