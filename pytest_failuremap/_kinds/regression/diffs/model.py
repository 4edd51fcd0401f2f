"""A unified diff as data. It leads from the fixed code (`---`) to the buggy code (`+++`)."""

from __future__ import annotations

from dataclasses import dataclass

DOCSTRING_LEFT_OUT = ' """..."""'
"""Ends the heading of a hunk that has all of a function from the last line of its docstring on."""


@dataclass(frozen=True)
class Hunk:
    start: int
    """How many lines of the fixed file come before the hunk."""
    lines: tuple[str, ...]
    """Each with its mark (` `, `-` or `+`), and with `\\n` unless the file ends without one."""
    heading: str = ""
    """What follows the second `@@`: the class or function that the hunk starts in."""

    @property
    def fixed(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "+"]

    @property
    def buggy(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "-"]

    @property
    def only_removes(self) -> bool:
        return not any(line.startswith("+") for line in self.lines)


@dataclass(frozen=True)
class FileDiff:
    fixed_path: str | None
    """None if the diff creates the file."""
    buggy_path: str | None
    """None if the diff deletes the file."""
    hunks: tuple[Hunk, ...] = ()
    is_executable: bool | None = None
    """Whether the file may be run on the buggy side. None if the diff leaves that alone."""

    @property
    def path(self) -> str:
        return self.fixed_path or self.buggy_path or ""


@dataclass(frozen=True)
class Diff:
    files: tuple[FileDiff, ...]

    @property
    def paths(self) -> list[str]:
        """Every path that the diff reads or writes, once."""
        paths: list[str | None] = []
        for file in self.files:
            paths += [file.fixed_path, file.buggy_path]
        return list(dict.fromkeys(path for path in paths if path))

    @property
    def hunks(self) -> list[Hunk]:
        hunks: list[Hunk] = []
        for file in self.files:
            hunks += file.hunks
        return hunks
