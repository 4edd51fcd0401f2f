"""Turns steps into a PlayRecord: counts them, and tries `must_cover` and wrong shadows on them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from pytest_failuremap._kinds.shadow.sides.faults import Fault, copied
from pytest_failuremap._kinds.shadow.sides.functions import SideAnswer, UserFunction
from pytest_failuremap._kinds.shadow.spec import NO_OP
from pytest_failuremap._kinds.shadow.states.snapshot import MISSING

from .compare import Baseline, compare
from .record import PlayRecord
from .step import Step

KnownBad = Callable[[Baseline], object]
"""Makes a baseline's move with a wrong shadow, and raises Fault if they disagree."""


class Recorder:
    """Writes the steps of one scenario, game or trace into `record`."""

    def __init__(
        self,
        record: PlayRecord,
        must_cover: Mapping[str, UserFunction],
        known_bad: Mapping[str, KnownBad],
    ) -> None:
        self._record = record
        self._must_cover = must_cover
        self._known_bad = known_bad

    def add(self, step: Step) -> None:
        """Record a step. If the sides agreed, try `must_cover` and the wrong shadows on it."""
        record = self._record
        if step.baseline and not step.baseline.canonical.rejection:
            record.accepted_moves += 1
        for label, fault in step.broken.items():
            record.note(record.broken, label, step, fault)
        if step.fault:
            self._record_fault(step, step.fault)
        if step.agreement is None:
            return
        self._count(step, step.agreement.status)
        if step.agreement.status == "unchecked":
            return
        assert step.baseline is not None
        for hatch in step.agreement.hatches:
            record.hatch_uses[hatch] += 1
        if step.agreement.view:
            record.fields_found |= step.baseline.view.found | step.agreement.view.found
        self._try_covers(step, step.baseline)
        # Only where the real shadow agrees is a disagreement a wrong one's own doing.
        self._try_known_bad(step, step.baseline)
        if step.agreement.status != "rejected":
            self._try_no_op(step, step.baseline)
        self._try_hatches_on_no_op(step, step.baseline)

    def _count(self, step: Step, status: str) -> None:
        self._record.counts[status] += 1
        if step.kind:
            self._record.counts_by_kind[step.kind, status] += 1

    def _record_fault(self, step: Step, fault: Fault) -> None:
        """Record a step's fault: as the known bugs that it fits, or else as a failure."""
        record = self._record
        if step.ends_game:
            record.dead_ends.add(step.trail.choices())
        for name, its_fault in fault.faulty_known_bugs.items():
            record.note(record.faulty_known_bugs, name, step, its_fault)
        for name in fault.known_bugs:
            record.known_bug_uses[name] += 1
            record.note(record.known_bugs, name, step, fault)
        if fault.known_bugs:
            self._count(step, "known bugs")
            return
        record.note(record.faults, fault.signature, step, fault)
        if fault.status == "diverged":
            self._count(step, "diverged")
        if fault.hatch is not None:
            record.note(record.faulty_hatches, fault.hatch, step, fault)

    def _try_covers(self, step: Step, baseline: Baseline) -> None:
        """Count the move for each `must_cover` entry that is true of it."""
        record = self._record
        for name, predicate in self._must_cover.items():
            if name in record.faulty_covers:
                continue
            try:
                if predicate.holds(*baseline.arguments()):
                    record.covered[name] += 1
            except Fault as fault:
                record.note(record.faulty_covers, name, step, fault)

    def _try_known_bad(self, step: Step, baseline: Baseline) -> None:
        """Have each known-bad function that is not caught yet make the move."""
        for label, known_bad in self._known_bad.items():
            if label in self._record.caught:
                continue
            try:
                known_bad(baseline)
            except Fault as fault:
                record_known_bad(self._record, label, step, fault)

    def _try_no_op(self, step: Step, baseline: Baseline) -> None:
        """See whether a shadow that does nothing is caught, or passes for a known bug."""
        record = self._record
        if NO_OP in record.caught and not baseline.criteria.known_bugs:
            return
        assert step.idle is not None
        fault = _fault_of_idle(baseline, step.idle.after)
        if fault:
            record_known_bad(record, NO_OP, step, fault)
            for name in fault.known_bugs:
                record.note(record.known_bugs_that_hide_no_op, name, step)

    def _try_hatches_on_no_op(self, step: Step, baseline: Baseline) -> None:
        """See whether the hatches that excused this move would excuse doing nothing too."""
        record = self._record
        idle = step.idle
        assert step.agreement is not None
        assert idle is not None
        if idle.for_hatches is MISSING:
            return
        for hatch in step.agreement.hatches:
            if idle.is_like_real:
                record.note(record.hatches_with_idle_shadow, hatch, step)
            elif _fault_of_idle(baseline, idle.for_hatches):
                record.hatches_that_see_no_op.add(hatch)
            else:
                record.note(record.hatches_that_hide_no_op, hatch, step)


def record_known_bad(record: PlayRecord, label: str, step: Step, fault: Fault) -> None:
    """Note a wrong shadow's fault as a catch, a crash, or a fit with a known bug.

    The step must be a move on which the real shadow agreed.
    """
    # A hatch that works for the real shadow and raises for this one has told them apart.
    working_hatches = step.agreement.hatches if step.agreement else ()
    if fault.known_bugs:
        record.note(record.taken_for_known_bug, label, step, fault)
    elif fault.status == "diverged" or fault.hatch in working_hatches:
        record.note(record.caught, label, step, fault)
    else:
        record.note(record.crashed, label, step, fault)


def _fault_of_idle(baseline: Baseline, after: Any) -> Fault | None:
    """Compare an idle shadow's state with the baseline, and return the fault. None if it passes."""
    try:
        compare(baseline, SideAnswer(NO_OP, *copied(after)))
    except Fault as fault:
        return fault
    return None
