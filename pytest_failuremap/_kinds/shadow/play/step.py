"""One move: the canonical engine, the invariants, and then the shadow."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..sides.faults import Fault, copied
from ..sides.loader import Function, LoadedFunctions
from ..states.differences import View, differences
from ..states.paths import spell_place
from ..states.snapshot import MISSING
from .compare import Agreement, Baseline, compare, in_place, look


@dataclass
class Step:
    before: Any
    move: Any = MISSING
    """MISSING if the fault came before a move could be chosen."""
    choice: int = 0
    """The move's position among the legal ones, from 0."""
    baseline: Baseline | None = None
    """None if the canonical engine gave nothing to go on from."""
    agreement: Agreement | None = None
    fault: Fault | None = None
    broken: dict[str, Fault] = field(default_factory=dict)
    """The invariants that did not hold, which is apart from whether the shadow agreed."""
    shadow_did_nothing: bool = False

    @property
    def faults(self) -> list[Fault]:
        return [*filter(None, [self.fault]), *self.broken.values()]

    @property
    def ends_game(self) -> bool:
        """Games follow the canonical engine, so a divergence does not."""
        return self.fault is not None and self.fault.status != "diverged"


def take_step(subject: LoadedFunctions, state: Any, move: Any) -> Step:
    """Leaves `state` and `move` as they were, and raises nothing."""
    step = Step(state, move)
    try:
        whole = look(state, ())
        original = look(state, subject.fields) if subject.fields else whole
        baseline = step.baseline = _run_canonical(subject, state, move, whole)
        if subject.invariants and not baseline.rejection:
            step.broken = _broken_invariants(baseline)
        if subject.applies and not subject.applies.holds(*copied(move)):
            step.agreement = Agreement("unchecked")
            return step
        agreement = compare(baseline, subject.shadow)
        _refuse_shared_parts(original, look(state, subject.fields))
        step.agreement = agreement
        step.shadow_did_nothing = bool(agreement.view and agreement.view.places == original.places)
    except Fault as fault:
        step.fault = fault
    return step


def _run_canonical(subject: LoadedFunctions, before: Any, move: Any, whole: View) -> Baseline:
    engine = subject.canonical
    state, own_move = copied(before, move)
    try:
        after = engine(state, own_move)
    except Fault as fault:
        if not isinstance(fault.error, subject.rejects):
            raise
        baseline = Baseline(subject, before, move, state, fault.error)
    else:
        if after is None and not subject.mutates_input:
            remedy = "Return the new state, or set `mutates_input: true` if it works in place."
            raise Fault("no-state", f"{engine} returned None", notes=[("remedy", remedy)])
        baseline = Baseline(subject, before, move, in_place(after, state))
    if not subject.mutates_input:
        _refuse_changed_input(engine, before, state, whole)
    return baseline


def _refuse_changed_input(engine: Function, before: Any, given: Any, whole: View) -> None:
    if not (changes := differences(whole, look(given, ()))):
        return
    # A `__deepcopy__` may leave out a cache, which is no doing of the engine's.
    lost = differences(whole, look(copied(before)[0], ()))
    if changes := [change for change in changes if change not in lost]:
        old, new = changes[0].values()
        message = f"{engine} changed its input: {spell_place(changes[0].place)} was {old}, is {new}"
        remedy = "Have it work on a copy, or set `mutates_input: true`."
        raise Fault("mutated-input", message, notes=[("remedy", remedy)])


def _refuse_shared_parts(original: View, now: View) -> None:
    """Two sides that write to one object would always seem to agree."""
    for change in differences(original, now)[:1]:
        message = f"the state cannot be copied: its copies share {spell_place(change.place)}"
        remedy = "Make its `__deepcopy__` copy everything that a move can change."
        raise Fault("uncopyable", message, notes=[("remedy", remedy)])


def _broken_invariants(baseline: Baseline) -> dict[str, Fault]:
    broken = {}
    for label, invariant in baseline.subject.invariants.items():
        # Each has its own copies, so that one which tidies a state cannot blind the next.
        arguments = (*copied(baseline.before, baseline.move), *copied(baseline.after))
        try:
            _require(invariant, invariant(*arguments))
        except Fault as fault:
            broken[label] = fault
    return broken


def _require(invariant: Function, answer: Any) -> None:
    # By name, for NumPy's. A message or a generator is true as well, but is no answer.
    if type(answer).__name__ not in ("bool", "bool_"):
        raise invariant.not_a_bool(answer)
    if not answer:
        raise Fault("broken-invariant", f"{invariant} does not hold", about=invariant.name)
