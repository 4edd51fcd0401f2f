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
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from pytest_failuremap._contracts.workspace import Workspace, add_limit_options
from pytest_failuremap._files.access import absolute, write_text
from pytest_failuremap._isolation.runner import spare_cores
from pytest_failuremap._kinds.case.scoring.bulk.pools import LocalPool, Pool
from pytest_failuremap._kinds.case.scoring.bulk.progress import showing_progress
from pytest_failuremap._kinds.case.scoring.bulk.recording import record_scores
from pytest_failuremap._kinds.case.scoring.bulk.results_file import Results, holds_results
from pytest_failuremap._kinds.case.scoring.bulk.samples import (
    FAULTS_KEPT,
    Survey,
    read_samples,
    survey_samples,
)
from pytest_failuremap._kinds.case.scoring.bulk.terminal import summary_lines
from pytest_failuremap._kinds.case.scoring.cases import Corpus
from pytest_failuremap._kinds.case.scoring.config import (
    MOST_PROBES,
    ScoringConfig,
    ScoringOptions,
    read_preamble,
)
from pytest_failuremap._kinds.case.scoring.judge.engine import Engine
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug
from pytest_failuremap._model.text import one_line, plural
from pytest_failuremap._project.context import Context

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
    add("--first-failure", action="store_true", help="stop a sample at its first failed check")
    add("--probe", metavar="N", help="also compare with the known repair on N calls of our own")
    add("--preamble", metavar="FILE", help="code to run before each sample")
    add("--as-written", action="store_true", help="do not look for the code in a reply")
    add_limit_options(parser)
    add_exclusive = parser.add_mutually_exclusive_group().add_argument
    add_exclusive("--resume", action="store_true", help="reuse the results that still hold")
    add_exclusive("--overwrite", action="store_true", help="replace the results that are there")
    add("--jobs", metavar="N", help="samples judged at once here (default: one for each core)")
    add("--dask", metavar="ADDRESS", help="judge on this Dask cluster instead")


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    started = time.monotonic()
    context = workspace.context
    ks = sorted({_parse_count(k, "--k", _LARGEST_K) for k in args.k.split(",")})
    jobs = spare_cores() + 1 if args.jobs is None else _parse_count(args.jobs, "--jobs", _MOST_JOBS)
    options = _scoring_options(args, context)
    samples_path = absolute(args.samples)
    output_path = absolute(args.output)

    # Go through the samples once before scoring any, to find their faults and the cases they need.
    survey = survey_samples(samples_path, args.samples)
    needed_ids = {slug(task_id) for task_id in survey.first_lines}
    corpus = Corpus(absolute(args.cases), context, needed_ids)
    if _print_sample_faults(survey, corpus, args.samples):
        return 2
    config = corpus.config(options, hidden=[samples_path, output_path])
    _refuse_clashes(args, config)

    with (
        _open_pool(config, jobs, args.dask) as pool,
        Results(output_path, args.output, resume=args.resume, overwrite=args.overwrite) as results,
    ):
        manner = "sealed" if options.seal else "not sealed"
        _print_now(f"Scoring {plural(survey.count, 'sample')}, {manner}; {pool.description}")
        samples = read_samples(samples_path, args.samples)
        pairs = ((sample, corpus.task(sample.task_id)) for sample in samples)
        try:
            with showing_progress(survey.count) as advance:
                tally = record_scores(pairs, survey.count, pool, results, config, advance)
        except KeyboardInterrupt:
            print("\nInterrupted. To keep what is done and go on, add --resume.", file=sys.stderr)
            raise

    summary = {**tally.summary(ks, len(corpus)), "sealed": options.seal}
    print("\n".join(summary_lines(summary)))
    reused = f", {tally.reused:,} of them reused" if args.resume else ""
    wrote = f"Wrote {plural(summary['samples'], 'result')} to {args.output}"
    _print_now(f"{wrote} in {time.monotonic() - started:.1f} s{reused}.")
    stale = results.found - tally.reused
    if stale > 0:
        print(f"Dropped {plural(stale, 'earlier result')} that no longer held.")
    if args.summary:
        write_text(Path(args.summary), json.dumps(summary, indent=2) + "\n")
    return 1 if summary["unjudged"] else 0


