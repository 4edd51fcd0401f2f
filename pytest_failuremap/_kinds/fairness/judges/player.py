"""`reachable` and `recovery`: whether a player can get through a run's records."""

from __future__ import annotations

import itertools
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pytest_failuremap._kinds.fairness.engine.blocks.block import Record
from pytest_failuremap._kinds.fairness.engine.blocks.moves import FLAGS
from pytest_failuremap._kinds.fairness.engine.js_numbers import brief, told_apart
from pytest_failuremap._kinds.fairness.engine.lead_up import (
    ROWS_BEFORE,
    LeadUpRow,
    aligned,
    table_of,
)
from pytest_failuremap._kinds.fairness.engine.observation import Measurement
from pytest_failuremap._kinds.fairness.engine.search_report import Moment, Recovery, SearchReport
from pytest_failuremap._kinds.fairness.plots.player import recovery_plot, way_plots
from pytest_failuremap._kinds.fairness.runs import FairnessRuns
from pytest_failuremap._kinds.fairness.spec.sweep import Setup
from pytest_failuremap._model.result import Result
from pytest_failuremap._model.text import clip, plural

from .messages import fault_result

_WIDTH = 300
_DERIVED_COLUMNS = ("previous_previous_y", *FLAGS)


def judge_player(runs: FairnessRuns, setup: Setup, check: str) -> Result:
    """Make the check `reachable` or `recovery` on the course of a setup's seeded run."""
    return judge_course(runs, setup, runs.seeded_run(setup), check, setup.group)


def judge_course(
    runs: FairnessRuns, setup: Setup, measured: Measurement, check: str, whose: str
) -> Result:
    """Have the player try a run's course. `whose` names the run in the titles of plots.

    The status is `violation` only if the search has shown that the course is unfair.
    """
    assert runs.spec.player is not None
    if measured["fault"]:
        return fault_result(measured["fault"])
    limits = runs.spec.player.limits[setup.group]
    course = measured["course"]
    if limits.obstacles and len(course) < limits.obstacles:
        length = plural(len(course), "transition")
        message = f"the trace has {length}, and the player must clear {limits.obstacles:,}"
        remedy = "Record a longer one, or lower `obstacles`."
        return Result("failed", message, [("remedy", remedy)], status="ended-early")
    report = runs.play(setup, measured, check)
    if report["fault"]:
        return fault_result(report["fault"])
    if report["ending"] == "out-of-states":
        result = _could_not_tell(report, course)
    # A search for `reachable` sets `ticks`, and one for `recovery` does not.
    elif report["ending"] == "done" and not (report["ticks"] or _has_played(report)):
        message = "never applied, so it has shown nothing: the player starts past the whole course"
        result = Result("failed", message, [("remedy", "Mend `cleared`.")], status="never-applied")
    elif check == "reachable":
        result = _reachable(report, course)
    else:
        assert limits.recovery is not None
        result = _recovery(report, course, limits.recovery)
    if result.status == "violation" and "obstacles" not in runs.spec.document.data["player"]:
        remedy = "Mend the course, or set `obstacles` if no game gets this far."
        result = replace(result, details=[*result.details, ("remedy", remedy)])
    figures = {"obstacles": len(course), "cleared": report["cleared"], "states": report["states"]}
    result = replace(result, measurements={**figures, **result.measurements})
    if result.outcome == "passed" and setup.point:
        return result  # a sweep may have hundreds of points, so only those that fail are drawn
    if check == "reachable":
        return replace(result, exhibits=way_plots(report, course, whose))
    return replace(result, exhibits=recovery_plot(report, limits.recovery or 0.0, whose))


def _has_played(report: SearchReport) -> bool:
    """Tell whether a search for `recovery` visited any state that was not yet past the course."""
    return bool(report["recovery"]) and report["states"] > 0


def _reachable(report: SearchReport, course: Sequence[Record]) -> Result:
    """Word the result of a finished search for a way through."""
    if report["ending"] == "done":
        message = f"cleared {plural(len(course), 'obstacle')} in {plural(report['ticks'], 'tick')}"
        details = [("inputs", _inputs(report["way"]))]
        return Result("passed", message, details, measurements={"ticks": report["ticks"]})
    last = report["way"][-1]
    details = [
        ("course", _records_up_to(course, report["cleared"])),
        ("searched", f"all {plural(report['states'], 'state')} that the player can reach"),
        ("furthest", f"tick {last['tick']:,}, in the state {_text(last['state'])}"),
    ]
    message = f"no run of inputs clears obstacle {report['cleared'] + 1} of {len(course):,}"
    return Result("failed", message, details, status="violation")


def _recovery(report: SearchReport, course: Sequence[Record], least: float) -> Result:
    """Word the result of a finished search for `recovery`, by its worst obstacle."""
    recoveries = report["recovery"]
    shares = [_able_share(recovery) for recovery in recoveries]
    index = shares.index(min(shares))
    worst = recoveries[index]
    share, limit = told_apart(_able_share(worst), least)
    figures = {"lowest_share": _able_share(worst), "at_obstacle": index + 1}
    able = f"{worst['able']:,} of {plural(worst['states'], 'state')} can clear obstacle {index + 1}"
    if report["ending"] == "done":
        message = f"the lowest share is {brief(_able_share(worst))}: {able}"
        return Result("passed", message, measurements=figures)
    details = [
        ("course", _records_up_to(course, index)),
        ("cannot", "\n".join(_text(state) for state in worst["doomed"])),
    ]
    message = f"{able}: a share of {share}, where at least {limit} must"
    return Result("failed", message, details, status="violation", measurements=figures)


def _could_not_tell(report: SearchReport, course: Sequence[Record]) -> Result:
    """Word the failure of a search that ran out of states."""
    message = (
        f"could not tell: the search used up `max_states` ({report['states']:,}) "
        f"and got no further than obstacle {report['cleared'] + 1} of {len(course):,}"
    )
    remedy = (
        "Raise `max_states`, or set `obstacles` to play less of the run. "
        "Or make fewer states, by rounding them or with a longer `hold`."
    )
    details = [("course", _records_up_to(course, report["cleared"])), ("remedy", remedy)]
    return Result("failed", message, details, status="could-not-tell")


def _able_share(recovery: Recovery) -> float:
    return recovery["able"] / recovery["states"]


def _records_up_to(course: Sequence[Record], index: int) -> str:
    """Lay out the record at this index, and the few before it, as a table."""
    rows = []
    for shown in range(max(0, index - ROWS_BEFORE), index + 1):
        record = {name: v for name, v in course[shown].items() if name not in _DERIVED_COLUMNS}
        rows.append(LeadUpRow(shown + 1, record))
    return aligned(table_of(rows))


def _inputs(way: Sequence[Moment]) -> str:
    """List the first inputs, each with the ticks that it was given for: `none x12, flap x3`."""
    inputs = [moment["input"] for moment in way[1:]]  # no input led to the start
    stretches = []
    for given, repeats in itertools.groupby(inputs):
        stretches.append(f"{_text(given)} x{len(list(repeats))}")
    return clip(", ".join(stretches), _WIDTH)


def _text(value: Any) -> str:
    """Spell a state or an input briefly: text as it is, and anything else as JSON."""
    if isinstance(value, str):
        return clip(value, _WIDTH)
    return clip(json.dumps(value, ensure_ascii=False), _WIDTH)
