"""Prepares upcoming contracts in batches, whose isolated runs then go to a server together."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import pytest

from pytest_failuremap._isolation.job_queue import JobQueue
from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._project.context import Context

from .nodes import CheckItem
from .planned_contract import PlannedContract

DueChecks = dict[PlannedContract, list[CheckId] | None]
"""The checks that are to be judged, by contract. None stands for all of a contract's."""

# With one contract a batch, 500 small cases take 5 to 8% longer.
LARGEST_BATCH = 16


def due_checks(items: Iterable[pytest.Item]) -> DueChecks:
    """Group these items' checks by contract, less the items marked to be skipped or timed."""
    due: DueChecks = {}
    for item in items:
        if not isinstance(item, CheckItem) or not isinstance(item.contract, PlannedContract):
            continue
        if _must_wait_its_turn(item):
            continue
        if item.check_id is None:
            due[item.contract] = None
            continue
        check_ids = due.setdefault(item.contract, [])
        if check_ids is not None:
            check_ids.append(item.check_id)
    return due


def stretches(items: Iterable[pytest.Item]) -> Iterator[list[pytest.Item]]:
    """Yield each unbroken run of our own items. A test that is not ours ends one."""
    for is_ours, stretch in groupby(items, lambda item: isinstance(item, CheckItem)):
        if is_ours:
            yield list(stretch)


def _must_wait_its_turn(item: pytest.Item) -> bool:
    """Whether a marker may skip an item or time it, so that it must not be judged early."""
    for mark in item.iter_markers():
        if mark.name in ("skip", "skipif", "timeout"):
            return True
        if mark.name == "xfail" and not mark.kwargs.get("run", True):
            return True
    return False


class ContractBatch(NamedTuple):
    """Contracts that were prepared together, and the queue that holds their isolated jobs."""

    checks: DueChecks
    queue: JobQueue


class WaitingContracts:
    """The contracts that have not been prepared yet, in the order of their items."""

    def __init__(self, due: DueChecks, context: Context) -> None:
        self._waiting = dict(due)
        self._upcoming = deque(due)
        """The order to take them in. It may still hold some that no longer wait."""
        self._context = context

    def __len__(self) -> int:
        return len(self._waiting)

    def __contains__(self, contract: object) -> bool:
        return contract in self._waiting

    def leave_out(self, item: CheckItem) -> None:
        """Put this item's contract into no batch, if it is in none yet."""
        if isinstance(item.contract, PlannedContract):
            self._waiting.pop(item.contract, None)

    def prepare_batch(self, size: int, first: PlannedContract | None = None) -> ContractBatch:
        """Take the next `size` contracts, beginning with `first` if given, and prepare them."""
        checks: DueChecks = {}
        if first:
            checks[first] = self._waiting.pop(first)
        while len(checks) < size and self._upcoming:
            contract = self._upcoming.popleft()
            if contract in self._waiting:
                checks[contract] = self._waiting.pop(contract)
        with self._context.sharing_a_queue() as queue:
            for contract, check_ids in checks.items():
                contract.prepare(check_ids)
        return ContractBatch(checks, queue)


class BatchPreparer:
    """Takes the place of a `Prefetcher` where no core is spare. Each item judges its own check."""

    def __init__(self, waiting: WaitingContracts) -> None:
        self._waiting = waiting
        self._queue = JobQueue()
        self._prepared: list[PlannedContract] = []

    def take(self, item: CheckItem) -> None:
        """Prepare a batch that starts with this item's contract, unless that is in one already."""
        if isinstance(item.contract, PlannedContract) and item.contract in self._waiting:
            self._queue.close()
            batch = self._waiting.prepare_batch(LARGEST_BATCH, item.contract)
            self._queue = batch.queue
            self._prepared += batch.checks

    def stop(self, *, wait: bool) -> list[PlannedContract]:
        """Give up the jobs that are left, and return the contracts that may still need closing."""
        self._queue.close()
        prepared = self._prepared
        self._prepared = []
        return prepared
