"""Notes each file that is opened, and keeps writes out of the working tree."""

from __future__ import annotations

import os
import sys

from .journal import Journal

_WRITING = os.O_WRONLY | os.O_RDWR
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep

# The audit events that change a folder, each with how many of its first arguments are paths.
_CHANGES = {"os.mkdir": 1, "os.remove": 1, "os.rmdir": 1, "os.rename": 2, "shutil.rmtree": 1}


class FileAudit:
    """An audit hook. Importing a module opens its source or its bytecode, so it sees imports too.

    Under `protected`, it refuses to write bytecode. With `read_only`, it refuses every write there.
    """

    def __init__(self, journal: Journal, protected: str, read_only: bool) -> None:
        self._journal = journal
        self._protected = protected + os.sep
        self._read_only = read_only

    def install(self) -> None:
        sys.addaudithook(self._on_event)

    def _on_event(self, event: str, arguments: tuple[object, ...]) -> None:
        if event == "open":
            self._on_open(arguments[0], arguments[2])
        elif event in _CHANGES:
            for target in arguments[: _CHANGES[event]]:
                self._check_write(_absolute(target))

    def _on_open(self, target: object, flags: object) -> None:
        path = _absolute(target)
        if not path or path == self._journal.path:
            return
        if isinstance(flags, int) and flags & _WRITING:
            self._check_write(path)
        elif "site-packages" in path or not path.startswith(_STANDARD_LIBRARY):
            self._journal.note_file(path)

    def _check_write(self, path: str) -> None:
        is_guarded = self._read_only or "__pycache__" in path
        if not path or not is_guarded or "site-packages" in path:
            return
        if os.path.realpath(path).startswith(self._protected):
            raise PermissionError(13, "failuremap does not let tests change the working tree", path)


def _absolute(target: object) -> str:
    """The path that an audit event names, or nothing if it names a descriptor."""
    if not isinstance(target, (str, bytes, os.PathLike)):
        return ""
    try:
        return os.path.abspath(os.fsdecode(target))
    except (OSError, TypeError, ValueError):  # the current folder is gone, or this is a mock
        return ""
