"""Runs a generator or a sequence from its start, and gives an audit the run in blocks."""

from typing import Any

from pytest_failuremap._kinds.fairness.engine.audit import Audit
from pytest_failuremap._kinds.fairness.engine.blocks.block import BLOCK, Block
from pytest_failuremap._kinds.fairness.engine.blocks.moves import ChainedMoves, Limits
from pytest_failuremap._kinds.fairness.engine.blocks.records import Records
from pytest_failuremap._kinds.fairness.engine.lead_up import (
    ROWS_BEFORE,
    aligned,
    list_draws,
    table_of,
)
from pytest_failuremap._kinds.fairness.engine.observation import GeneratorFault, catches
from pytest_failuremap._kinds.fairness.engine.payloads import RunJob

from .sources.source import Source, question


class Walk:
    def __init__(self, source: Source, job: RunJob) -> None:
        self._source = source
        self._is_sequence = job["is_sequence"]
        self._limits = Limits(*job["limits"])
        self._made = 0
        self._drawn = 0
        self._last_two: list[Any] = [None, job["start"]]

    def audit(self, audit: Audit, transitions: int, *, until_caught: bool = False) -> None:
        """Stops at a fault, which it leaves in the audit."""
        while self._made < transitions:
            block, fault = self.next_block(min(BLOCK, transitions - self._made))
            audit.take(block)
            if fault:
                audit.seen["fault"] = self.placed(fault, audit)
                return
            if until_caught and catches(audit.seen):
                return
        audit.finish()

    def next_block(self, count: int) -> tuple[Block, GeneratorFault | None]:
        """With a fault, the block holds the transitions before it."""
        values, draws, fault = self._source.walk(count)
        first = self._made + 1
        self._made += len(values)
        self._drawn += sum(draws)
        if self._is_sequence:
            return Records(first, values, draws), fault
        if values and isinstance(values[0], dict):  # a generator that is being replayed
            values = [record["next_y"] for record in values]
        path = self._last_two + values
        self._last_two = path[-2:]
        numbers = range(first, first + len(values))
        return ChainedMoves(self._limits, numbers, path[:-2], path[1:-1], values, draws), fault

    def placed(self, fault: GeneratorFault, audit: Audit) -> GeneratorFault:
        """The fault, with where it happened and what the call was given."""
        number = self._made + 1
        what = f"the {'sequence' if self._is_sequence else 'generator'} {fault['message']}"
        if fault["status"] == "exited":  # Node took its last answers with it
            return {**fault, "message": f"at or after transition {number} {what}"}
        most_draws = max(1, self._limits.draws or 0, audit.seen["most_draws"])
        due = audit.draws_at(number, most_draws, self._drawn)
        if not self._is_sequence:
            given = question((self._last_two[0], self._last_two[1]), [due])
        elif fault["status"] == "ended-early":
            given = []
            what += f", after {self._made:,} records"
        else:
            given = [("draws", list_draws(due))]
            if steps := audit.last_rows(ROWS_BEFORE):
                given.insert(0, ("lead-up", aligned(table_of(steps))))
        message = f"at transition {number} {what}"
        return {**fault, "message": message, "details": given + fault["details"]}
