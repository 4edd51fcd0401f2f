"""Cuts the change to one function into its runs of changed statements."""

from __future__ import annotations

from dataclasses import replace

from pytest_failuremap._kinds.regression.diffs.merge import merge
from pytest_failuremap._kinds.regression.diffs.place import parses_in_place_of
from pytest_failuremap._kinds.regression.diffs.sequences import replacements
from pytest_failuremap._kinds.regression.diffs.statements import Passage, read_passage, shape
from pytest_failuremap._kinds.regression.diffs.today import Today

from .piece import Piece


def statement_runs(piece: Piece, today: Today) -> list[Piece]:
    """A piece for each run that parses when it alone is undone. None if there is only one run."""
    if len(piece.edits) != 1:
        return []
    [edit] = piece.edits
    current = today.definition_at(edit.path, edit.start + 1)
    if not current or (current.start, current.end) != (edit.start, edit.end):
        return []
    fixed, buggy = current.passage.statements, read_passage(edit.text).statements
    runs = replacements(shape(fixed), shape(buggy))
    pieces = []
    for start, end, old_start, old_end in runs if len(runs) > 1 else ():
        wanted = [*fixed[:start], *buggy[old_start:old_end], *fixed[end:]]
        merged = merge(fixed, wanted, fixed)
        text = current.passage.text(merged or [])
        if merged and parses_in_place_of(current, text):
            line = current.start + _line_of(min(start, len(fixed) - 1), current.passage)
            pieces.append(replace(piece, line=line, edits=(replace(edit, text=text),)))
    return pieces


def _line_of(index: int, block: Passage) -> int:
    """The line on which one of a block's statements starts, counted from 1."""
    above = [each.before + each.code + each.after for each in block.statements[:index]]
    return "".join([*above, block.statements[index].before]).count("\n") + 1
