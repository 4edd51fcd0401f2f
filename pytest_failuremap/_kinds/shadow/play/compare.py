"""Decides whether a shadow agrees with the canonical engine, or a hatch explains why not."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, Literal

from pytest_failuremap._kinds.shadow.sides.faults import Fault, call_user_code, copied
from pytest_failuremap._kinds.shadow.sides.functions import SideAnswer
from pytest_failuremap._kinds.shadow.states.differences import (
    StateDifference,
    StateView,
    differences,
    unknown_patterns,
)
from pytest_failuremap._kinds.shadow.states.paths import Pattern
from pytest_failuremap._kinds.shadow.states.snapshot import display
from pytest_failuremap._model.text import clip, suggestion

from .criteria import Criteria, Hatch


@dataclass(frozen=True)
class Baseline:
    """One move as the canonical engine made it, which any shadow's answer is compared with."""

    criteria: Criteria
    before: Any
    move: Any
    canonical: SideAnswer

    @cached_property
    def view(self) -> StateView:
        """The compared fields of the canonical state after the move."""
        return self.criteria.view_of(self.canonical.after)

    def arguments(self, *more: Any) -> tuple[Any, ...]:
        """Return copies of `(before, move, canonical after, *more)`, for a user's predicate."""
        # Each state is copied alone, or a change to a part that two share would show in both.
        states = [copied(state)[0] for state in (self.canonical.after, *more)]
        return (*copied(self.before, self.move), *states)


@dataclass(frozen=True)
class Agreement:
    """How a move passed."""

    status: Literal["matched", "excused", "rejected", "unchecked"]
    """`rejected` means that both sides refused it, and `unchecked` that it was not compared."""
    hatches: tuple[str, ...] = ()
    """The hatches that it needed."""
    view: StateView | None = None
    """The shadow's compared fields, before any hatch touched them. None if it gave no state."""


def compare(baseline: Baseline, shadow: SideAnswer) -> Agreement:
    """Say how a shadow's answer agrees with the baseline, or raise Fault if it does not.

    A known bug raises too. The Fault's `known_bugs` then names it.
    """
    try:
        return _agreement(baseline, shadow)
    except Fault as fault:
        if shadow.printed:
            fault.notes.append(("printed", shadow.printed))
        if fault.status == "diverged":
            _match_known_bugs(fault, baseline, shadow)
        raise


def resulting_state(returned: Any, state: Any) -> Any:
    """Return what a function returned or, if that is None, the state that it changed in place."""
    return state if returned is None else returned


def differences_outside(
    excuses: Sequence[Pattern], one: StateView, other: StateView
) -> list[StateDifference]:
    """List the differences between two views that none of these paths covers."""
    unexcused = []
    for difference in call_user_code("comparing the states", differences, one, other):
        if not any(path.covers(difference.place) for path in excuses):
            unexcused.append(difference)
    return unexcused


def _agreement(baseline: Baseline, shadow: SideAnswer) -> Agreement:
    """Say how the shadow agrees, strictly or through hatches. Raises Fault if it does not."""
    criteria = baseline.criteria
    _require_same_refusal(baseline, shadow)
    shadow_view = criteria.view_of(shadow.after)
    if not shadow.rejection:
        _refuse_unknown(criteria.fields, baseline.view, shadow_view)
    # A refused move is compared too: a side that has made half of it has changed the game.
    differing = differences_outside((), baseline.view, shadow_view)
    hatches = _excuse(baseline, shadow, differing) if differing else ()
    if shadow.rejection:
        return Agreement("rejected", hatches)
    status: Literal["excused", "matched"] = "excused" if hatches else "matched"
    return Agreement(status, hatches, shadow_view)


def _require_same_refusal(baseline: Baseline, shadow: SideAnswer) -> None:
    """Raise Fault unless both sides accepted the move, or both refused it as `rejects` allows."""
    ours, theirs = baseline.canonical.rejection, shadow.rejection
    refusal = theirs or ours
    if refusal is None:
        return
    if ours and theirs and (ours.type == theirs.type or not baseline.criteria.rejects_alike):
        return
    message = f"canonical {_what_it_did(baseline.canonical)}, but shadow {_what_it_did(shadow)}"
    about = f"rejects {ours and ours.name} {theirs and theirs.name}"
    fault = Fault("diverged", message, about=about, error=refusal.error)
    if refusal.trace:
        fault.notes.append(("raised", refusal.trace))
    for hatch in baseline.criteria.hatches:
        why = "a hatch excuses a difference between states, and never a refusal"
        fault.notes.append(("hatch", f"{hatch.name} did not apply: {why}"))
    raise fault


