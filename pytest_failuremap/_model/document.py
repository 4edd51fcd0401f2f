"""One mapping read from a file, which knows where each of its fields came from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .errors import InputError

FieldPath = tuple[str | int, ...]
"""The keys and indexes that lead to a field: `("rules", "room", 0)`."""


@dataclass(frozen=True)
class Document:
    """A contract or a ledger as it was read. Kinds use `data`, `path` and `error`."""

    data: Any
    path: Path
    shown_path: str
    """The file's path as messages spell it."""
    line: int = 1
    """The line on which the document starts. A file may hold several."""
    lines: Mapping[FieldPath, int] = field(default_factory=dict)
    """The line of each field, where the format tells."""
    spellings: Mapping[FieldPath, str] = field(default_factory=dict)
    """The text of each unquoted YAML value that was read as a number, a boolean or null. With it,
    validation turns `id: 1.10` back into the text `1.10`."""
    defect: InputError | None = None
    """A fault such as a repeated key. Validation raises it, so another tool's file may have one."""
    folded: Mapping[str, str] = field(default_factory=dict)
    """Each text whose lines YAML may have joined into one, which would ruin code or a diff.

    The value is how it was written: `>`, a quote mark, or empty for unquoted. The key is the text
    and not the field, so that it is still found through YAML's aliases and merges."""
    blocks: Mapping[FieldPath, int] = field(default_factory=dict)
    """The line on which the text of each `|` block starts."""

    def line_of(self, *at: str | int) -> int:
        """Find the line of a field, or else that of the nearest field around it."""
        while at and at not in self.lines:
            at = at[:-1]
        return self.lines.get(at, self.line)

    def error(self, problem: str, remedy: str = "", *, at: FieldPath = ()) -> InputError:
        """Make an error that names this file, and the line and field `at`."""
        line = self.line_of(*at)
        place = f"{self.shown_path}:{line}"
        if at:
            place += f": {field_name(at)}"
        return InputError(problem, remedy, place=place, line=line)


def field_name(at: FieldPath) -> str:
    """Spell a field's path as in `rules.room[0]`."""
    name = ""
    for part in at:
        name += f"[{part}]" if isinstance(part, int) else f".{part}"
    return name.removeprefix(".")
