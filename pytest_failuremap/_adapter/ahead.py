"""Judges upcoming contracts on spare cores while pytest reports the present one."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from .._core.plan import Slot
from .._core.result import Result
from .nodes import CheckItem
from .subject import Subject

_CONTRACTS_AHEAD_PER_THREAD = 4


class Ahead:
    def __init__(self, items: Iterable[CheckItem], threads: int) -> None:
        self._wanted: dict[Subject, list[Slot] | None] = {}
        for item in items:
            if not (isinstance(item.subject, Subject) and item.subject.runs_ahead):
                continue
            if item.slot is None:
                self._wanted[item.subject] = None
            elif (slots := self._wanted.setdefault(item.subject, [])) is not None:
                slots.append(item.slot)
        self._upcoming = iter(list(self._wanted))
        self._window = threads * _CONTRACTS_AHEAD_PER_THREAD
        self._running: dict[Subject, Future[dict[Slot, Result]]] = {}
        self._ready: dict[Subject, dict[Slot, Result]] = {}
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="failuremap")

    def take(self, item: CheckItem) -> dict[Slot, Result] | None:
        """This item's results, or None if they are the caller's to get."""
        subject = item.subject
        if not isinstance(subject, Subject):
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
        if ready is None or item.slot is None:
            return ready
        result = ready.pop(item.slot, None)
        if ready:
            self._ready[subject] = ready
        return None if result is None else {item.slot: result}

    def stop(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _start(self, subject: Subject) -> None:
        if subject in self._wanted:
            slots = self._wanted.pop(subject)
            subject.expect(slots)
            self._running[subject] = self._pool.submit(subject.judge, slots)
