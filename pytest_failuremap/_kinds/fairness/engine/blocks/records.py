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
    def __init__(self, first: int, records: list[Record], draws: Sequence[int]) -> None:
        super().__init__(range(first, first + len(records)), draws)
        self.records = records

    def field(self, name: str) -> Sequence[Any]:
        return [
            record[name] if name in record else self._missing(name, index)
            for index, record in enumerate(self.records)
        ]

    def own_values(self, name: str) -> Iterator[tuple[int, Any]]:
        for index, record in enumerate(self.records):
            if name in record:
                yield index, record[name]

    def record(self, index: int) -> Record:
        return self.records[index]

    def _missing(self, name: str, index: int) -> NoValue:
        others = ", ".join(list(self.records[index])[:_FIELDS_NAMED]) or "none"
        return NoValue(f"{self.place(index)} has no field `{name}` (it has {others})")


class RecordTable:
    """Holds records on disk until the run ends, as only then are all the CSV's columns known."""

    def __init__(self) -> None:
        self._fields: dict[str, None] = {}
        self._spool = tempfile.TemporaryFile("w+", encoding="ascii")  # noqa: SIM115

    def add(self, block: Records) -> None:
        for record in block.records:
            self._fields.update(dict.fromkeys(record))
        print(json.dumps([block.numbers[0], block.records]), file=self._spool)

    def as_csv(self) -> Iterator[str]:
        """The file in parts. This can be asked for once."""
        yield _lines([["transition", *self._fields]])
        with self._spool:
            self._spool.seek(0)
            for line in self._spool:
                first, records = json.loads(line)
                yield _lines(self._row(*numbered) for numbered in enumerate(records, first))

    def _row(self, number: int, record: Record) -> list[str]:
        values = (record.get(name, "") for name in self._fields)
        return [str(number), *(v if isinstance(v, str) else spell(v) for v in values)]


def _lines(rows: Iterable[list[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
