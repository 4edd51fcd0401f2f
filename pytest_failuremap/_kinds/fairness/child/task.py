"""The child's job: one seeded run of a generator, or one search of its extremes."""

import contextlib
import os
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from ...._isolation.child.channel import Channel
from . import lcg
from .audit import MOST_DRAWS_SHOWN, Audit
from .blocks.moves import BLOCK, ChainedMoves, Limits, Moves
from .extremes.probes import keeps_state, search
from .observation import GeneratorFault, LoadError, Measurement, blank_observation, catches
from .rules.limits import make_rules
from .sources.node import NodeSource
from .sources.python_generator import PythonSource
from .sources.source import Source, question

_LOOK_SECONDS = 0.05


def run(job: Mapping[str, Any], channel: Channel) -> None:
    os.chdir(job["folder"])
    try:
        source: Source = NodeSource(job) if job["node"] else PythonSource(job)
    except LoadError as error:
        channel.send({"seen": blank_observation(error.fault)})
        return
    with contextlib.closing(source), _reporting_progress(source, channel):
        seen = observe(source, job)
    channel.send({"seen": seen})


def observe(source: Source, job: Mapping[str, Any]) -> Measurement:
    limits = Limits(*job["limits"])
    rules = make_rules(limits, job["rules"], job["params"])
    with open(job["csv"], "wb") if job["csv"] else contextlib.nullcontext() as csv:
        audit = Audit(rules, job["seed"], csv)
        for moves, fault in _blocks(source, limits, job):
            if job["extremes"] and not fault:
                audit.seen["keeps_state"] = keeps_state(source, moves, job["seed"])
                fault = search(
                    source, moves, audit, seed=job["seed"], transitions=job["transitions"]
                )
            else:
                audit.take(moves)
            audit.seen["fault"] = fault
            if fault or job["extremes"] or (job["until_caught"] and catches(audit.seen)):
                break
    audit.seen["source_file"] = source.file
    return audit.seen


def _blocks(
    source: Source, limits: Limits, job: Mapping[str, Any]
) -> Iterator[tuple[Moves, GeneratorFault | None]]:
    last_two: list[Any] = [None, job["start"]]
    end, drawn = job["transitions"] + 1, 0
    for first in range(1, end, BLOCK):
        values, draws, fault = source.walk(min(BLOCK, end - first))
        numbers, path = range(first, first + len(values)), last_two + values
        drawn += sum(draws)
        if fault:
            when = "at or after"  # when Node exits, it takes its last answers with it
            if fault["status"] != "exited":
                when = "at"
                count = min(max(1, limits.draws or 0, *draws), MOST_DRAWS_SHOWN)
                due = lcg.draws(job["seed"], count, drawn)
                fault["details"][:0] = question((path[-2], path[-1]), [due])
            fault["message"] = f"{when} transition {numbers.stop} the generator {fault['message']}"
        yield ChainedMoves(limits, numbers, path[:-2], path[1:-1], values, draws), fault
        last_two = path[-2:]


@contextlib.contextmanager
def _reporting_progress(source: Source, channel: Channel) -> Iterator[None]:
    """From another thread, so that the deadline is for one call and the loop pays nothing."""
    done = threading.Event()

    def report() -> None:
        reported = None
        while not done.wait(_LOOK_SECONDS):
            if (calls := source.calls) != reported:
                channel.send({"calls": calls, "script": source.script}, beat=True)
                reported = calls

    thread = threading.Thread(target=report, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