def _what_it_did(side: SideAnswer) -> str:
    if side.rejection:
        return f"{side.name} raised {side.rejection.name}"
    return f"{side.name} accepted the move"


def _refuse_unknown(patterns: Sequence[Pattern], *views: StateView) -> None:
    """Raise Fault for a path that names a key which none of the views has, as a typo does."""
    for pattern, names in unknown_patterns(patterns, *views):
        remedy = "Correct it. For a key that comes and goes, name its parent."
        for segment in reversed(pattern.segments):
            if segment in names:
                continue
            hint = suggestion(segment, names)
            if hint:
                remedy = hint
                break
        message = f"the field {pattern.text} exists on neither side"
        raise Fault("no-such-field", message, about=pattern.text, notes=[("remedy", remedy)])


def _excuse(
    baseline: Baseline, shadow: SideAnswer, differing: list[StateDifference]
) -> tuple[str, ...]:
    """Find the fewest hatches that account for every difference. Raises Fault if none do."""
    applying = []
    notes = []
    for hatch in baseline.criteria.hatches:
        arguments = baseline.arguments(shadow.after)
        with _blaming(hatch):
            answer = hatch.when(*arguments)
            applies = hatch.when.is_true(answer)
        if applies:
            applying.append(hatch)
            notes.append(("hatch", f"{hatch.name} applied, and this is what it left"))
        else:
            why = f"its `when`, {hatch.when.name}, returned {clip(display(answer), 80)}"
            notes.append(("hatch", f"{hatch.name} did not apply: {why}"))

    for count in range(1, len(applying) + 1):
        for hatches in combinations(applying, count):
            differing = _left_over(hatches, baseline, shadow.after)
            if not differing:
                return tuple(hatch.name for hatch in hatches)

    # `differing` is now what the last attempt left, which used all the hatches that apply.
    message = f"{shadow.name} diverged from {baseline.canonical.name} on {differing[0]}"
    wrapping_keys = 1 if baseline.criteria.has_engines else 0  # `state` or `result`
    field = differing[0].field(baseline.move, skip=wrapping_keys)
    raise Fault("diverged", message, about=field, differences=differing, notes=notes)


def _left_over(hatches: Sequence[Hatch], baseline: Baseline, after: Any) -> list[StateDifference]:
    """List the differences that remain once these hatches have reconciled and excused `after`."""
    criteria = baseline.criteria
    (state,) = copied(after)
    excuses: list[Pattern] = []
    for hatch in hatches:
        excuses += hatch.excuses
        with _blaming(hatch):
            if hatch.reconcile:
                before, move = copied(baseline.before, baseline.move)
                state = resulting_state(hatch.reconcile(before, move, state), state)
            if hatch.excuses:
                views = [
                    criteria.view_of(baseline.before, hatch.excuses),
                    criteria.view_of(baseline.canonical.after, hatch.excuses),
                    criteria.view_of(state, hatch.excuses),
                ]
                _refuse_unknown(hatch.excuses, *views)

    return differences_outside(excuses, baseline.view, criteria.view_of(state))


@contextmanager
def _blaming(hatch: Hatch) -> Iterator[None]:
    """Set `hatch` on any Fault that this block raises, so that the hatch's check fails too."""
    try:
        yield
    except Fault as fault:
        fault.hatch = hatch.name
        raise


def _match_known_bugs(divergence: Fault, baseline: Baseline, shadow: SideAnswer) -> None:
    """Ask each known bug's `when` about a divergence, and note the answers on the Fault."""
    for name, when in baseline.criteria.known_bugs.items():
        try:
            if when.holds(*baseline.arguments(shadow.after)):
                divergence.known_bugs.append(name)
        except Fault as fault:
            divergence.faulty_known_bugs[name] = fault
            divergence.notes.append(("known bug", fault.message))
