"""Judges a recorded trace. Only its positions are believed: the rest is worked out again."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, BinaryIO

from pytest_failuremap._kinds.fairness.engine.audit import Audit, Keep
from pytest_failuremap._kinds.fairness.engine.blocks.block import NoValue, Record
from pytest_failuremap._kinds.fairness.engine.blocks.moves import FLAGS, Limits, Moves
from pytest_failuremap._kinds.fairness.engine.js_numbers import js_number
from pytest_failuremap._kinds.fairness.engine.observation import GeneratorFault, Measurement
from pytest_failuremap._kinds.fairness.engine.rules.factory import make_rules
from pytest_failuremap._kinds.fairness.engine.rules.rule import Breach, Rule
from pytest_failuremap._kinds.fairness.spec.read import FairnessSpec
from pytest_failuremap._kinds.fairness.spec.rules import flag_needs
from pytest_failuremap._kinds.fairness.spec.sweep import DEFAULT_TOLERANCE

from .csv_file import REQUIRED, TraceFile, TraceRows
from .fields import FieldReader


class _RecordedMoves(Moves):
    """A block of a trace's rows as moves, whose further columns rules can read as fields."""

    def __init__(
        self,
        limits: Limits,
        first: int,
        block: TraceRows,
        above: Mapping[str, Any],
        fields: FieldReader,
    ) -> None:
        """Make the moves, numbered from `first`.

        `above` is the row before the block, by column. It is empty for the first block.
        """
        self.block = block
        self._above = above
        self._fields = fields
        previous, following = (block.columns[name] for name in REQUIRED)
        before = self.shifted("previous_y")
        if not above:  # a trace may be cut from mid-run, so its first row is taken at its word
            before[0] = block.columns.get("previous_previous_y", [None])[0]
        super().__init__(limits, range(first, first + len(previous)), before, previous, following)

    def place(self, index: int) -> str:
        return f"{super().place(index)} (row {self.block.rows[index]})"

    def field(self, name: str) -> Sequence[Any]:
        if name in self.columns:
            return self.columns[name]
        return [self._fields.value(self.block, name, index) for index in range(len(self))]

    def own_values(self, name: str) -> Iterator[tuple[int, Any]]:
        if name not in self._fields.headings:
            return
        for index, value in enumerate(self.field(name)):
            if not isinstance(value, NoValue):
                yield index, value

    def record(self, index: int) -> Record:
        return {**self._further(self._fields.for_a_player, index), **super().record(index)}

    def shown(self, index: int) -> Record:
        return {**super().shown(index), **self._further(self._fields.read_by_rules, index)}

    def _further(self, names: Sequence[str], index: int) -> Record:
        """Return the further fields so named at one row, leaving out those that have no value."""
        values = {name: self._fields.value(self.block, name, index) for name in names}
        return {name: value for name, value in values.items() if not isinstance(value, NoValue)}

    def shifted(self, column: str) -> list[Any]:
        """Return a column moved down by one row, so that each row has the cell above it."""
        return [self._above.get(column), *self.block.columns[column][:-1]]


class _Consistency(Rule[_RecordedMoves]):
    """Checks that a trace agrees with itself.

    Each row must start where the one before ended, `transition` must count up by one, and columns
    such as `delta_y` must be what the positions give. Of the flag columns, only `flags` are
    compared.
    """

    name = "consistency"

    def __init__(self, flags: Sequence[str]) -> None:
        self._derived = ("previous_previous_y", "delta_y", *flags)

    def check(self, moves: _RecordedMoves) -> tuple[int, list[int]]:
        return len(moves), sorted({index for index, _ in self._errors(moves)})

    def explain(self, moves: _RecordedMoves, index: int) -> Breach:
        messages = [message for at, message in self._errors(moves) if at == index]
        return Breach(messages[0])

    def _errors(self, moves: _RecordedMoves) -> Iterator[tuple[int, str]]:
        """Yield the index of each row that disagrees with the rest, and words that say how."""
        written = moves.block.columns
        # Decimals do not subtract exactly, so there is always a little slack.
        slack = max(moves.limits.tolerance, DEFAULT_TOLERANCE)
        for index, claimed, true in _mismatches(moves.previous, moves.shifted("next_y"), slack):
            yield index, f"has previous_y {claimed}, but the row before has next_y {true}"
        if "transition" in written:
            above = moves.shifted("transition")
            due: list[float | None] = []
            for number in above:
                due.append(None if number is None else number + 1)
            for index, claimed, _ in _mismatches(written["transition"], due, 0):
                last = js_number(above[index])
                yield index, f"has {claimed} in the column transition, after {last}"
        for name in self._derived:
            if name not in written:
                continue
            allowed = 0 if name in FLAGS else slack
            for index, claimed, true in _mismatches(written[name], moves.columns[name], allowed):
                yield index, f"has {name} {claimed}, but its positions give {true}"


def observe_trace(
    spec: FairnessSpec, file: TraceFile, keep: Keep, csv: BinaryIO | None = None
) -> Measurement:
    """Hold a trace to the contract's rules and to `consistency`, and write it to `csv` if given.

    Raises InputError if the file cannot be read.
    """
    limits = spec.fixture.limits._replace(draws=None)
    # A flag can be worked out again only if the contract has the limit behind it.
    flags = [flag for flag in FLAGS if flag_needs(flag) in spec.document.data]
    rules = make_rules(limits, spec.rule_texts, spec.fixture.params, len(spec.setups))
    audit = Audit([*rules, _Consistency(flags)], keep, csv=csv)
    fields = FieldReader(spec, file)
    first = 1
    above: dict[str, Any] = {}
    for block in file.blocks():
        sound, fault = _finite_part(block, file.place)
        if sound.rows:
            audit.take(_RecordedMoves(limits, first, sound, above, fields))
        if fault:
            audit.measured["fault"] = fault
            return audit.measured
        first += len(block.rows)
        above = {name: cells[-1] for name, cells in block.columns.items()}
    audit.finish()
    return audit.measured


def _mismatches(
    claims: Sequence[float | None], truths: Sequence[float | None], slack: float
) -> Iterator[tuple[int, str, str]]:
    """Yield each index, with both values spelt out, at which they differ by more than the slack.

    An index at which either is None is passed over.
    """
    if claims == truths:
        return
    for index, (claimed, true) in enumerate(zip(claims, truths, strict=True)):
        if claimed is None or true is None:
            continue
        if not math.isclose(claimed, true, rel_tol=1e-14, abs_tol=slack):
            yield index, js_number(claimed), js_number(true)


def _finite_part(block: TraceRows, place: str) -> tuple[TraceRows, GeneratorFault | None]:
    """Return the rows above the first NaN or infinity, and a fault for that cell if any."""
    firsts = {}
    for name, cells in block.columns.items():
        numbers = filter(None, cells)
        if all(map(math.isfinite, numbers)):  # the usual case, with the loop left to C
            continue
        for index, cell in enumerate(cells):
            if cell and not math.isfinite(cell):
                firsts[name] = index
                break
    if not firsts:
        return block, None
    # Within a row, a position is named before a column that follows from it.
    name = min(firsts, key=lambda name: (firsts[name], name not in REQUIRED))
    index = firsts[name]
    row = block.rows[index]
    message = f"{place}:{row}: row {row}, column {name} is {js_number(block.columns[name][index])}"
    return block.head(index), GeneratorFault(status="not-finite", message=message, details=[])
