"""Where batches of samples are scored: on this machine's threads, or on a Dask cluster."""

from __future__ import annotations

import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, Protocol

from pytest_failuremap._kinds.case.scoring.judge.engine import Engine
from pytest_failuremap._kinds.case.scoring.score import Score
from pytest_failuremap._kinds.case.scoring.task import ScoringTask

Batch = Sequence[tuple[ScoringTask, str]]
"""Samples that are scored in one go: the case and the text of each."""


class Scored(NamedTuple):
    """A batch's scores, and how long they took."""

    scores: list[Score]
    seconds: float


class Pool(Protocol):
    """Scores several batches at once."""

    description: str
    """Where and how it judges, for the user: `isolation sandbox`."""

    @property
    def width(self) -> int:
        """How many batches it can work on at once."""

    def project_digest(self, task: ScoringTask) -> str:
        """Digest the project's files that a case uses, on the machine that judges it."""

    def submit(self, batch: Batch) -> Future[Scored]:
        """Start scoring a batch."""

    def close(self) -> None:
        """Stop taking work."""


def score_batch(engine: Engine, batch: Batch) -> Scored:
    start = time.monotonic()
    return Scored(engine.score_all(batch), time.monotonic() - start)


class LocalPool:
    """Scores batches in threads, which are enough, as each only waits for other processes."""

    def __init__(self, engine: Engine, jobs: int) -> None:
        self.width = jobs
        self.description = f"isolation {engine.isolation}"
        self._engine = engine
        # One more, so that a server has its next batch while we read its last.
        self._threads = ThreadPoolExecutor(jobs + 1)

    def project_digest(self, task: ScoringTask) -> str:
        return self._engine.project_digest(task)

    def submit(self, batch: Batch) -> Future[Scored]:
        return self._threads.submit(score_batch, self._engine, batch)

    def close(self) -> None:
        """Drop the batches that have not begun. Closing the engine ends those that have."""
        self._threads.shutdown(wait=False, cancel_futures=True)
