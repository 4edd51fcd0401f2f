"""Tables of the transitions that led to a failure, at full precision so that it can be redone."""

from collections.abc import Sequence
from typing import NamedTuple

from .blocks.block import Record
from .js_numbers import js_number, spell

MOST_DRAWS_SHOWN = 8
ROWS_BEFORE = 3
MOST_ROWS = 20


class LeadUpRow(NamedTuple):
    number: int
    record: Record
    draws: Sequence[float] = ()


def table_of(steps: Sequence[LeadUpRow]) -> list[list[str]]:
    """A header, and a row for each step."""
    fields = list(dict.fromkeys(name for step in steps for name in step.record))
    fields = [name for name in fields if name != "transition"]
    has_draws = any(step.draws for step in steps)
    table = [["transition", *fields, "draws" if has_draws else ""]]
    for number, record, draws in steps:
        cells = ["" if record.get(name) is None else spell(record[name]) for name in fields]
        table.append([str(number), *cells, list_draws(draws)])
    return table


def list_draws(draws: Sequence[float]) -> str:
    return ", ".join(map(js_number, draws))


def aligned(table: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
