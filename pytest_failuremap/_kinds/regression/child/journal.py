"""The file in which every process of a run tells the parent what it does.

Each record is a letter, its content and a NUL. It is appended in one write, so records of several
processes do not mix, and all that was written survives a crash.
"""

import os

FILE_READ = b"R"  # followed by the file's path
WRITE_REFUSED = b"W"  # likewise
OPENER = b"O"  # followed by three lines: see `note_opener`
EVENT = b"E"  # followed by JSON: see `events.py`
END = b"\0"

_FLAGS = os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0)


class Journal:
    """Appends records. The file is opened for each one, since a test may close descriptors."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._files_noted: set[str] = set()
        self._openers_noted: set[str] = set()
        # Kept here, because a mock or a fake file system replaces them in every module.
        self._open, self._write, self._close = os.open, os.write, os.close
        self._encode = os.fsencode

    def note_file(self, path: str) -> None:
        """Record that a file was read, unless it has been recorded since `forget_files`."""
        if path not in self._files_noted:
            self._files_noted.add(path)
            self._append(FILE_READ + self._encode(path))

    def forget_files(self) -> None:
        """Have each file recorded again when it is next read, so that each test gets its own."""
        self._files_noted.clear()
        self._openers_noted.clear()

    def note_opener(self, path: str, source: str, line: int) -> None:
        """Record, once, that line `line` of the project's file `source` opened the file `path`."""
        record = f"{line}\n{source}\n{path}"
        if record not in self._openers_noted:
            self._openers_noted.add(record)
            self._append(OPENER + self._encode(record))

    def note_refusal(self, path: str) -> None:
        """Record that a write to this path was refused."""
        self._append(WRITE_REFUSED + self._encode(path))

    def note_event(self, json_text: str) -> None:
        self._append(EVENT + json_text.encode("ascii"))

    def _append(self, record: bytes) -> None:
        try:
            descriptor = self._open(self.path, _FLAGS)
        except OSError:
            return  # the run is over, or the test has used up its descriptors
        try:
            self._write(descriptor, record + END)
        finally:
            self._close(descriptor)
