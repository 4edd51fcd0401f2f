"""A block of the records that a sequence gave, and the CSV file of a run of them."""

import csv
import io
import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pytest_failuremap._kinds.fairness.engine.js_numbers import spell

from .block import Block, NoValue, Record

_FIELDS_NAMED = 12


class Records(Block):
    """Transitions that are the records of a sequence. `first` is the number of the first."""

    def __init__(self, first: int, records: list[Record], draws: Sequence[int]) -> None:
        super().__init__(range(first, first + len(records)), draws)
        self.records = records

    def field(self, name: str) -> Sequence[Any]:
        cells = []
        for index, record in enumerate(self.records):
            if name in record:
                cells.append(record[name])
            else:
                cells.append(self._missing(name, index))
        return cells

    def own_values(self, name: str) -> Iterator[tuple[int, Any]]:
        for index, record in enumerate(self.records):
            if name in record:
                yield index, record[name]

    def record(self, index: int) -> Record:
        return self.records[index]

    def _missing(self, name: str, index: int) -> NoValue:
        """Return the stand-in for a field that a record lacks, which names those that it has."""
        others = ", ".join(list(self.records[index])[:_FIELDS_NAMED]) or "none"
        return NoValue(f"{self.place(index)} has no field `{name}` (it has {others})")


class RecordTable:
    """Holds records on disk until the run ends, as only then are all the CSV's columns known."""

    def __init__(self) -> None:
        self._fields: dict[str, None] = {}  # a set that keeps the order of first appearance
        self._spool = tempfile.TemporaryFile("w+", encoding="ascii")  # noqa: SIM115

    def add(self, block: Records) -> None:
        for record in block.records:
            self._fields.update(dict.fromkeys(record))
        print(json.dumps([block.numbers[0], block.records]), file=self._spool)

    def as_csv(self) -> Iterator[str]:
        """Yield the CSV file in parts. This can be done only once."""
        yield _csv_lines([["transition", *self._fields]])
        with self._spool:
            self._spool.seek(0)
            for line in self._spool:
                first, records = json.loads(line)
                rows = [self._row(number, record) for number, record in enumerate(records, first)]
                yield _csv_lines(rows)

    def _row(self, number: int, record: Record) -> list[str]:
        """Spell a record's cells. That of a field which it lacks is empty."""
        cells = [str(number)]
        for name in self._fields:
            value = record.get(name, "")
            cells.append(value if isinstance(value, str) else spell(value))
        return cells


def _csv_lines(rows: Iterable[list[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
