"""Reads a trace's further columns, those that are not among our `COLUMNS`, as fields.

A cell is parsed only when something reads it.
"""

from __future__ import annotations

import math

from pytest_failuremap._kinds.fairness.engine.blocks.block import NoValue
from pytest_failuremap._kinds.fairness.engine.blocks.moves import COLUMNS
from pytest_failuremap._kinds.fairness.spec.read import FairnessSpec
from pytest_failuremap._model.text import clip

from .csv_file import TraceFile, TraceRows
from .csv_numbers import marks_that_fit, read_number

_TRUTHS = {"true": True, "false": False}


class FieldReader:
    """Finds the column of each field that a rule or a player reads, and parses its cells."""

    def __init__(self, spec: FairnessSpec, file: TraceFile) -> None:
        """Match fields with headings. Raises InputError if a rule reads a missing column."""
        self.read_by_rules = [name for name in spec.fields if name not in COLUMNS]
        self.for_a_player = file.further_headings if spec.player else []
        self.headings = {heading: heading for heading in self.for_a_player}
        """The heading of each field that is read, by the field's name."""
        self.headings.update({name: file.heading_of(name) for name in self.read_by_rules})
        # A column that is named like a param or a counter is read only for `find_ambiguity`.
        for name in spec.given_names:
            if file.has_heading_for(name):
                self.headings[name] = file.heading_of(name)
        self._text_fields = spec.text_fields
        numeric = []
        for name, heading in self.headings.items():
            if name not in self._text_fields:
                numeric.append(heading)
        self._mark = file.decimal_mark(numeric) if numeric else None

    def value(self, block: TraceRows, name: str, index: int) -> float | str | NoValue:
        """Parse one cell: as a number or a boolean if it reads as one, and otherwise as text.

        A field that a rule compares with quoted text is always text. In any other, these give a
        `NoValue`: an empty cell, a NaN, an infinity, and a number whose decimal mark is unclear or
        is not the file's.
        """
        cell = block.further[self.headings[name]][index].strip()
        if name in self._text_fields:
            return cell
        place = f"row {block.rows[index]}, column {name}"
        if not cell:
            return NoValue(f"{place} is blank")
        if cell.lower() in _TRUTHS:
            return _TRUTHS[cell.lower()]
        try:
            number = read_number(cell, self._mark)
        except ValueError as error:
            if marks_that_fit(cell):  # a number, but its decimal mark is in doubt
                return NoValue(f"{place}: `{clip(cell, 40)}` {error}")
            return cell
        return number if math.isfinite(number) else NoValue(f"{place} is {cell}")
