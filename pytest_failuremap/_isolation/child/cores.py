"""Which core does what. Linux only.

A judge and its repair take turns, so they are fastest on one core, with the forking and the
clearing up done on the others. Left alone, the scheduler mixes the two, and is a quarter slower.
"""

import os

from . import linux


def settle() -> None:
    """Keep this process on the core that the scheduler has just found for it."""
    _move(0, {linux.current_core()})


class Cores:
    """The nursery's side."""

    def __init__(self) -> None:
        self._all = self._for_work = self._for_chores = os.sched_getaffinity(0)

    def follow(self, judge_core: int | None) -> None:
        """None for a judge that has not settled."""
        wanted = self._all & {judge_core} or self._all
        if wanted != self._for_work:
            self._for_work, self._for_chores = wanted, self._all - wanted or self._all
            _move(0, self._for_chores)

    def put_to_work(self, pid: int) -> None:
        _move(pid, self._for_work)

    def retire(self, pid: int) -> None:
        _move(pid, self._for_chores)


def _move(pid: int, cores: set[int]) -> None:
    try:
        os.sched_setaffinity(pid, cores)
    except (OSError, ValueError):  # it is only for speed
        return
