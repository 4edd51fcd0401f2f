"""Turns steps into a Run: counts them, and tries `must_cover` and wrong shadows on them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from pytest_failuremap._kinds.shadow.sides.faults import Fault, copied
from pytest_failuremap._kinds.shadow.sides.functions import Function, SideAnswer
from pytest_failuremap._kinds.shadow.spec import NO_OP
from pytest_failuremap._kinds.shadow.states.snapshot import MISSING

from .compare import Baseline, compare
from .history import Run
from .step import Step

KnownBad = Callable[[Baseline], object]
"""Makes a baseline's move with a wrong shadow, and raises Fault if they disagree."""


class Recorder:
    """Writes the steps of one scenario, game or trace into `run`."""

    def __init__(
        self, run: Run, must_cover: Mapping[str, Function], known_bad: Mapping[str, KnownBad]
    ) -> None:
        self._run = run
        self._must_cover = must_cover
        self._known_bad = known_bad

    def record(self, step: Step) -> None:
        run = self._run
        if step.baseline and not step.baseline.canonical.rejection:
            run.canonical_moves += 1
        for label, fault in step.broken.items():
            run.note(run.broken, label, step, fault)
        if step.fault:
            self._record_fault(step, step.fault)
        if step.agreement is None:
            return
        self._count(step, step.agreement.status)
        if step.agreement.status == "unchecked":
            return
        assert step.baseline is not None
        for hatch in step.agreement.hatches:
            run.hatch_uses[hatch] += 1
        if step.agreement.view:
            run.fields_found |= step.baseline.view.found | step.agreement.view.found
        self._try_covers(step, step.baseline)
        # Only where the real shadow agrees is a disagreement a wrong one's own doing.
        self._try_known_bad(step, step.baseline)
        if step.agreement.status != "rejected":
            self._try_no_op(step, step.baseline)
        self._try_hatches_on_no_op(step, step.baseline)

    def _count(self, step: Step, word: str) -> None:
        self._run.counts[word] += 1
        if step.kind:
            self._run.counts_by_kind[step.kind, word] += 1

    def _record_fault(self, step: Step, fault: Fault) -> None:
        run = self._run
        if step.ends_game:
            run.dead_ends.add(step.trail.choices())
        for name, its_fault in fault.faulty_known_bugs.items():
            run.note(run.faulty_known_bugs, name, step, its_fault)
        for name in fault.known_bugs:
            run.known_bug_uses[name] += 1
            run.note(run.known_bugs, name, step, fault)
        if fault.known_bugs:
            self._count(step, "known bugs")
            return
        run.note(run.faults, fault.signature, step, fault)
        if fault.status == "diverged":
            self._count(step, "diverged")
        if fault.hatch is not None:
            run.note(run.faulty_hatches, fault.hatch, step, fault)

    def _try_covers(self, step: Step, baseline: Baseline) -> None:
        run = self._run
        for name, predicate in self._must_cover.items():
            if name in run.faulty_covers:
                continue
            try:
                if predicate.holds(*baseline.arguments()):
                    run.covered[name] += 1
            except Fault as fault:
                run.note(run.faulty_covers, name, step, fault)

    def _try_known_bad(self, step: Step, baseline: Baseline) -> None:
        for label, known_bad in self._known_bad.items():
            if label in self._run.caught:
                continue
            try:
                known_bad(baseline)
            except Fault as fault:
                record_known_bad(self._run, label, step, fault)

    def _try_no_op(self, step: Step, baseline: Baseline) -> None:
        """See whether a shadow that does nothing is caught, or passes for a known bug."""
        run = self._run
        if NO_OP in run.caught and not baseline.criteria.known_bugs:
            return
        assert step.idle is not None
        if fault := _fault_of_idle(baseline, step.idle.after):
            record_known_bad(run, NO_OP, step, fault)
            for name in fault.known_bugs:
                run.note(run.known_bugs_that_hide_no_op, name, step)

    def _try_hatches_on_no_op(self, step: Step, baseline: Baseline) -> None:
        """See whether the hatches that excused this move would excuse doing nothing too."""
        run, idle = self._run, step.idle
        assert step.agreement is not None
        assert idle is not None
        if idle.for_hatches is MISSING:
            return
        for hatch in step.agreement.hatches:
            if idle.is_like_real:
                run.note(run.hatches_with_idle_shadow, hatch, step)
            elif _fault_of_idle(baseline, idle.for_hatches):
                run.hatches_that_see_no_op.add(hatch)
            else:
                run.note(run.hatches_that_hide_no_op, hatch, step)


def record_known_bad(run: Run, label: str, step: Step, fault: Fault) -> None:
    """Note how a wrong shadow failed on a move where the real one agreed."""
    # A hatch that works for the real shadow and raises for this one has told them apart.
    working_hatches = step.agreement.hatches if step.agreement else ()
    if fault.known_bugs:
        run.note(run.mistaken, label, step, fault)
    elif fault.status == "diverged" or fault.hatch in working_hatches:
        run.note(run.caught, label, step, fault)
    else:
        run.note(run.crashed, label, step, fault)


def _fault_of_idle(baseline: Baseline, after: Any) -> Fault | None:
    try:
        compare(baseline, SideAnswer(NO_OP, *copied(after)))
    except Fault as fault:
        return fault
    return None
