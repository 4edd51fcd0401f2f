"""Judges upcoming contracts ahead of their items, on spare cores if there are any."""

from __future__ import annotations

import time
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import pytest

from .._model.check_id import CheckId
from .._model.result import Result
from .._project.context import Context
from .nodes import CheckItem
from .planned_contract import PlannedContract

DueChecks = dict[PlannedContract, list[CheckId] | None]
"""The checks that are to be judged, by contract. None stands for all of a contract's."""

_BATCHES_AHEAD_PER_THREAD = 2
# Only quick contracts share a batch, so that results keep coming and every core has work.
_BATCH_SECONDS = 0.3
_LARGEST_BATCH = 16


def due_checks(items: Iterable[pytest.Item]) -> DueChecks:
    """Find the checks of these items, less those that a marker may keep from running."""
    due: DueChecks = {}
    for item in items:
        if not isinstance(item, CheckItem) or not isinstance(item.contract, PlannedContract):
            continue
        if _may_be_skipped(item):
            continue
        if item.check_id is None:
            due[item.contract] = None
        elif (check_ids := due.setdefault(item.contract, [])) is not None:
            check_ids.append(item.check_id)
    return due


def _may_be_skipped(item: pytest.Item) -> bool:
    for mark in item.iter_markers():
        if mark.name in ("skip", "skipif"):
            return True
        if mark.name == "xfail" and not mark.kwargs.get("run", True):
            return True
    return False


class Prefetcher:
    """Judges contracts in batches, in the order in which pytest will ask for them.

    With `threads`, it keeps a few batches running on them. With none, it judges a batch when its
    first contract is needed, which still spares the core most of its changes of process.
    """

    def __init__(self, due: DueChecks, context: Context, threads: int) -> None:
        self._waiting = dict(due)
        self._upcoming = iter(list(due))
        self._context = context
        self._window = threads * _BATCHES_AHEAD_PER_THREAD
        self._batch_size = 1
        self._running: dict[PlannedContract, Future[_Judged]] = {}
        self._ready: dict[PlannedContract, dict[CheckId, Result]] = {}
        self._pool = ThreadPoolExecutor(threads, "failuremap") if threads else None

    def take(self, item: CheckItem) -> dict[CheckId, Result] | None:
        """Wait for this item's results. None means that the caller must judge the item itself."""
        contract = item.contract
        if not isinstance(contract, PlannedContract):
            return None
        if contract in self._waiting or contract in self._running:
            self._finish(contract)
        ready = self._ready.pop(contract, None)
        if ready is None or item.check_id is None:
            return ready
        result = ready.pop(item.check_id, None)
        if ready:
            self._ready[contract] = ready
        return None if result is None else {item.check_id: result}

    def leave_out(self, item: CheckItem) -> None:
        """Do not start this item's contract, if it has not started yet."""
        if isinstance(item.contract, PlannedContract):
            self._waiting.pop(item.contract, None)

    def stop(self) -> list[PlannedContract]:
        """Start nothing more. Returns the contracts that were judged, but never asked for."""
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)
        unclaimed = [contract for contract, future in self._running.items() if future.done()]
        self._waiting.clear()
        self._running.clear()
        return unclaimed

    def _finish(self, contract: PlannedContract) -> None:
        """Wait for a contract's results, having started those that come after it."""
        if contract in self._waiting:
            self._start([contract])
        while self._waiting and len(set(self._running.values())) < self._window:
            self._start([])
        judged = self._running[contract].result()
        del self._running[contract]
        self._ready[contract] = judged.results.pop(contract)
        if not judged.results:
            self._resize_batches(judged.seconds_each)
        if self._pool and not self._waiting and not self._running:
            self._pool.shutdown()  # other tests may fork, and threads make that unsafe

    def _start(self, first: list[PlannedContract]) -> None:
        """Start a batch of these contracts, and of the next ones that are waiting."""
        batch = {contract: self._waiting.pop(contract) for contract in first}
        # Smaller batches near the end keep every thread busy to the last.
        size = min(self._batch_size, 1 + len(self._waiting) // max(self._window, 1))
        while len(batch) < size and (contract := next(self._upcoming, None)):
            if contract in self._waiting:
                batch[contract] = self._waiting.pop(contract)
        # Files are far cheaper to read on this thread, where no system call waits for the GIL.
        with self._context.sharing_a_queue():
            for contract, check_ids in batch.items():
                contract.prepare(check_ids)
        future = self._pool.submit(_judge, batch) if self._pool else _judge_now(batch)
        self._running.update(dict.fromkeys(batch, future))

    def _resize_batches(self, seconds_each: float) -> None:
        fitting = int(_BATCH_SECONDS / max(seconds_each, 1e-6))
        self._batch_size = max(1, min(fitting, 2 * self._batch_size, _LARGEST_BATCH))


class _Judged(NamedTuple):
    results: dict[PlannedContract, dict[CheckId, Result]]
    seconds_each: float


def _judge(batch: DueChecks) -> _Judged:
    start = time.monotonic()
    results = {contract: contract.judge(check_ids) for contract, check_ids in batch.items()}
    return _Judged(results, (time.monotonic() - start) / len(batch))


def _judge_now(batch: DueChecks) -> Future[_Judged]:
    """Even Ctrl-C goes into the future, so that the batch's contracts are known and get closed."""
    future: Future[_Judged] = Future()
    try:
        future.set_result(_judge(batch))
    except BaseException as error:
        future.set_exception(error)
    return future
