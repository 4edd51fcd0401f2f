"""Cuts the change to one function into its runs: stretches of adjacent changed statements."""

from __future__ import annotations

from dataclasses import replace

from pytest_failuremap._kinds.regression.diffs.merge import merge
from pytest_failuremap._kinds.regression.diffs.place import parses_in_place_of
from pytest_failuremap._kinds.regression.diffs.sequences import replacements
from pytest_failuremap._kinds.regression.diffs.statements import Passage, read_passage, shape
from pytest_failuremap._kinds.regression.diffs.today import Today

from .piece import Piece


def statement_runs(piece: Piece, today: Today) -> list[Piece]:
    """Cut a piece into one for each run of changed statements that parses when undone alone.

    Empty if it has only one run, or does not replace exactly one definition.
    """
    if len(piece.edits) != 1:
        return []
    [edit] = piece.edits
    current = today.definition_at(edit.path, edit.start + 1)
    if not current or current.start != edit.start or current.end != edit.end:
        return []
    fixed = current.passage.statements
    buggy = read_passage(edit.text).statements
    runs = replacements(shape(fixed), shape(buggy))
    if len(runs) < 2:
        return []
    pieces = []
    for run in runs:
        one_run_undone = fixed[: run.start] + buggy[run.new_start : run.new_end] + fixed[run.end :]
        # The merge keeps the docstring in its place.
        merged = merge(fixed, one_run_undone, fixed)
        if not merged:
            continue
        text = current.passage.text(merged)
        if parses_in_place_of(current, text):
            first_statement = min(run.start, len(fixed) - 1)
            line = current.start + _line_of(first_statement, current.passage)
            pieces.append(replace(piece, line=line, edits=(replace(edit, text=text),)))
    return pieces


def _line_of(index: int, passage: Passage) -> int:
    """Return the line of a passage on which one of its statements starts, counted from 1."""
    text_above = ""
    for statement in passage.statements[:index]:
        text_above += statement.before + statement.code + statement.after
    text_above += passage.statements[index].before
    return text_above.count("\n") + 1
