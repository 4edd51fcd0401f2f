"""Finds out whether a case's own `check` passes whatever it is given."""

from __future__ import annotations

from pytest_failuremap._kinds.case.formats.stages import WRONG_STAGES
from pytest_failuremap._kinds.case.repairs import Repair
from pytest_failuremap._kinds.case.run.events import StageTranscript
from pytest_failuremap._kinds.case.run.stage_runner import StageRunner


def cannot_fail(runner: StageRunner, repair: Repair | None) -> bool:
    """Whether `check` was never seen failing, and giving it wrong values changes nothing."""
    if any(_shows_check_failing(runner.run(n)) for n in WRONG_STAGES if n in runner.stages):
        return False
    if repair and runner.run_repair_once(repair).has_passed:
        return _is_unmoved(runner.run_repair_once(repair), runner.run_with_wrong_values(repair))
    broken = runner.run("broken")
    # Any other failure may be that of a closing `assert not failures`, which `check` feeds.
    if broken.exit_failed or not all(fault.is_from_solve for fault in broken.faults):
        return False
    return _is_unmoved(broken, runner.run_with_wrong_values(None))


def _shows_check_failing(run: StageTranscript) -> bool:
    raisers = {fault.frames[-1].function for fault in run.faults if fault.frames}
    return "check" in raisers or not all(seen.passed for seen in run.checks)


def _is_unmoved(usual: StageTranscript, wrong: StageTranscript) -> bool:
    """Whether `check` got wrong values, and nothing failed for it."""
    if len(wrong.checks) <= len(usual.checks) or wrong.exit_failed:
        return False
    same_faults = [f.message for f in wrong.faults] == [f.message for f in usual.faults]
    return same_faults and all(seen.passed for seen in wrong.checks)
