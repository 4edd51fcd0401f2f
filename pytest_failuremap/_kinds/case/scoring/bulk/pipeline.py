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

# Batches are sized to take this long, with the wait for a server. That is long enough for starting
# a checks process to be a small part, and short enough that an interrupted run loses little work.
_BATCH_SECONDS = 0.5
_FIRST_BATCH = 4
_LARGEST_BATCH = 256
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
"""The entries of one batch, each with its score. None for an entry that had no text."""


@dataclass
class _EntryBatch:
    """Entries that follow each other, and are scored in one go."""

    entries: list[Entry] = field(default_factory=list)
    characters: int = 0
    future: Future[Scored] | None = None
    """None until it is submitted, and for good if no entry needs scoring."""

    def with_scores(self) -> Finished:
        """Pair each entry with its score, once the future is done."""
        scores = deque(self.future.result().scores) if self.future else deque()
        finished: Finished = []
        for entry in self.entries:
            if entry.text is None:
                finished.append((entry, None))
            else:
                finished.append((entry, scores.popleft()))
        return finished


class Pipeline:
    """Cuts a stream of samples into batches, and keeps a pool busy with them."""

    def __init__(self, pool: Pool, advance: Callable[[int], object] = lambda count: None) -> None:
        """`advance(n)` is called when `n` more samples are scored, even if not yet yielded."""
        self._advance = advance
        self._pool = pool
        self._waiting: deque[_EntryBatch] = deque()
        """The batches that have been submitted and not yet yielded, in order."""
        self._running: set[Future[Scored]] = set()
        self._batch_size = _FIRST_BATCH

    def run(self, entries: Iterable[Entry], count: int = 0) -> Iterator[Finished]:
        """Yield the entries with their scores, in order, a batch at a time.

        `count` is how many entries there are, or 0 if that is not known.
        """
        batch = _EntryBatch()
        for position, entry in enumerate(entries):
            if self._should_close(batch, entry, count - position):
                yield from self._submit(batch)
                batch = _EntryBatch()
            batch.entries.append(entry)
            batch.characters += entry.characters
        yield from self._submit(batch)
        while self._waiting:
            yield from self._wait_for_any()

    def _should_close(self, batch: _EntryBatch, following: Entry, left: int) -> bool:
        """Whether to submit the batch now, and start a new one with the `following` entry.

        `left` entries are still to come. It is 0 or less if their number is not known.
        """
        if not batch.entries:
            return False
        size = self._batch_size
        if left > 0 and self._pool.width > 1:
            # Smaller batches near the end keep every worker busy to the last.
            fair_share = left // (2 * self._pool.width)
            smallest = max(size // _MOST_SHRINKING, 1)
            size = min(size, max(fair_share, smallest))
        if following.task is batch.entries[-1].task:
            size *= 2  # the samples of a case are cheaper together
        return len(batch.entries) >= size or batch.characters > _BATCH_CHARACTERS

    def _submit(self, batch: _EntryBatch) -> Iterator[Finished]:
        """Hand a batch to the pool, and yield finished ones until there is room for another."""
        work = [(entry.task, entry.text) for entry in batch.entries if entry.text is not None]
        if work:
            batch.future = self._pool.submit(work)
            self._running.add(batch.future)
        self._waiting.append(batch)
        yield from self._take_finished()
        while self._is_full():
            yield from self._wait_for_any()

    def _is_full(self) -> bool:
        """Whether the pool has work enough, or too much is held in memory behind a slow batch."""
        width = self._pool.width
        if len(self._running) >= 2 * width:
            return True
        samples = sum(len(batch.entries) for batch in self._waiting)
        characters = sum(batch.characters for batch in self._waiting)
        is_far_ahead = samples > _SAMPLES_AHEAD or characters > _CHARACTERS_AHEAD
        return is_far_ahead and len(self._waiting) > 2 * width

    def _wait_for_any(self) -> Iterator[Finished]:
        """Wait for any batch, size the next ones by its speed, and yield those that are due."""
        done, self._running = wait(self._running, return_when=FIRST_COMPLETED)
        for future in done:
            scores, seconds = future.result()
            self._advance(len(scores))
            fitting = int(_BATCH_SECONDS * len(scores) / max(seconds, 1e-6))
            self._batch_size = max(1, min(fitting, 4 * self._batch_size, _LARGEST_BATCH))
        yield from self._take_finished()

    def _take_finished(self) -> Iterator[Finished]:
        """Yield the batches that are done, and that no earlier one holds up."""
        while self._waiting and self._waiting[0].future not in self._running:
            yield self._waiting.popleft().with_scores()