def _scoring_options(args: argparse.Namespace, context: Context) -> ScoringOptions:
    probe = 0
    if args.probe is not None:
        probe = _parse_count(args.probe, "--probe", MOST_PROBES)
    preamble = ""
    if args.preamble is not None:
        preamble = read_preamble(absolute(args.preamble), context)
    return ScoringOptions(
        seal=not args.no_seal,
        first_failure=args.first_failure,
        as_written=args.as_written,
        probe=probe,
        preamble=preamble,
    )


def _print_now(line: str) -> None:
    print(one_line(line), flush=True)


def _parse_count(text: str, place: str, most: int) -> int:
    """Read a whole number from 1 to `most`. `place` is the option to name in an error."""
    text = text.strip()
    if not text.isdecimal() or len(text) > len(str(most)) or not 0 < int(text) <= most:
        raise InputError(f"`{text}` is not a count", f"Give 1 to {most:,}.", place=place)
    return int(text)


def _print_sample_faults(survey: Survey, corpus: Corpus, place: str) -> bool:
    """Print the first few faults in the samples, and return whether there are any.

    They are the lines that the survey could not read, and the ids that name no case.
    """
    unknown_ids = [task_id for task_id in survey.first_lines if task_id not in corpus]
    for task_id in unknown_ids[:FAULTS_KEPT]:
        line = survey.first_lines[task_id]
        survey.add_fault(corpus.unknown(task_id, f"{place}:{line}", line))
    for fault in survey.faults:
        print(f"error: {one_line(str(fault))}", file=sys.stderr)
    fault_count = survey.fault_count + len(unknown_ids[FAULTS_KEPT:])
    not_shown = fault_count - len(survey.faults)
    if not_shown:
        print(f"error: and {not_shown:,} more", file=sys.stderr)
    return bool(survey.faults)


def _refuse_clashes(args: argparse.Namespace, config: ScoringConfig) -> None:
    """Refuse to write over one of the run's own files, or over another run's results."""
    inputs = (args.samples, args.preamble, *config.case_files)
    taken = {os.path.realpath(path) for path in inputs if path}
    for option, path in (("--output", args.output), ("--summary", args.summary)):
        if not path:
            continue
        if os.path.realpath(path) in taken:
            problem = f"{path} is another of this run's files"
            raise InputError(problem, "Name a file of its own.", place=option)
        if os.path.isdir(path):
            raise InputError(f"{path} is a folder", "Name a file.", place=option)
        taken.add(os.path.realpath(path))
    if args.summary and os.path.isfile(args.summary) and holds_results(Path(args.summary)):
        problem = f"{args.summary} holds the results of another run"
        raise InputError(problem, "Name a file of its own.", place="--summary")


@contextmanager
def _open_pool(config: ScoringConfig, jobs: int, address: str | None) -> Iterator[Pool]:
    """Open the pool that judges samples: on this machine, or on the Dask cluster at `address`."""
    with ExitStack() as stack:
        if address is None:
            engine = stack.enter_context(closing(Engine(config, jobs)))
            engine.check_machine()
            yield stack.enter_context(closing(LocalPool(engine, jobs)))
        else:
            yield stack.enter_context(closing(_cluster_pool(config, address)))


def _cluster_pool(config: ScoringConfig, address: str) -> Pool:
    """Connect to a Dask cluster. Dask is an optional extra, so it is imported only here."""
    if not address:
        raise InputError("the address is empty", "Give the scheduler's.", place="--dask")
    try:
        from pytest_failuremap._kinds.case.scoring.bulk.dask_pool import ClusterPool
    except ImportError:
        remedy = "Install pytest-failuremap with its extra, `dask`."
        raise InputError("dask.distributed is not installed", remedy, place="--dask") from None
    return ClusterPool(config, address, _print_now)
