"""The child's job for a player: one search of one course."""

import contextlib
import gc
import os
from collections.abc import Mapping
from typing import Any

from ....._isolation.child.channel import Channel
from ....._node.process import NodeEnded
from ..node_driver import start_driver
from ..observation import GeneratorFault, LoadError
from ..progress import reporting_progress
from ..python_code import load_function
from .game import Game, PlayerFault
from .recovery import measure_recovery
from .report import SearchReport, blank_report
from .search import find_way

_DRIVER = os.path.join(os.path.dirname(__file__), "driver.mjs")
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def run(job: Mapping[str, Any], channel: Channel) -> None:
    os.chdir(job["folder"])
    try:
        report = _in_node(job, channel) if job["node"] else _in_python(job, channel)
    except LoadError as error:
        report = blank_report(error.fault("the player"))
    channel.send({"seen": report})


def _in_python(job: Mapping[str, Any], channel: Channel) -> SearchReport:
    functions = {role: load_function(**code)[0] for role, code in job["functions"].items()}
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


def _in_node(job: Mapping[str, Any], channel: Channel) -> SearchReport:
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
    if answer["ending"] != "fault" and not answer.pop("isCourseIntact"):
        return _course_was_changed()
    report: SearchReport = {**blank_report(), **answer}
    return report


def _course_was_changed() -> SearchReport:
    details = [("remedy", "Keep what changes in the state: every run of inputs shares the course.")]
    message = "the player's code changed the course"
    return blank_report(GeneratorFault(status="exception", message=message, details=details))
