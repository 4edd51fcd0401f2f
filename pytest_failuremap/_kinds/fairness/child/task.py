"""The child's job: one seeded run of a generator or a sequence, or one search of its extremes."""

import contextlib
import os
from collections.abc import Callable, Mapping
from typing import Any

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._kinds.fairness.engine.audit import Audit, Keep
from pytest_failuremap._kinds.fairness.engine.blocks.moves import Limits
from pytest_failuremap._kinds.fairness.engine.observation import (
    LoadError,
    Measurement,
    blank_observation,
)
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


def run(job: Mapping[str, Any], channel: Channel) -> None:
    os.chdir(job["folder"])
    uses: list[Any] = []
    if job["role"] and not job["node"]:
        watcher = watcher_of_this_process()
        with watcher.watching_misses():
            seen = watcher.call(Account(job["role"], uses.append), _observe, job, channel, uses)
    else:
        seen = _observe(job, channel, uses)
    channel.send({"seen": seen, "uses": uses})


def _observe(job: Mapping[str, Any], channel: Channel, uses: list[Any]) -> Measurement:
    try:
        source = _load(job)
    except LoadError as error:
        fault = error.fault("the sequence" if job["is_sequence"] else "the generator")
        return blank_observation(fault)

    def progress() -> dict[str, Any]:
        return {"calls": source.calls, "script": source.script}

    observe: dict[str, Callable[[Any, Mapping[str, Any]], Measurement]] = {
        "seeded": _seeded_run,
        "probes": search_by_probes,
        "replays": search_by_replays,
    }
    with contextlib.closing(source), reporting_progress(progress, channel):
        seen = observe[job["mode"]](source, job)
        if job["role"] and job["node"]:
            uses += source.uses()
    seen["source_file"] = source.file
    seen["drew_while_loading"] = source.seed != job["seed"]
    return seen


def _load(job: Mapping[str, Any]) -> Any:
    gives_records = job["is_sequence"] or job["mode"] == "replays"
    if job["node"]:
        return NodeSource(job, gives_records=gives_records)
    return PythonSequence(job) if gives_records else PythonGenerator(job)


def _seeded_run(source: Source, job: Mapping[str, Any]) -> Measurement:
    rules = make_rules(Limits(*job["limits"]), job["rules"], job["params"], job["runs"])
    with open(job["csv"], "wb") if job["csv"] else contextlib.nullcontext() as csv:
        audit = Audit(rules, Keep(*job["keep"]), seed=source.seed, csv=csv)
        Walk(source, job).audit(audit, job["transitions"], until_caught=job["until_caught"])
    return audit.seen
