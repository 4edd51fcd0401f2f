"""Streams samples through a pool and into the results, in order and in bounded memory."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import NamedTuple

from .pass_at_k import Tally
from .pools import Pool, Scored
from .results_file import FINGERPRINT, Earlier, Results
from .resume_key import Fingerprints
from .samples import Sample
from .task import ScoringTask

# Long enough to spread a judge's start thinly, and short enough to lose little to a kill. It
# includes the wait for a judge.
_BATCH_SECONDS = 0.5
_FIRST_BATCH, _LARGEST_BATCH = 4, 256
_BATCH_CHARACTERS = 1 << 20
# While one slow batch holds up the output, the others may run this far ahead.
_SAMPLES_AHEAD = 8192
_CHARACTERS_AHEAD = 16 << 20


class _Entry(NamedTuple):
    sample: Sample
    subject: ScoringTask
    fingerprint: str
    earlier: Earlier | None


@dataclass
class _Batch:
    entries: list[_Entry] = field(default_factory=list)
    characters: int = 0
    future: Future[Scored] | None = None


class Pipeline:
    def __init__(
        self,
        pool: Pool,
        results: Results,
        fingerprints: Fingerprints,
        advance: Callable[[int], object],
    ) -> None:
        """`advance` is told of each number of samples done."""
        self.tally = Tally()
        self._pool = pool
        self._results = results
        self._fingerprints = fingerprints
        self._advance = advance
        self._waiting: deque[_Batch] = deque()
        self._running: set[Future[Scored]] = set()
        self._size = _FIRST_BATCH

    def run(self, samples: Iterable[tuple[Sample, ScoringTask]], count: int) -> None:
        batch = _Batch()
        for position, (sample, subject) in enumerate(samples):
            fingerprint = self._fingerprints.of(sample, subject)
            if kept := self._results.keep(fingerprint):
                self._count_reused(subject, kept)
                self._advance(1)
                continue
            earlier = self._results.reuse(fingerprint)
            batch.entries.append(_Entry(sample, subject, fingerprint, earlier))
            batch.characters += sum(len(str(value)) for value in sample.fields.values())
            # Smaller batches near the end keep every worker busy to the last.
            share = (count - position) // (2 * self._pool.width) if self._pool.width > 1 else count
            if len(batch.entries) >= min(self._size, share) or batch.characters > _BATCH_CHARACTERS:
                self._submit(batch)
                batch = _Batch()
        self._submit(batch)
        while self._waiting:
            self._collect()
        self._results.finish()

    def _submit(self, batch: _Batch) -> None:
        if work := [(e.subject, e.sample.text) for e in batch.entries if not e.earlier]:
            batch.future = self._pool.submit(work)
            self._running.add(batch.future)
        self._waiting.append(batch)
        self._write_finished()
        while self._is_full():
            self._collect()

    def _is_full(self) -> bool:
        width = self._pool.width
        if len(self._running) >= 2 * width:
            return True
        samples = sum(len(batch.entries) for batch in self._waiting)
        characters = sum(batch.characters for batch in self._waiting)
        is_far_ahead = samples > _SAMPLES_AHEAD or characters > _CHARACTERS_AHEAD
        return is_far_ahead and len(self._waiting) > 2 * width

    def _collect(self) -> None:
        done, self._running = wait(self._running, return_when=FIRST_COMPLETED)
        for future in done:
            scores, seconds = future.result()
            fitting = int(_BATCH_SECONDS * len(scores) / max(seconds, 1e-6))
            self._size = max(1, min(fitting, 4 * self._size, _LARGEST_BATCH))
        self._write_finished()

    def _write_finished(self) -> None:
        while self._waiting and self._waiting[0].future not in self._running:
            batch = self._waiting.popleft()
            scores = iter(batch.future.result().scores if batch.future else ())
            lines = []
            for sample, subject, fingerprint, earlier in batch.entries:
                if earlier:
                    self._count_reused(subject, earlier)
                    lines.append(earlier.line)
                    continue
                score = next(scores)
                self.tally.add(subject, score.status, score.message)
                result = {**sample.fields, **score.as_json(), FINGERPRINT: fingerprint}
                lines.append(json.dumps(result).encode() + b"\n")
            self._results.write(lines)
            self._advance(len(lines))

    def _count_reused(self, subject: ScoringTask, earlier: Earlier) -> None:
        self.tally.add(subject, earlier.status, earlier.message)
        self.tally.reused += 1
