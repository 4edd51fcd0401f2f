"""Plays two functions from state to state. Each move of each starts from the canonical state."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from pytest_failuremap._kinds.shadow.sides.faults import Fault, copied
from pytest_failuremap._kinds.shadow.sides.functions import Rejection, SideAnswer, UserFunction
from pytest_failuremap._kinds.shadow.sides.loader import CodeLoader
from pytest_failuremap._kinds.shadow.spec import ShadowSpec
from pytest_failuremap._kinds.shadow.states.differences import StateView, differences
from pytest_failuremap._kinds.shadow.states.paths import spell_place

from .compare import Agreement, Baseline, compare, resulting_state
from .criteria import Criteria, load_criteria
from .step import IdleShadow, Step


@dataclass(frozen=True)
class FunctionSides:
    """The canonical function and its shadow. They keep no state, so any move can be tried alone."""

    criteria: Criteria
    canonical: UserFunction
    shadow: UserFunction
    applies: UserFunction | None
    canonical_rejects: tuple[type[BaseException], ...]
    shadow_rejects: tuple[type[BaseException], ...]
    mutates_input: bool

    def play(self, state: Any, move: Any) -> Step:
        """Make a move on both sides and judge it. Changes neither argument, and raises nothing."""
        step = Step(state, move)
        try:
            self._play(step)
        except Fault as fault:
            # Games follow the canonical engine, so they can go on to show other divergences.
            step.fail(fault, ends_game=fault.status != "diverged")
        return step

    def judge(self, baseline: Baseline, shadow: UserFunction) -> Agreement:
        """Have a shadow make the baseline's move. Raises Fault unless it agrees."""
        # Snapshot the canonical state now, in case the shadow writes to an object that it holds.
        _ = baseline.view
        state, move = copied(baseline.before, baseline.move)
        try:
            after = resulting_state(shadow(state, move), state)
        except Fault as fault:
            if not isinstance(fault.error, self.shadow_rejects):
                raise
            return compare(baseline, SideAnswer(shadow.name, state, Rejection.of(fault.error)))
        # True or False in place of a state is reported as such, and not as a divergence.
        expects_bool = isinstance(baseline.canonical.after, bool)
        if isinstance(after, bool) and not expects_bool and not baseline.canonical.rejection:
            remedy = "Return the new state, or None if it works in place."
            raise Fault("no-state", f"{shadow} returned {after}", notes=[("remedy", remedy)])
        return compare(baseline, SideAnswer(shadow.name, after))

    def _play(self, step: Step) -> None:
        """Make a step's move on both sides, and fill the step in. Raises Fault if that fails."""
        criteria = self.criteria
        state = step.before
        move = step.move
        step.kind = criteria.kind(move)
        # Snapshots from before the move, of all the state and of its compared fields.
        whole = criteria.view_of(state, patterns=())
        original = criteria.view_of(state) if criteria.fields else whole
        baseline = Baseline(criteria, state, move, self._run_canonical(state, move, whole))
        step.take_baseline(baseline)
        if self.applies and not self.applies.holds(*copied(move)):
            step.agreement = Agreement("unchecked")
            return
        agreement = self.judge(baseline, self.shadow)
        _refuse_shared_parts(original, criteria.view_of(state))
        step.agreement = agreement
        did_nothing = agreement.view is not None and agreement.view.places == original.places
        step.idle = IdleShadow(after=state, for_hatches=state, is_like_real=did_nothing)

    def _run_canonical(self, before: Any, move: Any, whole: StateView) -> SideAnswer:
        """Have the canonical function make a move on a copy of `before`.

        `whole` is a snapshot of all of `before`, which shows whether the function changed its copy.
        """
        engine = self.canonical
        state, own_move = copied(before, move)
        try:
            after = engine(state, own_move)
        except Fault as fault:
            if not isinstance(fault.error, self.canonical_rejects):
                raise
            answer = SideAnswer(engine.name, state, Rejection.of(fault.error))
        else:
            if after is None and not self.mutates_input:
                remedy = "Return the new state, or set `mutates_input: true` if it works in place."
                raise Fault("no-state", f"{engine} returned None", notes=[("remedy", remedy)])
            answer = SideAnswer(engine.name, resulting_state(after, state))
        if not self.mutates_input:
            self._refuse_changed_input(before, state, whole)
        return answer

    def _refuse_changed_input(self, before: Any, given: Any, whole: StateView) -> None:
        """Raise Fault if the canonical function changed `given`, its copy of `before`."""
        changes = differences(whole, self.criteria.view_of(given, patterns=()))
        if not changes:
            return
        # A `__deepcopy__` may leave out a cache, which is not the function's doing.
        (untouched_copy,) = copied(before)
        lost_in_copying = differences(whole, self.criteria.view_of(untouched_copy, patterns=()))
        for change in changes:
            if change not in lost_in_copying:
                old, new = change.values()
                what = f"{spell_place(change.place)} was {old}, is {new}"
                message = f"{self.canonical} changed its input: {what}"
                remedy = "Have it work on a copy, or set `mutates_input: true`."
                raise Fault("mutated-input", message, notes=[("remedy", remedy)])


class FunctionGame:
    """One game between two functions."""

    def __init__(self, sides: FunctionSides, state: Any) -> None:
        self._sides = sides
        self.state = state

    @property
    def position(self) -> Any:
        """What `moves` and `over` are given."""
        return self.state

    def play(self, move: Any) -> Step:
        """Make and judge a move, and go on to the canonical function's state."""
        step = self._sides.play(self.state, move)
        if step.baseline:
            self.state = step.baseline.canonical.after
        return step


def load_function_sides(spec: ShadowSpec, loader: CodeLoader) -> FunctionSides:
    """Load both functions and the criteria. Raises InputError if some code cannot be loaded."""
    return FunctionSides(
        canonical=loader.function(spec.move_makers["canonical"], "canonical"),
        shadow=loader.function(spec.move_makers["shadow"], "shadow"),
        applies=loader.optional(spec.applies, "applies"),
        criteria=load_criteria(spec, loader),
        canonical_rejects=loader.rejects("canonical"),
        shadow_rejects=loader.rejects("shadow"),
        mutates_input=spec.mutates_input,
    )


def _refuse_shared_parts(original: StateView, now: StateView) -> None:
    """Raise Fault if a move changed the original state, though each side got only a copy.

    The copies then share a part, and two sides that write to one object would always seem to agree.
    """
    changes = differences(original, now)
    if changes:
        message = f"the state cannot be copied: its copies share {spell_place(changes[0].place)}"
        remedy = "Make its `__deepcopy__` copy everything that a move can change."
        raise Fault("uncopyable", message, notes=[("remedy", remedy)])
