"""The child's job for a player: one search of one course."""

import contextlib
import gc
import os
from collections.abc import Callable, Mapping
from typing import Any

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._kinds.fairness.child.node_driver import start_driver, uses_of
from pytest_failuremap._kinds.fairness.child.progress import reporting_progress
from pytest_failuremap._kinds.fairness.child.python_code import load_function
from pytest_failuremap._kinds.fairness.engine.observation import GeneratorFault, LoadError
from pytest_failuremap._kinds.fairness.engine.payloads import FairnessEvent, PlayerJob
from pytest_failuremap._kinds.fairness.engine.search_report import SearchReport, blank_report
from pytest_failuremap._node.process import NodeEnded
from pytest_failuremap._usage.child.watcher import Account, watcher_of_this_process

from .game import Game, PlayerFault
from .recovery import measure_recovery
from .search import find_way

_DRIVER = os.path.join(os.path.dirname(__file__), "driver.mjs")
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def run(job: PlayerJob, channel: Channel) -> None:
    """Search the course, and send the report with what the player's functions used."""
    os.chdir(job["folder"])
    uses: list[Any] = []
    try:
        if job["node"]:
            report = _search_in_node(job, channel, uses)
        elif any(job["roles"].values()):
            report = _search_in_python_under_watch(job, channel, uses)
        else:
            functions = {}
            for name, location in job["functions"].items():
                functions[name], _ = load_function(location)
            report = _search_in_python(job, channel, functions)
    except LoadError as error:
        report = blank_report(error.fault("the player"))
    channel.send(FairnessEvent(report=report, uses=uses))


def _search_in_python_under_watch(
    job: PlayerJob, channel: Channel, uses: list[Any]
) -> SearchReport:
    """Load the functions and search, adding to `uses` what each function uses in its role."""
    watcher = watcher_of_this_process()
    functions = {}
    with watcher.watching_misses():
        for name, location in job["functions"].items():
            role = job["roles"][name]
            assert role is not None
            account = Account(role, uses.append)
            function, _ = watcher.call(account, load_function, location)
            functions[name] = watcher.watched(account, function)
        return _search_in_python(job, channel, functions)


def _search_in_python(
    job: PlayerJob, channel: Channel, functions: Mapping[str, Callable[..., Any]]
) -> SearchReport:
    """Search with functions that are already loaded. If one goes wrong, the report has a fault."""
    game = Game(functions, job)
    # A search keeps nearly all that it makes, so collecting often only wastes time.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        with reporting_progress(lambda: FairnessEvent(calls=game.calls), channel):
            if job["recovery"] is None:
                report = find_way(game, job["max_states"])
            else:
                report = measure_recovery(game, job["max_states"], job["recovery"])
    except PlayerFault as error:
        return blank_report(error.fault)
    if not game.is_course_intact():
        return _course_was_changed()
    return report


def _search_in_node(job: PlayerJob, channel: Channel, uses: list[Any]) -> SearchReport:
    """Have Node run the whole search, and pass on its progress until its report comes."""
    node, _ = start_driver(job["node"], _DRIVER, job)
    with contextlib.closing(node):
        node.send({"search": True})
        try:
            answer = node.receive()
            while "calls" in answer:
                channel.send(answer, beat=True)
                answer = node.receive()
        except NodeEnded as ended:
            message = f"the player {ended}"
            return blank_report(GeneratorFault(status="exited", message=message, details=[]))
        uses += uses_of(node)
    if answer["ending"] != "fault" and not answer.pop("isCourseIntact"):
        return _course_was_changed()
    report: SearchReport = {**blank_report(), **answer}
    return report


def _course_was_changed() -> SearchReport:
    """Return the report of a search in which the player's code changed the list of records."""
    details = [("remedy", "Keep what changes in the state: every run of inputs shares the course.")]
    message = "the player's code changed the course"
    return blank_report(GeneratorFault(status="exception", message=message, details=details))
