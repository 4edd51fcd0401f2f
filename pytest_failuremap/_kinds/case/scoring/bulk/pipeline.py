"""Streams samples through a pool, in order and in bounded memory."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pytest_failuremap._kinds.case.scoring.score import Score
from pytest_failuremap._kinds.case.scoring.task import ScoringTask

from .pools import Pool, Scored

# Long enough to spread the start of a checks process thinly, and short enough to lose little to a
# kill. It includes the wait for a server.
_BATCH_SECONDS = 0.5
_FIRST_BATCH, _LARGEST_BATCH = 4, 256
_MOST_SHRINKING = 16  # the last batches are smaller, but each is still worth a process
_BATCH_CHARACTERS = 1 << 20
# While one slow batch holds up the output, the others may run this far ahead.
_SAMPLES_AHEAD = 8192
_CHARACTERS_AHEAD = 16 << 20


class Entry(NamedTuple):
    """A sample on its way through the pipeline."""

    task: ScoringTask
    text: str | None
    """None if it needs no scoring, and only keeps its place in the order."""
    characters: int
    """About how much memory it holds."""
    tag: Any = None
    """Whatever the caller wants back with it."""


Finished = list[tuple[Entry, Score | None]]


@dataclass
class _Batch:
    entries: list[Entry] = field(default_factory=list)
    characters: int = 0
    future: Future[Scored] | None = None


class Pipeline:
    """Cuts a stream of samples into batches, and keeps a pool busy with them."""

    def __init__(self, pool: Pool, advance: Callable[[int], object] = lambda count: None) -> None:
        """`advance` is told of each number of samples scored, even if their turn has not come."""
        self._advance = advance
        self._pool = pool
        self._waiting: deque[_Batch] = deque()
        self._running: set[Future[Scored]] = set()
        self._size = _FIRST_BATCH

    def run(self, entries: Iterable[Entry], count: int = 0) -> Iterator[Finished]:
        """Yield the entries with their scores, a batch at a time. `count` is 0 if not known."""
        batch = _Batch()
        for position, entry in enumerate(entries):
            if self._is_complete(batch, entry, count - position):
                yield from self._submit(batch)
                batch = _Batch()
            batch.entries.append(entry)
            batch.characters += entry.characters
        yield from self._submit(batch)
        while self._waiting:
            yield from self._collect()

    def _is_complete(self, batch: _Batch, following: Entry, left: int) -> bool:
        """Whether a batch should go without the entry that follows it."""
        if not batch.entries:
            return False
        size = self._size
        if left > 0 and self._pool.width > 1:
            # Smaller batches near the end keep every worker busy to the last.
            size = min(size, max(left // (2 * self._pool.width), size // _MOST_SHRINKING, 1))
        if following.task is batch.entries[-1].task:
            size *= 2  # the samples of a case are cheaper together
        return len(batch.entries) >= size or batch.characters > _BATCH_CHARACTERS

    def _submit(self, batch: _Batch) -> Iterator[Finished]:
        work = [(entry.task, entry.text) for entry in batch.entries if entry.text is not None]
        if work:
            batch.future = self._pool.submit(work)
            self._running.add(batch.future)
        self._waiting.append(batch)
        yield from self._finished()
        while self._is_full():
            yield from self._collect()

    def _is_full(self) -> bool:
        width = self._pool.width
        if len(self._running) >= 2 * width:
            return True
        samples = sum(len(batch.entries) for batch in self._waiting)
        characters = sum(batch.characters for batch in self._waiting)
        is_far_ahead = samples > _SAMPLES_AHEAD or characters > _CHARACTERS_AHEAD
        return is_far_ahead and len(self._waiting) > 2 * width

    def _collect(self) -> Iterator[Finished]:
        """Wait for any batch, and size the next ones by how long it took."""
        done, self._running = wait(self._running, return_when=FIRST_COMPLETED)
        for future in done:
            scores, seconds = future.result()
            self._advance(len(scores))
            fitting = int(_BATCH_SECONDS * len(scores) / max(seconds, 1e-6))
            self._size = max(1, min(fitting, 4 * self._size, _LARGEST_BATCH))
        yield from self._finished()

    def _finished(self) -> Iterator[Finished]:
        """Take the batches that are done, and that no earlier one holds up."""
        while self._waiting and self._waiting[0].future not in self._running:
            batch = self._waiting.popleft()
            scores = iter(batch.future.result().scores if batch.future else ())
            yield [(entry, None if entry.text is None else next(scores)) for entry in batch.entries]
