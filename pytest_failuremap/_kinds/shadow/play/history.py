"""What is kept of one scenario or game, for all the checks that need it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..sides.faults import Fault
from ..sides.loader import Function
from ..spec import NO_OP
from ..states.paths import Pattern
from .compare import compare
from .step import Step

DO_NOTHING = Function(NO_OP, "shadow", lambda state, move: None)


@dataclass(frozen=True)
class Occurrence:
    """A step worth telling of, and how to get there again."""

    source: str | int
    """A scenario's name, or a game's number."""
    choices: tuple[int, ...]
    step: Step
    fault: Fault | None = None


@dataclass
class Run:
    """Counts, and the first sighting of each thing. States are not kept, as games may be long."""

    source: str | int
    counts: Counter[str] = field(default_factory=Counter)
    hatch_uses: Counter[str] = field(default_factory=Counter)
    canonical_moves: int = 0
    fields_found: set[Pattern] = field(default_factory=set)
    failure: Occurrence | None = None
    broken: dict[str, Occurrence] = field(default_factory=dict)
    faulty_hatches: dict[str, Occurrence] = field(default_factory=dict)
    caught: dict[str, Occurrence] = field(default_factory=dict)
    crashed: dict[str, Occurrence] = field(default_factory=dict)
    """Known-bad shadows that failed in some way which says nothing of the comparison."""
    hatches_that_see_no_op: set[str] = field(default_factory=set)
    hatches_that_hide_no_op: dict[str, Occurrence] = field(default_factory=dict)
    hatches_with_idle_shadow: dict[str, Occurrence] = field(default_factory=dict)

    @property
    def compared(self) -> int:
        return self.counts["matched"] + self.counts["excused"]

    @property
    def first_fault(self) -> Occurrence | None:
        sightings = [*filter(None, [self.failure]), *self.broken.values()]
        return min(sightings, key=lambda sighting: len(sighting.choices), default=None)

    def failure_like(self, fault: Fault) -> Occurrence | None:
        own = self.failure and self.failure.fault
        return self.failure if own and own.signature == fault.signature else None


@dataclass
class Recorder:
    run: Run
    step: Step
    choices: list[int]

    def record(self, at_large: Mapping[str, Function]) -> None:
        run, step = self.run, self.step
        run.canonical_moves += bool(step.baseline and not step.baseline.rejection)
        for label, fault in step.broken.items():
            self._note(run.broken, label, fault)
        if step.fault:
            run.failure = run.failure or self._sighting(step.fault)
            if step.fault.status == "diverged":
                run.counts["diverged"] += 1
            if step.fault.hatch is not None:
                self._note(run.faulty_hatches, step.fault.hatch, step.fault)
        if not step.agreement:
            return
        run.counts[step.agreement.status] += 1
        run.hatch_uses.update(step.agreement.hatches)
        if step.baseline and step.agreement.view:
            run.fields_found |= step.baseline.view.found | step.agreement.view.found
        # Only where the real shadow agrees is a disagreement the known-bad one's own doing.
        for label, shadow in at_large.items() if step.agreement.status != "unchecked" else ():
            is_moot = label == NO_OP and step.agreement.status == "rejected"
            if label not in run.caught and not is_moot and (found := self._try(shadow)):
                self._note(run.caught if self._is_catch(found) else run.crashed, label, found)
        for hatch in step.agreement.hatches:
            if step.shadow_did_nothing:
                self._note(run.hatches_with_idle_shadow, hatch)
            elif self._try(DO_NOTHING):
                run.hatches_that_see_no_op.add(hatch)
            else:
                self._note(run.hatches_that_hide_no_op, hatch)

    def _try(self, shadow: Function) -> Fault | None:
        assert self.step.baseline is not None
        try:
            compare(self.step.baseline, shadow)
        except Fault as fault:
            return fault
        return None

    def _is_catch(self, fault: Fault) -> bool:
        """A hatch that works for the real shadow and chokes on this one has told them apart."""
        hatches = self.step.agreement.hatches if self.step.agreement else ()
        return fault.status == "diverged" or fault.hatch in hatches

    def _sighting(self, fault: Fault | None) -> Occurrence:
        return Occurrence(self.run.source, tuple(self.choices), self.step, fault)

    def _note(self, firsts: dict[str, Occurrence], key: str, fault: Fault | None = None) -> None:
        if key not in firsts:
            firsts[key] = self._sighting(fault)
