"""The child's job: one seeded run of a generator, or one search of its extremes."""

import contextlib
import os
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from ..channel import Channel
from .audit import Audit
from .extremes import search
from .moves import BLOCK, ChainedMoves, Limits, Moves
from .node_source import NodeSource
from .python_source import PythonSource
from .records import Fault, Observation, blank_observation
from .rules import make_rules
from .source import LoadError, Source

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


def observe(source: Source, job: Mapping[str, Any]) -> Observation:
    limits = Limits(*job["limits"])
    rules = make_rules(limits, job["rules"], job["params"])
    with open(job["csv"], "wb") if job["csv"] else contextlib.nullcontext() as csv:
        audit = Audit(rules, job["seed"], csv)
        for moves, fault in _blocks(source, limits, job["start"], job["transitions"]):
            if job["extremes"] and not fault:
                fault = search(
                    source, moves, audit, seed=job["seed"], transitions=job["transitions"]
                )
            else:
                audit.take(moves)
            audit.seen["fault"] = fault
            if fault or job["extremes"] or (job["until_caught"] and audit.has_caught):
                break
    audit.seen["source_file"] = source.file
    return audit.seen


def _blocks(
    source: Source, limits: Limits, start: float, transitions: int
) -> Iterator[tuple[Moves, Fault | None]]:
    last_two: list[Any] = [None, start]
    for first in range(1, transitions + 1, BLOCK):
        values, draws, fault = source.walk(min(BLOCK, transitions + 1 - first))
        numbers = range(first, first + len(values))
        if fault:
            # When Node exits, it takes its last answers with it.
            when = "at or after" if fault["status"] == "exited" else "at"
            fault["message"] = f"{when} transition {numbers.stop} the generator {fault['message']}"
        path = last_two + values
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
