"""Leads from a line of a stage's script back to where its author wrote it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...._model.document import Document

SUPPLIED = ""
"""Stands for a field, in the lines that the short form supplies by itself."""


class Origin(NamedTuple):
    """A line of one of the case's fields, counted from 1."""

    field: str
    line: int


class Piece(NamedTuple):
    """Consecutive lines of one field, each with its line break."""

    field: str
    text: str
    first_line: int = 1

    @property
    def length(self) -> int:
        return self.text.count("\n")


def origin_in(pieces: Sequence[Piece], line: int) -> Origin:
    """Where a line comes from, in the script that these pieces make up."""
    for piece in pieces:
        if line <= piece.length:
            return Origin(piece.field, piece.first_line + line - 1)
        line -= piece.length
    return Origin(SUPPLIED, line)


def place_of(document: Document, origin: Origin) -> str:
    """`cases/A.yaml:12`. Where the file has no such line, as in JSON, the field is named too."""
    at: tuple[str, ...] = (origin.field,)
    if "implementations" in document.data:
        at = ("implementations", origin.field, "source")
    if at in document.blocks:
        return f"{document.shown_path}:{document.blocks[at] + origin.line - 1}"
    return f"{document.shown_path}:{document.line_of(*at)} ({origin.field}, line {origin.line})"
