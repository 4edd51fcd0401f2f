"""Judges a recorded trace. Only its positions are believed: the rest is worked out again."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import BinaryIO

from ..._worker.fairness.audit import Audit
from ..._worker.fairness.moves import BLOCK, FLAGS, Limits, Moves
from ..._worker.fairness.records import Fault, Observation
from ..._worker.fairness.rules import Breach, Rule, make_rules
from ..._worker.fairness.spelling import spell
from .setups import DEFAULT_TOLERANCE
from .spec import Spec, flag_needs
from .trace_file import REQUIRED, Record, TraceFile


class _RecordedMoves(Moves):
    def __init__(
        self, limits: Limits, first: int, records: Sequence[Record], last: Record | None
    ) -> None:
        self.records = records
        self.above = [last, *records[:-1]]
        previous = [record.cells["previous_y"] for record in records]
        # A trace may be cut from the middle of a run, so its first row is taken at its word.
        opening = last.cells["previous_y"] if last else records[0].cells.get("previous_previous_y")
        following = [record.cells["next_y"] for record in records]
        numbers = range(first, first + len(records))
        super().__init__(limits, numbers, [opening, *previous[:-1]], previous, following)

    def place(self, index: int) -> str:
        return f"{super().place(index)} (row {self.records[index].row})"


class _Consistency(Rule):
    name = "consistency"

    def __init__(self, flags: Sequence[str]) -> None:
        self._derived = ("previous_previous_y", "delta_y", *flags)

    def check(self, moves: Moves) -> tuple[int, list[int]]:
        return len(moves), [i for i in range(len(moves)) if any(self._lies(moves, i))]

    def explain(self, moves: Moves, index: int) -> Breach:
        return Breach(next(self._lies(moves, index)))

    def _lies(self, moves: Moves, index: int) -> Iterator[str]:
        assert isinstance(moves, _RecordedMoves)
        cells, above = moves.records[index].cells, moves.above[index]
        # Decimals do not subtract exactly, so there is always a little slack.
        slack = max(moves.limits.tolerance, DEFAULT_TOLERANCE)
        if above and not _is_close(cells["previous_y"], above.cells["next_y"], slack):
            yield (
                f"has previous_y {spell(cells['previous_y'])}, "
                f"but the row before has next_y {spell(above.cells['next_y'])}"
            )
        number, last = cells.get("transition"), above.cells.get("transition") if above else None
        if number is not None and last is not None and number != last + 1:
            yield f"has {spell(number)} in the column transition, after {spell(last)}"
        for column in self._derived:
            claimed, true = cells.get(column), moves.columns[column][index]
            if claimed is None or claimed == true:
                continue
            if column in FLAGS or not _is_close(claimed, true, slack):
                yield f"has {column} {spell(claimed)}, but its positions give {spell(true)}"


def observe_trace(spec: Spec, file: TraceFile, csv: BinaryIO | None = None) -> Observation:
    """Raises InputError if the file cannot be read."""
    limits = spec.fixture.limits._replace(draws=None)
    flags = [flag for flag in FLAGS if flag_needs(flag) in spec.document.data]
    rules = [*make_rules(limits, spec.rule_texts, spec.fixture.params), _Consistency(flags)]
    audit, records, last = Audit(rules, csv=csv), file.records(), None
    for first in itertools.count(1, BLOCK):
        block = list(itertools.islice(records, BLOCK))
        sound = list(itertools.takewhile(_is_finite, block))
        if sound:
            audit.take(_RecordedMoves(limits, first, sound, last))
            last = sound[-1]
        if len(sound) < len(block):
            audit.seen["fault"] = _not_finite(block[len(sound)], file.place)
        if len(sound) < BLOCK:
            break
    return audit.seen


def _is_close(claimed: float, true: float, slack: float) -> bool:
    return math.isclose(claimed, true, rel_tol=1e-14, abs_tol=slack)


def _is_finite(record: Record) -> bool:
    return all(map(math.isfinite, record.cells.values()))


def _not_finite(record: Record, place: str) -> Fault:
    columns = (c for c in (*REQUIRED, *record.cells) if not math.isfinite(record.cells[c]))
    column = next(columns)
    problem = f"row {record.row}, column {column} is {spell(record.cells[column])}"
    return Fault(status="not-finite", message=f"{place}:{record.row}: {problem}", details=[])
