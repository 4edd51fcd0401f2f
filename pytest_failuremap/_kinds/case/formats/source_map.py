"""Leads from a line of a stage's script back to where its author wrote it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pytest_failuremap._model.document import Document, FieldPath

SUPPLIED = ""
"""Takes the place of a field's name for the lines that we add to a short form, such as `N = 1`."""


class Origin(NamedTuple):
    """A line of one of the case's fields, counted from 1."""

    field: str
    line: int


class FieldLines(NamedTuple):
    """Consecutive lines of one field, each with its line break."""

    field: str
    text: str
    first_line: int = 1
    """Counted within the field."""

    @property
    def length(self) -> int:
        """The number of lines."""
        return self.text.count("\n")


def origin_in(pieces: Sequence[FieldLines], line: int) -> Origin:
    """Return where a line comes from, in the script that these pieces make up."""
    for piece in pieces:
        if line <= piece.length:
            return Origin(piece.field, piece.first_line + line - 1)
        line -= piece.length
    return Origin(SUPPLIED, line)


class FileLines(NamedTuple):
    """Where a case's fields stand in its file."""

    path: str = "<case>"
    keys: Mapping[str, int] = {}
    """The line of each field's key."""
    blocks: Mapping[str, int] = {}
    """The first line of text, for the fields that are written as `|` blocks."""

    def place(self, origin: Origin) -> str:
        """Spell a line as `cases/A.yaml:12`.

        Where the file has no such line, as in JSON, it is `cases/A.json:1 (broken, line 3)`.
        """
        if origin.field in self.blocks:
            return f"{self.path}:{self.blocks[origin.field] + origin.line - 1}"
        key_line = self.keys.get(origin.field, 1)
        return f"{self.path}:{key_line} ({origin.field}, line {origin.line})"


def file_lines(document: Document, paths: Mapping[str, FieldPath]) -> FileLines:
    """Find the lines of some fields. `paths` says where in the document each of them is."""
    keys = {field: document.line_of(*at) for field, at in paths.items()}
    blocks = {field: document.blocks[at] for field, at in paths.items() if at in document.blocks}
    return FileLines(document.shown_path, keys, blocks)
