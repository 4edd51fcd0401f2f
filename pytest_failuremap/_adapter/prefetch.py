"""Judges upcoming contracts on spare cores while pytest reports the present one."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from .._model.check_id import CheckId
from .._model.result import Result
from .nodes import CheckItem
from .planned_contract import PlannedContract

_CONTRACTS_AHEAD_PER_THREAD = 4


class Prefetcher:
    def __init__(self, items: Iterable[CheckItem], threads: int) -> None:
        self._wanted: dict[PlannedContract, list[CheckId] | None] = {}
        for item in items:
            if not (isinstance(item.subject, PlannedContract) and item.subject.runs_ahead):
                continue
            if item.check_id is None:
                self._wanted[item.subject] = None
            elif (check_ids := self._wanted.setdefault(item.subject, [])) is not None:
                check_ids.append(item.check_id)
        self._upcoming = iter(list(self._wanted))
        self._window = threads * _CONTRACTS_AHEAD_PER_THREAD
        self._running: dict[PlannedContract, Future[dict[CheckId, Result]]] = {}
        self._ready: dict[PlannedContract, dict[CheckId, Result]] = {}
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="failuremap")

    def take(self, item: CheckItem) -> dict[CheckId, Result] | None:
        """This item's results, or None if they are the caller's to get."""
        subject = item.subject
        if not isinstance(subject, PlannedContract):
            return None
        if subject in self._wanted or subject in self._running:
            self._start(subject)
            while len(self._running) < self._window and (upcoming := next(self._upcoming, None)):
                self._start(upcoming)
            self._ready[subject] = self._running[subject].result()
            del self._running[subject]
            if not self._wanted and not self._running:
                self._pool.shutdown()  # other tests may fork, and threads make that unsafe
        ready = self._ready.pop(subject, None)
        if ready is None or item.check_id is None:
            return ready
        result = ready.pop(item.check_id, None)
        if ready:
            self._ready[subject] = ready
        return None if result is None else {item.check_id: result}

    def stop(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _start(self, subject: PlannedContract) -> None:
        if subject in self._wanted:
            check_ids = self._wanted.pop(subject)
            subject.expect(check_ids)
            self._running[subject] = self._pool.submit(subject.judge, check_ids)
