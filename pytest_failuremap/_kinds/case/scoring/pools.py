"""Where batches of samples are scored: on this machine's threads, or on a Dask cluster."""

from __future__ import annotations

import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, Protocol

from .engine import Engine, ScoringConfig
from .score import Score
from .task import ScoringTask

Batch = Sequence[tuple[ScoringTask, str]]


class Scored(NamedTuple):
    scores: list[Score]
    seconds: float


class Pool(Protocol):
    description: str

    @property
    def width(self) -> int:
        """How many batches it can work on at once."""

    def submit(self, batch: Batch) -> Future[Scored]: ...

    def close(self) -> None: ...


def score_batch(engine: Engine, batch: Batch) -> Scored:
    start = time.monotonic()
    return Scored(engine.score_all(batch), time.monotonic() - start)


class LocalPool:
    """Threads are enough, as each only waits for a judge of its own."""

    def __init__(self, terms: ScoringConfig, jobs: int) -> None:
        self.width = jobs
        self._engine = Engine(terms, jobs)
        # One more, so that a judge has its next batch while we read the last.
        self._threads = ThreadPoolExecutor(jobs + 1)
        self.description = f"isolation {self._engine.isolation}"
        try:
            self._engine.probe()
        except BaseException:
            self.close()
            raise

    def submit(self, batch: Batch) -> Future[Scored]:
        return self._threads.submit(score_batch, self._engine, batch)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._engine.close()
        self._threads.shutdown()
