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

from .sources.source import Source, describe_call


class Walk:
    """One run of a source from its start, taken a block at a time."""

    def __init__(self, source: Source, job: RunJob) -> None:
        self._source = source
        self._is_sequence = job["is_sequence"]
        self._limits = Limits(*job["limits"])
        self._transitions_made = 0
        self._draws_taken = 0
        # The two positions that a generator is given next.
        self._last_two: list[Any] = [None, job["start"]]

    def audit(self, audit: Audit, transitions: int, *, until_caught: bool = False) -> None:
        """Make transitions up to the given count, and have the audit check them.

        It stops early at a fault, which it leaves in the audit, and if `until_caught` after the
        first block that breaks a rule.
        """
        while self._transitions_made < transitions:
            block, fault = self.next_block(min(BLOCK, transitions - self._transitions_made))
            audit.take(block)
            if fault:
                audit.measured["fault"] = self.locate_fault(fault, audit)
                return
            if until_caught and catches(audit.measured):
                return
        audit.finish()

    def next_block(self, count: int) -> tuple[Block, GeneratorFault | None]:
        """Make the next `count` transitions. With a fault, the block has only those before it."""
        values, draws, fault = self._source.walk(count)
        first = self._transitions_made + 1
        self._transitions_made += len(values)
        self._draws_taken += sum(draws)
        if self._is_sequence:
            return Records(first, values, draws), fault
        if values and isinstance(values[0], dict):  # a generator that is being replayed
            values = [record["next_y"] for record in values]
        # Three slices of this, each one further on, give every move its three positions.
        path = self._last_two + values
        self._last_two = path[-2:]
        numbers = range(first, first + len(values))
        return ChainedMoves(self._limits, numbers, path[:-2], path[1:-1], values, draws), fault

    def locate_fault(self, fault: GeneratorFault, audit: Audit) -> GeneratorFault:
        """Return the fault with where it happened, and with what the failed call was given."""
        number = self._transitions_made + 1
        noun = "sequence" if self._is_sequence else "generator"
        what = f"the {noun} {fault['message']}"
        if fault["status"] == "exited":  # Node died with results unsent, so the call is unknown
            return {**fault, "message": f"at or after transition {number} {what}"}
        # How many draws the failed call took is unknown, so show as many as any call has taken or
        # should take.
        most_draws = max(1, self._limits.draws or 0, audit.measured["most_draws"])
        draws_due = audit.draws_at(number, most_draws, self._draws_taken)
        if not self._is_sequence:
            given = describe_call((self._last_two[0], self._last_two[1]), [draws_due])
        elif fault["status"] == "ended-early":
            given = []
            what += f", after {self._transitions_made:,} records"
        else:
            given = [("draws", list_draws(draws_due))]
            rows = audit.last_rows(ROWS_BEFORE)
            if rows:
                given.insert(0, ("lead-up", aligned(table_of(rows))))
        message = f"at transition {number} {what}"
        return {**fault, "message": message, "details": given + fault["details"]}
