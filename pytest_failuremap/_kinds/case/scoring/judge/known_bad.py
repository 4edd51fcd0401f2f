"""Sets up the runs of a case's known-bad stages, and decides how long they may take.

A case's bug gets the whole time limit. A benchmark task's gets less, as several such bugs loop for
ever. A run with less than the whole limit is called *hurried*.
"""

from __future__ import annotations

from pytest_failuremap._kinds.case.run.deadlines import FULL_TIME, DeadlinePolicy, short_after_hang
from pytest_failuremap._kinds.case.run.stage_runner import StageRunner
from pytest_failuremap._kinds.case.scoring.child.payloads import Submission
from pytest_failuremap._kinds.case.scoring.task import CheckGroup, ScoringTask
from pytest_failuremap._model.errors import HarnessError
from pytest_failuremap._project.context import Context

from .client import ChecksClient, RunMode

# For each check, a task's bug gets this many times what the known repair took over all of them.
_BUG_TIME_FACTOR = 10
_LEAST_BUG_SECONDS = 0.1
_SHARE_AFTER_HANG = 0.2
"""Once the bug has hung, its later checks get this share of that time."""


def unhurried_stages(task: ScoringTask, group: CheckGroup, context: Context) -> StageRunner:
    """Make a runner that gives the bug the whole time limit, at least until it has hung once."""
    return _stage_runner(task, group, context, context.settings.timeout)


def hurried_stages(
    task: ScoringTask, group: CheckGroup, context: Context, client: ChecksClient
) -> StageRunner:
    """Make a runner that gives a benchmark task's bug only a short time for each check.

    The bug is run here with `_LEAST_BUG_SECONDS`. Only if it times out is the known repair timed,
    through `client`, and the limit raised to `_BUG_TIME_FACTOR` times that. An ordinary case, or a
    task with no known repair, gets `unhurried_stages`.
    """
    if not task.is_task or task.known is None:
        return unhurried_stages(task, group, context)
    stages = _stage_runner(task, group, context, _LEAST_BUG_SECONDS)
    if not any(fault.status == "timeout" for fault in stages.run("broken").faults):
        return stages
    known = Submission(code=task.known.as_sample, role="known")
    try:
        seconds = client.run(known, RunMode()).notes.get("seconds")
    except HarnessError:  # if the script is at fault, running the bug will say how
        seconds = None
    if seconds is None:
        return unhurried_stages(task, group, context)
    budget = _BUG_TIME_FACTOR * seconds
    if budget <= _LEAST_BUG_SECONDS:
        return stages
    return _stage_runner(task, group, context, budget)


def _stage_runner(
    task: ScoringTask, group: CheckGroup, context: Context, seconds: float
) -> StageRunner:
    """Make a runner for a group's stages. Only a benchmark task's bug is held to `seconds`."""
    limit = context.settings.timeout
    if not task.is_task:
        deadline = FULL_TIME
    elif seconds >= limit:
        deadline = short_after_hang(limit)
    else:
        deadline = DeadlinePolicy(at_first=seconds, after_hang=seconds * _SHARE_AFTER_HANG)
    stages = {"broken": group.broken} if group.prefix else task.stages
    return StageRunner(stages, task.entry, context, deadline=deadline, adapts_n=not task.is_task)
