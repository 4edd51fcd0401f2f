"""Judges a recorded trace. Only its positions are believed: the rest is worked out again."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, BinaryIO

from ..child.audit import Audit
from ..child.blocks.moves import FLAGS, Limits, Moves
from ..child.js_numbers import js_number
from ..child.observation import GeneratorFault, Measurement
from ..child.rules.limits import Breach, Rule, make_rules
from ..spec.read import FairnessSpec, flag_needs
from ..spec.sweep import DEFAULT_TOLERANCE
from .csv_file import REQUIRED, Block, TraceFile


class _RecordedMoves(Moves):
    def __init__(self, limits: Limits, first: int, block: Block, above: Mapping[str, Any]) -> None:
        """`above` is the row before the block, by column. It is empty for the first block."""
        self.block = block
        self._above = above
        previous, following = (block.columns[name] for name in REQUIRED)
        before = self.shifted("previous_y")
        if not above:  # a trace may be cut from mid-run, so its first row is taken at its word
            before[0] = block.columns.get("previous_previous_y", [None])[0]
        super().__init__(limits, range(first, first + len(previous)), before, previous, following)

    def place(self, index: int) -> str:
        return f"{super().place(index)} (row {self.block.rows[index]})"

    def shifted(self, column: str) -> list[Any]:
        """For each row, the cell above it."""
        return [self._above.get(column), *self.block.columns[column][:-1]]


class _Consistency(Rule):
    name = "consistency"

    def __init__(self, flags: Sequence[str]) -> None:
        self._derived = ("previous_previous_y", "delta_y", *flags)

    def check(self, moves: Moves) -> tuple[int, list[int]]:
        return len(moves), sorted({index for index, _ in self._lies(moves)})

    def explain(self, moves: Moves, index: int) -> Breach:
        return Breach(next(lie for at, lie in self._lies(moves) if at == index))

    def _lies(self, moves: Moves) -> Iterator[tuple[int, str]]:
        assert isinstance(moves, _RecordedMoves)
        written = moves.block.columns
        # Decimals do not subtract exactly, so there is always a little slack.
        slack = max(moves.limits.tolerance, DEFAULT_TOLERANCE)
        for index, claimed, true in _unlike(moves.previous, moves.shifted("next_y"), slack):
            yield index, f"has previous_y {claimed}, but the row before has next_y {true}"
        if "transition" in written:
            above = moves.shifted("transition")
            due = [None if number is None else number + 1 for number in above]
            for index, claimed, _ in _unlike(written["transition"], due, 0):
                yield (
                    index,
                    f"has {claimed} in the column transition, after {js_number(above[index])}",
                )
        for name in filter(written.__contains__, self._derived):
            allowed = 0 if name in FLAGS else slack
            for index, claimed, true in _unlike(written[name], moves.columns[name], allowed):
                yield index, f"has {name} {claimed}, but its positions give {true}"


def observe_trace(spec: FairnessSpec, file: TraceFile, csv: BinaryIO | None = None) -> Measurement:
    """Raises InputError if the file cannot be read."""
    limits = spec.fixture.limits._replace(draws=None)
    flags = [flag for flag in FLAGS if flag_needs(flag) in spec.document.data]
    rules = [*make_rules(limits, spec.rule_texts, spec.fixture.params), _Consistency(flags)]
    audit, first, above = Audit(rules, csv=csv), 1, dict[str, Any]()
    for block in file.blocks():
        sound, fault = _finite_part(block, file.place)
        if sound.rows:
            audit.take(_RecordedMoves(limits, first, sound, above))
        if fault:
            audit.seen["fault"] = fault
            break
        first += len(block.rows)
        above = {name: cells[-1] for name, cells in block.columns.items()}
    return audit.seen


def _unlike(
    claims: Sequence[float | None], truths: Sequence[float | None], slack: float
) -> Iterator[tuple[int, str, str]]:
    """Where both are known and differ by more than the slack: the index, and the two spelt out."""
    if claims == truths:
        return
    for index, (claimed, true) in enumerate(zip(claims, truths, strict=True)):
        if claimed is None or true is None:
            continue
        if not math.isclose(claimed, true, rel_tol=1e-14, abs_tol=slack):
            yield index, js_number(claimed), js_number(true)


def _finite_part(block: Block, place: str) -> tuple[Block, GeneratorFault | None]:
    """The rows above the first NaN or infinity, and what is wrong with that one."""
    firsts = {
        name: next(i for i, cell in enumerate(cells) if cell and not math.isfinite(cell))
        for name, cells in block.columns.items()
        if not all(map(math.isfinite, filter(None, cells)))
    }
    if not firsts:
        return block, None
    name = min(firsts, key=lambda name: (firsts[name], name not in REQUIRED))
    index = firsts[name]
    row, cell = block.rows[index], js_number(block.columns[name][index])
    message = f"{place}:{row}: row {row}, column {name} is {cell}"
    return block.head(index), GeneratorFault(status="not-finite", message=message, details=[])
