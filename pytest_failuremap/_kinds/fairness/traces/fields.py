"""A trace's further columns as fields. A cell is parsed only when something reads it."""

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
    def __init__(self, spec: FairnessSpec, file: TraceFile) -> None:
        """Raises InputError if a rule reads a column that the file lacks."""
        self.read_by_rules = [name for name in spec.fields if name not in COLUMNS]
        self.for_a_player = file.further_headings if spec.player else []
        self.headings = {heading: heading for heading in self.for_a_player}
        """The column of each field that is read."""
        self.headings.update({name: file.heading_of(name) for name in self.read_by_rules})
        for name in spec.given_names:
            if file.has_heading_for(name):
                self.headings[name] = file.heading_of(name)
        self._text_fields = spec.text_fields
        numeric = [h for name, h in self.headings.items() if name not in self._text_fields]
        self._mark = file.decimal_mark(numeric) if numeric else None

    def value(self, block: TraceRows, name: str, index: int) -> float | str | NoValue:
        """A cell is a number or a boolean if it reads as one, unless a rule compares it to text."""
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
            is_doubtful_number = bool(marks_that_fit(cell))
            return NoValue(f"{place}: `{clip(cell, 40)}` {error}") if is_doubtful_number else cell
        return number if math.isfinite(number) else NoValue(f"{place} is {cell}")
