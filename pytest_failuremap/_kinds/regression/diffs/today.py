"""Today's files, parsed once, and the edits that put a bug back into them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from pytest_failuremap._files.rooted import RootedTree

from .files import TextFile, is_python, own_files, split_lines
from .outline import Definition, outline


@dataclass(frozen=True)
class Edit:
    """Replaces lines `start:end` of today's file."""

    path: str
    start: int
    end: int
    text: str


class Today:
    """The project as it is now. Edits refer to these lines, so any of them can be combined."""

    def __init__(self, project: RootedTree) -> None:
        self.project = project
        self._files: dict[str, TextFile] = {}
        self._outlines: dict[str, list[Definition]] = {}

    def file(self, path: str) -> TextFile:
        """Empty if there is no such file."""
        if path not in self._files:
            self._files[path] = TextFile.decode(self.project.read(path) or b"")
        return self._files[path]

    def definitions(self, path: str) -> list[Definition]:
        if path not in self._outlines:
            found = outline(self.file(path).lines) if is_python(path) else None
            self._outlines[path] = found or []
        return self._outlines[path]

    def definition_at(self, path: str, line: int) -> Definition | None:
        """The definition that holds a line, counted from 1."""
        definitions = self.definitions(path)
        index = bisect_left(definitions, line, key=lambda definition: definition.start) - 1
        return definitions[index] if index >= 0 and line <= definitions[index].end else None

    def files_that_mention(self, name: str) -> Iterator[str]:
        for path in self._python_files:
            if name.encode() in (self.project.read(path) or b""):
                yield path

    @cached_property
    def _python_files(self) -> list[str]:
        return list(filter(is_python, own_files(self.project)))

    def edited(self, edits: Iterable[Edit]) -> dict[str, bytes | None]:
        """The new content of each file that the edits touch."""
        by_path: dict[str, list[Edit]] = {}
        for edit in edits:
            by_path.setdefault(edit.path, []).append(edit)
        return {path: self._edited_file(path, own) for path, own in by_path.items()}

    def _edited_file(self, path: str, edits: list[Edit]) -> bytes:
        file = self.file(path)
        lines: list[str] = []
        done = 0
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
            lines += file.lines[done : edit.start] + split_lines(edit.text)
            done = max(done, edit.end)
        lines += file.lines[done:]
        # What was the last line may have no line break.
        ended = [line.removesuffix("\n") + "\n" for line in lines[:-1]]
        return file.encode(ended + lines[-1:])
