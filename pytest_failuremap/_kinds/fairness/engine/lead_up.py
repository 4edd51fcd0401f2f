"""Tables of the transitions that led to a failure, at full precision so that it can be redone."""

from collections.abc import Sequence
from typing import NamedTuple

from .blocks.block import Record
from .js_numbers import js_number, spell

MOST_DRAWS_SHOWN = 8
ROWS_BEFORE = 3
"""How many transitions are shown before the one that failed, unless its rule reads more."""
MOST_ROWS = 20


class LeadUpRow(NamedTuple):
    """One transition of a lead-up: its number in the run, its fields, and its first draws."""

    number: int
    record: Record
    draws: Sequence[float] = ()


def table_of(rows: Sequence[LeadUpRow]) -> list[list[str]]:
    """Spell transitions as a table with a header, and a column for each field that any has."""
    fields: Record = {}
    for row in rows:
        fields.update(row.record)
    names = [name for name in fields if name != "transition"]
    has_draws = any(row.draws for row in rows)
    table = [["transition", *names, "draws" if has_draws else ""]]
    for row in rows:
        cells = [str(row.number)]
        for name in names:
            value = row.record.get(name)
            cells.append("" if value is None else spell(value))
        cells.append(list_draws(row.draws))
        table.append(cells)
    return table


def list_draws(draws: Sequence[float]) -> str:
    """Spell draws in full, with commas between them."""
    return ", ".join(js_number(draw) for draw in draws)


def aligned(table: Sequence[Sequence[str]]) -> str:
    """Lay a table out as lines of text, with its columns lined up."""
    widths = []
    for column in zip(*table, strict=True):
        widths.append(max(len(cell) for cell in column))
    lines = []
    for row in table:
        padded = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)
