"""The child's job: one seeded run of a generator or a sequence, or one search of its extremes."""

import contextlib
import os
from typing import Any

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._kinds.fairness.engine.audit import Audit, Keep
from pytest_failuremap._kinds.fairness.engine.blocks.moves import Limits
from pytest_failuremap._kinds.fairness.engine.observation import (
    LoadError,
    Measurement,
    blank_measurement,
)
from pytest_failuremap._kinds.fairness.engine.payloads import FairnessEvent, GeneratorJob, SeededJob
from pytest_failuremap._kinds.fairness.engine.rules.factory import make_rules
from pytest_failuremap._usage.child.watcher import Account, watcher_of_this_process

from .extremes.probes import search_by_probes
from .extremes.replays import search_by_replays
from .progress import reporting_progress
from .sources.node import NodeSource
from .sources.python_generator import PythonGenerator
from .sources.python_sequence import PythonSequence
from .sources.source import Source
from .walk import Walk


def run(job: GeneratorJob, channel: Channel) -> None:
    """Do the job, and send its measurement with what the user's code used."""
    os.chdir(job["folder"])
    uses: list[Any] = []
    # With a role, what the code calls and reads is recorded for the gate. Node's driver does that
    # itself.
    if job["role"] and not job["node"]:
        watcher = watcher_of_this_process()
        account = Account(job["role"], uses.append)
        with watcher.watching_misses():
            measured = watcher.call(account, _load_and_measure, job, channel, uses)
    else:
        measured = _load_and_measure(job, channel, uses)
    channel.send(FairnessEvent(report=measured, uses=uses))


def _load_and_measure(job: GeneratorJob, channel: Channel, uses: list[Any]) -> Measurement:
    """Load the code and run it in the job's mode. What Node saw it use is added to `uses`."""
    try:
        source = _load(job)
    except LoadError as error:
        what = "the sequence" if job["is_sequence"] else "the generator"
        return blank_measurement(error.fault(what))

    def progress() -> FairnessEvent:
        return FairnessEvent(calls=source.calls, script=source.script)

    with contextlib.closing(source), reporting_progress(progress, channel):
        if job["mode"] == "probes":
            measured = search_by_probes(source, job)
        elif job["mode"] == "replays":
            measured = search_by_replays(source, job)
        else:
            measured = _seeded_run(source, job)
        if job["role"] and job["node"]:
            uses += source.uses()
    measured["source_file"] = source.file
    # `source.seed` is the LCG's state after loading, so it has moved if the module drew.
    measured["drew_while_loading"] = source.seed != job["seed"]
    return measured


def _load(job: GeneratorJob) -> Any:
    """Load the user's code as the sort of `Source` that the job's mode needs. Raises LoadError."""
    gives_records = job["is_sequence"] or job["mode"] == "replays"
    if job["node"]:
        return NodeSource(job, gives_records=gives_records)
    if gives_records:
        return PythonSequence(job)
    return PythonGenerator(job)


def _seeded_run(source: Source, job: SeededJob) -> Measurement:
    """Make one run from the seed, and hold it to the rules."""
    rules = make_rules(Limits(*job["limits"]), job["rules"], job["params"], job["runs"])
    with contextlib.ExitStack() as stack:
        csv = None
        if job["csv"]:
            csv = stack.enter_context(open(job["csv"], "wb"))
        audit = Audit(rules, Keep(*job["keep"]), seed=source.seed, csv=csv)
        Walk(source, job).audit(audit, job["transitions"], until_caught=job["until_caught"])
    return audit.measured
