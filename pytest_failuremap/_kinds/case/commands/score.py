"""Score untrusted repairs in bulk, sealed, and report pass@k.

SAMPLES is JSON Lines with `task_id` and `solution` or `completion`. The exit code is 0 once every
sample has a verdict, right or wrong, and 1 if some could not be judged.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ...._contracts.workspace import Workspace, add_limit_options
from ...._files.access import absolute, write_text
from ...._isolation.runner import spare_cores
from ...._model.errors import InputError
from ...._model.names import slug
from ...._model.text import one_line, plural
from ..scoring.cases import Corpus
from ..scoring.engine import ScoringConfig
from ..scoring.pipeline import Pipeline
from ..scoring.pools import LocalPool, Pool
from ..scoring.results_file import Results, holds_results
from ..scoring.resume_key import Fingerprints
from ..scoring.samples import FAULTS_KEPT, Survey, read_samples, survey_samples
from ..scoring.terminal import summary_lines

_MOST_JOBS = 1024
_LARGEST_K = 10**9


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("cases", metavar="CASES", help="a file of cases, or a folder of them")
    add("samples", metavar="SAMPLES", help="the samples, as JSON Lines")
    add("--output", metavar="FILE", required=True, help="the results, a line for each sample")
    add("--summary", metavar="FILE", help="also write the figures, as JSON")
    add("--k", default="1", metavar="K,...", help="for pass@k (default: 1)")
    add("--variants", action="store_true", help="judge each sample at each other N too")
    add("--no-seal", action="store_true", help="run checks and sample in one process")
    add_limit_options(parser)
    earlier = parser.add_mutually_exclusive_group().add_argument
    earlier("--resume", action="store_true", help="reuse the results that still hold")
    earlier("--overwrite", action="store_true", help="replace the results that are there")
    add("--jobs", metavar="N", help="samples judged at once here (default: one for each core)")
    add("--dask", metavar="ADDRESS", help="judge on this Dask cluster instead")


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    started, context = time.monotonic(), workspace.context
    warnings.filterwarnings("ignore", module="<case>")  # Python's remarks on a sample's syntax
    ks = sorted({_count(k, "--k", _LARGEST_K) for k in args.k.split(",")})
    jobs = spare_cores() + 1 if args.jobs is None else _count(args.jobs, "--jobs", _MOST_JOBS)
    samples, output = absolute(args.samples), absolute(args.output)
    survey = survey_samples(samples, args.samples)
    corpus = Corpus(absolute(args.cases), context, set(map(slug, survey.first_lines)))
    if not _is_sound(survey, corpus, args.samples):
        return 2
    terms = corpus.terms(seal=not args.no_seal, hidden=[samples, output])
    _refuse_clashes(args, terms)

    with (
        closing(_pool(terms, jobs, args.dask)) as pool,
        Results(output, args.output, resume=args.resume, overwrite=args.overwrite) as results,
    ):
        manner = "sealed" if terms.seal else "not sealed"
        print(one_line(f"Scoring {plural(survey.count, 'sample')}, {manner}; {pool.description}"))
        sys.stdout.flush()
        with _progress(survey.count) as advance:
            pipeline = Pipeline(pool, results, Fingerprints(terms), advance)
            found = read_samples(samples, args.samples)
            try:
                pipeline.run(((s, corpus.subject(s.task_id)) for s in found), survey.count)
            except KeyboardInterrupt:
                print(
                    "\nInterrupted. To keep what is done and go on, add --resume.", file=sys.stderr
                )
                raise

    summary = {**pipeline.tally.summary(ks, len(corpus)), "sealed": terms.seal}
    print("\n".join(summary_lines(summary)))
    reused = f", {pipeline.tally.reused:,} of them reused" if args.resume else ""
    wrote = f"Wrote {plural(summary['samples'], 'result')} to {args.output}"
    print(one_line(f"{wrote} in {time.monotonic() - started:.1f} s{reused}."))
    if (stale := results.found - pipeline.tally.reused) > 0:
        print(f"Dropped {plural(stale, 'earlier result')} that no longer held.")
    if args.summary:
        write_text(Path(args.summary), json.dumps(summary, indent=2) + "\n")
    return 1 if summary["unjudged"] else 0


def _count(text: str, place: str, most: int) -> int:
    text = text.strip()
    if not text.isdecimal() or len(text) > len(str(most)) or not 0 < int(text) <= most:
        raise InputError(f"`{text}` is not a count", f"Give 1 to {most:,}.", place=place)
    return int(text)


def _is_sound(survey: Survey, corpus: Corpus, place: str) -> bool:
    """Prints the first few faults, so that they can be mended in one go."""
    unknown = [pair for pair in survey.first_lines.items() if pair[0] not in corpus]
    for task_id, line in unknown[:FAULTS_KEPT]:
        survey.add_fault(corpus.unknown(task_id, f"{place}:{line}", line))
    for fault in survey.faults:
        print(f"error: {one_line(str(fault))}", file=sys.stderr)
    if more := survey.fault_count + len(unknown[FAULTS_KEPT:]) - len(survey.faults):
        print(f"error: and {more:,} more", file=sys.stderr)
    return not survey.faults


def _refuse_clashes(args: argparse.Namespace, terms: ScoringConfig) -> None:
    taken = {os.path.realpath(path) for path in (args.samples, *terms.case_files)}
    for option, path in (("--output", args.output), ("--summary", args.summary)):
        if path and os.path.realpath(path) in taken:
            problem = f"{path} is another of this run's files"
            raise InputError(problem, "Name a file of its own.", place=option)
        if path and os.path.isdir(path):
            raise InputError(f"{path} is a folder", "Name a file.", place=option)
        taken.add(os.path.realpath(path or ""))
    if args.summary and os.path.isfile(args.summary) and holds_results(Path(args.summary)):
        problem = f"{args.summary} holds the results of another run"
        raise InputError(problem, "Name a file of its own.", place="--summary")


def _pool(terms: ScoringConfig, jobs: int, address: str | None) -> Pool:
    if address is None:
        return LocalPool(terms, jobs)
    if not address:
        raise InputError("the address is empty", "Give the scheduler's.", place="--dask")
    try:
        from ..scoring.dask_pool import ClusterPool
    except ImportError:
        remedy = "Install pytest-failuremap with its extra, `dask`."
        raise InputError("dask.distributed is not installed", remedy, place="--dask") from None
    return ClusterPool(terms, address)


@contextmanager
def _progress(total: int) -> Iterator[Callable[[int], object]]:
    if not sys.stderr.isatty():
        yield lambda count: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit="sample", leave=False) as bar:
        yield bar.update
