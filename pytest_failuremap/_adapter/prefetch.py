"""Judges upcoming contracts on spare cores while pytest reports the present one."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor

import pytest

from .._model.check_id import CheckId
from .._model.result import Result
from .nodes import CheckItem
from .planned_contract import PlannedContract

DueChecks = dict[PlannedContract, list[CheckId] | None]
"""The checks that are to be judged, by contract. None stands for all of a contract's."""

_CONTRACTS_AHEAD_PER_THREAD = 4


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
    """Keeps a few contracts running on threads, in the order in which pytest will ask for them."""

    def __init__(self, due: DueChecks, threads: int) -> None:
        self._waiting = dict(due)
        self._upcoming = iter(list(due))
        self._window = threads * _CONTRACTS_AHEAD_PER_THREAD
        self._running: dict[PlannedContract, Future[dict[CheckId, Result]]] = {}
        self._ready: dict[PlannedContract, dict[CheckId, Result]] = {}
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="failuremap")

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
        self._pool.shutdown(wait=False, cancel_futures=True)
        unclaimed = [contract for contract, future in self._running.items() if future.done()]
        self._waiting.clear()
        self._running.clear()
        return unclaimed

    def _finish(self, contract: PlannedContract) -> None:
        """Wait for a contract's results, having started those that come after it."""
        self._start(contract)
        while len(self._running) < self._window and (upcoming := next(self._upcoming, None)):
            self._start(upcoming)
        self._ready[contract] = self._running[contract].result()
        del self._running[contract]
        if not self._waiting and not self._running:
            self._pool.shutdown()  # other tests may fork, and threads make that unsafe

    def _start(self, contract: PlannedContract) -> None:
        if contract in self._waiting:
            check_ids = self._waiting.pop(contract)
            # Files are far cheaper to read on this thread, where no system call waits for the GIL.
            contract.prepare(check_ids)
            self._running[contract] = self._pool.submit(contract.judge, check_ids)
