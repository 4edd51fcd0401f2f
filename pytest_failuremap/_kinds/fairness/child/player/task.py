"""The child's job for a player: one search of one course."""

import contextlib
import gc
import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._kinds.fairness.child.node_driver import start_driver, uses_of
from pytest_failuremap._kinds.fairness.child.progress import reporting_progress
from pytest_failuremap._kinds.fairness.child.python_code import load_function
from pytest_failuremap._kinds.fairness.engine.observation import GeneratorFault, LoadError
from pytest_failuremap._kinds.fairness.engine.search_report import SearchReport, blank_report
from pytest_failuremap._node.process import NodeEnded
from pytest_failuremap._usage.child.watcher import Account, watcher_of_this_process

from .game import Game, PlayerFault
from .recovery import measure_recovery
from .search import find_way

_DRIVER = os.path.join(os.path.dirname(__file__), "driver.mjs")
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def run(job: Mapping[str, Any], channel: Channel) -> None:
    os.chdir(job["folder"])
    uses: list[Any] = []
    try:
        if job["node"]:
            report = _in_node(job, channel, uses)
        elif any(job["roles"].values()):
            report = _in_python_under_watch(job, channel, uses)
        else:
            functions = {name: load_function(**code)[0] for name, code in job["functions"].items()}
            report = _in_python(job, channel, functions)
    except LoadError as error:
        report = blank_report(error.fault("the player"))
    channel.send({"seen": report, "uses": uses})


def _in_python_under_watch(
    job: Mapping[str, Any], channel: Channel, uses: list[Any]
) -> SearchReport:
    watcher, functions = watcher_of_this_process(), {}
    with watcher.watching_misses():
        for name, code in job["functions"].items():
            account = Account(job["roles"][name], uses.append)
            function, _ = watcher.call(account, partial(load_function, **code))
            functions[name] = watcher.watched(account, function)
        return _in_python(job, channel, functions)


def _in_python(
    job: Mapping[str, Any], channel: Channel, functions: Mapping[str, Callable[..., Any]]
) -> SearchReport:
    game = Game(functions, job)
    # A search keeps nearly all that it makes, so collecting often only wastes time.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        with reporting_progress(lambda: {"calls": game.calls}, channel):
            if job["recovery"] is None:
                report = find_way(game, job["max_states"])
            else:
                report = measure_recovery(game, job["max_states"], job["recovery"])
    except PlayerFault as error:
        return blank_report(error.fault)
    return report if game.is_course_intact() else _course_was_changed()


def _in_node(job: Mapping[str, Any], channel: Channel, uses: list[Any]) -> SearchReport:
    """The whole search runs there, and only its progress and its report come back."""
    node, _ = start_driver(job["node"], _DRIVER, job)
    with contextlib.closing(node):
        node.send({"search": True})
        try:
            while "calls" in (answer := node.receive()):
                channel.send(answer, beat=True)
        except NodeEnded as ended:
            message = f"the player {ended}"
            return blank_report(GeneratorFault(status="exited", message=message, details=[]))
        uses += uses_of(node)
    if answer["ending"] != "fault" and not answer.pop("isCourseIntact"):
        return _course_was_changed()
    report: SearchReport = {**blank_report(), **answer}
    return report


def _course_was_changed() -> SearchReport:
    details = [("remedy", "Keep what changes in the state: every run of inputs shares the course.")]
    message = "the player's code changed the course"
    return blank_report(GeneratorFault(status="exception", message=message, details=details))
