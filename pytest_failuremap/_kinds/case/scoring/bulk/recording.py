"""Scores a file's samples into the results file, reusing the earlier results that still hold."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pytest_failuremap._kinds.case.scoring.config import ScoringConfig
from pytest_failuremap._kinds.case.scoring.task import ScoringTask

from .pipeline import Entry, Pipeline
from .pools import Pool
from .results_file import FINGERPRINT, Earlier, Results
from .resume_key import Fingerprints
from .samples import Sample
from .tally import Counted, Tally


class _Pending(NamedTuple):
    """What is needed to write a sample's line, when its turn comes."""

    sample: Sample
    fingerprint: str
    earlier: Earlier | None
    """An earlier result to write again. None if the sample is being scored."""


def record_scores(
    samples: Iterable[tuple[Sample, ScoringTask]],
    count: int,
    pool: Pool,
    results: Results,
    config: ScoringConfig,
    advance: Callable[[int], object],
) -> Tally:
    """Give each of `count` samples its line of results, and return the counts.

    `advance(n)` is called whenever `n` more samples are done.
    """
    is_probing = bool(config.options.probe)
    tally = Tally(is_probing=is_probing)
    fingerprints = Fingerprints(config, pool.project_digest)

    def count_as_reused(task: ScoringTask, sample: Sample, earlier: Earlier) -> None:
        tally.add(task, sample.line, earlier.counted)
        tally.reused += 1
        advance(1)

    def entries() -> Iterator[Entry]:
        """Yield the samples whose lines are not in their place in the file already."""
        for sample, task in samples:
            fields = json.dumps(sample.fields)
            fingerprint = fingerprints.of(fields, task)
            in_place = results.keep(fingerprint)
            if in_place:
                count_as_reused(task, sample, in_place)
                continue
            earlier = results.reuse(fingerprint)
            text = None if earlier else sample.text
            yield Entry(task, text, len(fields), _Pending(sample, fingerprint, earlier))

    for finished in Pipeline(pool, advance).run(entries(), count):
        lines = []
        for entry, score in finished:
            pending: _Pending = entry.tag
            if score is None:
                assert pending.earlier is not None
                count_as_reused(entry.task, pending.sample, pending.earlier)
                lines.append(pending.earlier.line)
            else:
                verdict = score.as_json(with_agreement=is_probing)
                tally.add(entry.task, pending.sample.line, Counted.of(verdict))
                result = {**pending.sample.fields, **verdict, FINGERPRINT: pending.fingerprint}
                lines.append(json.dumps(result).encode() + b"\n")
        results.write(lines)
    results.finish()
    return tally
