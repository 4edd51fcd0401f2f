"""A unified diff as data. It leads from the fixed code (`---`) to the buggy code (`+++`)."""

from __future__ import annotations

from dataclasses import dataclass

DOCSTRING_LEFT_OUT = ' """..."""'
"""Ends a hunk's heading, to say that the hunk skips a function's signature and long docstring.

The heading is then that signature. The hunk has the docstring's last line, and all of the body.
"""


@dataclass(frozen=True)
class Hunk:
    """One `@@` section of a diff: some changed lines, with the unchanged ones around them."""

    start: int
    """How many lines of the fixed file come before the hunk."""
    lines: tuple[str, ...]
    """Each with its mark (` `, `-` or `+`), and with `\\n` unless the file ends without one."""
    heading: str = ""
    """What follows the second `@@`: the class or function that the hunk starts in."""

    @property
    def fixed(self) -> list[str]:
        """The lines that it expects in the fixed file, without their marks."""
        return [line[1:] for line in self.lines if line[0] != "+"]

    @property
    def buggy(self) -> list[str]:
        """The lines that it leaves in the buggy file, without their marks."""
        return [line[1:] for line in self.lines if line[0] != "-"]

    @property
    def changed_positions(self) -> list[int]:
        """The indices in `lines` of those that it adds or removes."""
        return [index for index, line in enumerate(self.lines) if line[0] != " "]

    @property
    def only_removes(self) -> bool:
        return not any(line.startswith("+") for line in self.lines)


@dataclass(frozen=True)
class FileDiff:
    """The part of a diff that is about one file. Two different paths mean a rename."""

    fixed_path: str | None
    """None if the diff creates the file."""
    buggy_path: str | None
    """None if the diff deletes the file."""
    hunks: tuple[Hunk, ...] = ()
    is_executable: bool | None = None
    """Whether the file may be run on the buggy side. None if the diff leaves that alone."""

    @property
    def path(self) -> str:
        """The file's path in the fixed code, or in the buggy code if only that has it."""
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
