"""Finds out whether a case's own `check` passes whatever it is given."""

from __future__ import annotations

from pytest_failuremap._kinds.case.formats.stages import WRONG_STAGES
from pytest_failuremap._kinds.case.repairs import Repair
from pytest_failuremap._kinds.case.run.events import StageTranscript
from pytest_failuremap._kinds.case.run.stage_runner import StageRunner


def cannot_fail(runner: StageRunner, repair: Repair | None) -> bool:
    """Whether the case's own `check` is shown to pass any value. False if that cannot be told.

    It must not have failed on known-bad code. A passing repair, or else `broken`, is then run again
    with wrong values as `actual`, and `check` must pass them all.
    """
    for name in WRONG_STAGES:
        if name in runner.stages and _shows_check_failing(runner.run(name)):
            return False
    if repair and runner.run_repair_once(repair).has_passed:
        usual = runner.run_repair_once(repair)
        return _passed_wrong_values(usual, runner.run_with_wrong_values(repair))
    broken = runner.run("broken")
    # A failure from outside `solve` may be a closing `assert not failures`, which `check` feeds.
    if broken.exit_failed or not all(fault.is_from_solve for fault in broken.faults):
        return False
    return _passed_wrong_values(broken, runner.run_with_wrong_values(repair=None))


def _shows_check_failing(run: StageTranscript) -> bool:
    """Whether `check` gave a failing verdict in a run, or raised an exception."""
    raising_functions = {fault.frames[-1].function for fault in run.faults if fault.frames}
    return "check" in raising_functions or not all(seen.passed for seen in run.checks)


def _passed_wrong_values(usual: StageTranscript, wrong: StageTranscript) -> bool:
    """Whether `check` passed every wrong value that it was given in the run `wrong`.

    `usual` is the same run without them. `wrong` must have more checks, which shows that wrong
    values were tried, and the same faults.
    """
    if len(wrong.checks) <= len(usual.checks) or wrong.exit_failed:
        return False
    usual_faults = [fault.message for fault in usual.faults]
    wrong_faults = [fault.message for fault in wrong.faults]
    return wrong_faults == usual_faults and all(seen.passed for seen in wrong.checks)
