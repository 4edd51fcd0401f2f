"""Scores a file's samples into the results file, reusing the earlier results that still hold."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator

from pytest_failuremap._kinds.case.scoring.config import ScoringConfig
from pytest_failuremap._kinds.case.scoring.task import ScoringTask

from .pipeline import Entry, Pipeline
from .pools import Pool
from .results_file import FINGERPRINT, Results
from .resume_key import Fingerprints
from .samples import Sample
from .tally import Counted, Tally


def record_scores(
    samples: Iterable[tuple[Sample, ScoringTask]],
    count: int,
    pool: Pool,
    results: Results,
    config: ScoringConfig,
    advance: Callable[[int], object],
) -> Tally:
    """Give each of `count` samples its line. `advance` is told of each number of samples done."""
    is_probing = bool(config.options.probe)
    tally = Tally(is_probing=is_probing)
    fingerprints = Fingerprints(config, pool.project_digest)

    def entries() -> Iterator[Entry]:
        for sample, task in samples:
            fields = json.dumps(sample.fields)
            fingerprint = fingerprints.of(fields, task)
            if kept := results.keep(fingerprint):
                tally.add(task, sample.line, kept.counted)
                tally.reused += 1
                advance(1)
                continue
            earlier = results.reuse(fingerprint)
            text = None if earlier else sample.text
            yield Entry(task, text, len(fields), (sample, fingerprint, earlier))

    for finished in Pipeline(pool, advance).run(entries(), count):
        lines = []
        for entry, score in finished:
            sample, fingerprint, earlier = entry.tag
            if score is None:
                tally.add(entry.task, sample.line, earlier.counted)
                tally.reused += 1
                advance(1)
                lines.append(earlier.line)
            else:
                verdict = score.as_json(with_agreement=is_probing)
                tally.add(entry.task, sample.line, Counted.of(verdict))
                result = {**sample.fields, **verdict, FINGERPRINT: fingerprint}
                lines.append(json.dumps(result).encode() + b"\n")
        results.write(lines)
    results.finish()
    return tally
