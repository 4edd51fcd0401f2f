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
    """Replaces lines `start:end` of today's file with `text`. They count from 0, as in a slice."""

    path: str
    start: int
    end: int
    text: str


class Today:
    """The project as it is now, with each file decoded and parsed on first need.

    All edits count lines in these files, so any of them can be combined.
    """

    def __init__(self, project: RootedTree) -> None:
        self.project = project
        self._files: dict[str, TextFile] = {}
        self._outlines: dict[str, list[Definition]] = {}

    def file(self, path: str) -> TextFile:
        """Return a file's text. It has no lines if there is no such file."""
        if path not in self._files:
            self._files[path] = TextFile.decode(self.project.read(path) or b"")
        return self._files[path]

    def definitions(self, path: str) -> list[Definition]:
        """Return a file's definitions in order. Empty if it is missing or is not valid Python."""
        if not is_python(path):
            return []
        if path not in self._outlines:
            self._outlines[path] = outline(self.file(path).lines) or []
        return self._outlines[path]

    def members(self, path: str, owner: str) -> list[Definition]:
        """Return the definitions directly in a class, or for `""` those at the top of the file."""
        return [definition for definition in self.definitions(path) if definition.owner == owner]

    def definition_at(self, path: str, line: int) -> Definition | None:
        """Return the definition that holds a line, counted from 1. None if it is in none."""
        definitions = self.definitions(path)
        index = bisect_left(definitions, line, key=lambda definition: definition.start) - 1
        if index >= 0 and line <= definitions[index].end:
            return definitions[index]
        return None

    def files_that_mention(self, text: str) -> Iterator[str]:
        """Yield the project's Python files that hold this text, such as a name."""
        for path in self._python_files:
            content = self.project.read(path) or b""
            if text.encode() in content:
                yield path

    @cached_property
    def _python_files(self) -> list[str]:
        return [path for path in own_files(self.project) if is_python(path)]

    def edited(self, edits: Iterable[Edit]) -> dict[str, bytes | None]:
        """Return the new content of each file that the edits touch. Nothing is written."""
        by_path: dict[str, list[Edit]] = {}
        for edit in edits:
            by_path.setdefault(edit.path, []).append(edit)
        return {path: self._edited_file(path, by_path[path]) for path in by_path}

    def _edited_file(self, path: str, edits: list[Edit]) -> bytes:
        file = self.file(path)
        lines: list[str] = []
        copied_to = 0
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
            lines += file.lines[copied_to : edit.start]
            lines += split_lines(edit.text)
            copied_to = max(copied_to, edit.end)
        lines += file.lines[copied_to:]
        # What was the last line may have no line break.
        ended = [line.removesuffix("\n") + "\n" for line in lines[:-1]]
        return file.encode(ended + lines[-1:])
