"""Whether a shadow agrees with what the canonical engine did, or a hatch explains why not."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, Literal

from ...._model.text import suggestion
from ..sides.faults import Fault, call, copied
from ..sides.loader import Function, Hatch, LoadedFunctions
from ..states.differences import Difference, View, differences, unknown, view
from ..states.paths import Pattern


@dataclass(frozen=True)
class Baseline:
    """One move as the canonical engine made it."""

    subject: LoadedFunctions
    before: Any
    move: Any
    after: Any
    rejection: BaseException | None = None

    @cached_property
    def view(self) -> View:
        return look(self.after, self.subject.fields)


@dataclass(frozen=True)
class Agreement:
    status: Literal["matched", "excused", "rejected", "unchecked"]
    hatches: tuple[str, ...] = ()
    view: View | None = None
    """The shadow's own result, before any hatch touched it."""


def look(state: Any, patterns: Sequence[Pattern]) -> View:
    seen: View = call("reading the state", view, state, patterns)
    return seen


def compare(baseline: Baseline, shadow: Function) -> Agreement:
    """Raises Fault unless they agree."""
    # The engine's result is read first, in case the shadow writes to something that it holds.
    subject, expected = baseline.subject, baseline.view
    state, move = copied(baseline.before, baseline.move)
    try:
        result = in_place(shadow(state, move), state)
    except Fault as fault:
        if not isinstance(fault.error, subject.rejects):
            raise
        if type(fault.error) is not type(baseline.rejection):
            raise _one_sided(baseline, shadow, fault.error) from None
        # A side that refuses a move after making half of it has changed the game.
        found = _differ(expected, look(state, subject.fields))
        return Agreement("rejected", _excuse(baseline, shadow, state, found) if found else ())
    if baseline.rejection:
        raise _one_sided(baseline, shadow, None)
    if isinstance(result, bool) and not isinstance(baseline.after, bool):
        remedy = "Return the new state, or None if it works in place."
        raise Fault("no-state", f"{shadow} returned {result}", notes=[("remedy", remedy)])
    seen = look(result, subject.fields)
    _refuse_unknown(subject.fields, expected, seen)
    found = _differ(expected, seen)
    if not found:
        return Agreement("matched", view=seen)
    return Agreement("excused", _excuse(baseline, shadow, result, found), seen)


def in_place(returned: Any, state: Any) -> Any:
    return state if returned is None else returned


def _differ(canonical: View, shadow: View) -> list[Difference]:
    found: list[Difference] = call("comparing the states", differences, canonical, shadow)
    return found


def _one_sided(baseline: Baseline, shadow: Function, error: BaseException | None) -> Fault:
    def deed(side: Function, raised: BaseException | None) -> str:
        return f"{side} " + (f"raised {type(raised).__name__}" if raised else "accepted the move")

    message = f"{deed(baseline.subject.canonical, baseline.rejection)}, but {deed(shadow, error)}"
    return Fault("diverged", message, about="rejects", error=error or baseline.rejection)


def _refuse_unknown(patterns: Sequence[Pattern], *views: View) -> None:
    for pattern, names in unknown(patterns, *views):
        hints = (suggestion(part, names) for part in pattern.segments if part not in names)
        remedy = next(
            filter(None, hints), "Correct it. For a key that comes and goes, name its parent."
        )
        message = f"the field {pattern.text} exists on neither side"
        raise Fault("no-such-field", message, about=pattern.text, notes=[("remedy", remedy)])


def _excuse(
    baseline: Baseline, shadow: Function, result: Any, found: list[Difference]
) -> tuple[str, ...]:
    """The fewest hatches that account for every difference. Raises Fault if none do."""
    subject = baseline.subject
    open_hatches = [hatch for hatch in subject.hatches if _applies(hatch, baseline, result)]
    for count in range(1, len(open_hatches) + 1):
        for hatches in combinations(open_hatches, count):
            if not (found := _left_over(hatches, baseline, result)):
                return tuple(hatch.name for hatch in hatches)
    notes = [
        ("hatch", f"{hatch.name} applied, and this is what it left")
        if hatch in open_hatches
        else ("hatch", f"{hatch.name} did not apply")
        for hatch in subject.hatches
    ]
    message = f"{shadow.name} diverged from {subject.canonical.name} on {found[0]}"
    raise Fault("diverged", message, about=found[0].field, differences=found, notes=notes)


def _applies(hatch: Hatch, baseline: Baseline, result: Any) -> bool:
    # The two results are copied apart: they may share parts that a hatch would then change twice.
    arguments = (*copied(baseline.before, baseline.move), *copied(baseline.after), *copied(result))
    with _blaming(hatch):
        return hatch.when.holds(*arguments)


def _left_over(hatches: Sequence[Hatch], baseline: Baseline, result: Any) -> list[Difference]:
    (state,) = copied(result)
    for hatch in hatches:
        with _blaming(hatch):
            if hatch.reconcile:
                before, move = copied(baseline.before, baseline.move)
                state = in_place(hatch.reconcile(before, move, state), state)
            if hatch.excuses:
                sides = (baseline.before, baseline.after, state)
                _refuse_unknown(hatch.excuses, *(look(side, hatch.excuses) for side in sides))
    excuses = [pattern for hatch in hatches for pattern in hatch.excuses]
    found = _differ(baseline.view, look(state, baseline.subject.fields))
    return [one for one in found if not any(pattern.covers(one.place) for pattern in excuses)]


@contextmanager
def _blaming(hatch: Hatch) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        fault.hatch = hatch.name
        raise
