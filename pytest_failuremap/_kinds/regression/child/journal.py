"""The file in which every process of a run tells the parent what it does.

Each record is a letter, its content and a NUL. It is appended in one write, so records of several
processes do not mix, and all that was written survives a crash.
"""

import os

# Bound now, because a test may replace these with mocks or with a fake file system.
from os import close, fsencode, write
from os import open as open_descriptor

FILE_READ = b"R"
EVENT = b"E"
END = b"\0"

_FLAGS = os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0)


class Journal:
    """Appends records. The file is opened for each one, since a test may close descriptors."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._files_noted: set[str] = set()

    def note_file(self, path: str) -> None:
        """Record that a file was read, unless it has been recorded since `forget_files`."""
        if path not in self._files_noted:
            self._files_noted.add(path)
            self._append(FILE_READ + fsencode(path))

    def forget_files(self) -> None:
        self._files_noted.clear()

    def note_event(self, json_text: str) -> None:
        self._append(EVENT + json_text.encode("ascii"))

    def _append(self, record: bytes) -> None:
        try:
            descriptor = open_descriptor(self.path, _FLAGS)
        except OSError:
            return  # the run is over, or the test has used up its descriptors
        try:
            write(descriptor, record + END)
        finally:
            close(descriptor)
