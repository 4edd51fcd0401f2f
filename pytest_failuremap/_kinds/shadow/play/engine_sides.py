"""Plays an engine in lockstep with another, or with the recording of another."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pytest_failuremap._kinds.shadow.sides.engines import EngineSide, one_engine_for_both
from pytest_failuremap._kinds.shadow.sides.faults import Fault
from pytest_failuremap._kinds.shadow.sides.functions import SideAnswer, UserFunction
from pytest_failuremap._kinds.shadow.sides.loader import CodeLoader
from pytest_failuremap._kinds.shadow.sides.traces import TraceLine
from pytest_failuremap._kinds.shadow.spec import ShadowSpec
from pytest_failuremap._kinds.shadow.states.json_values import with_doubles_of
from pytest_failuremap._kinds.shadow.states.paths import Pattern
from pytest_failuremap._kinds.shadow.states.snapshot import MISSING
from pytest_failuremap._model.errors import InputError

from .compare import Agreement, Baseline, compare, differences_outside
from .criteria import Criteria, load_criteria
from .step import NO_MOVES, IdleShadow, Step, failed_step

# A `start` that keeps its state in its module may return a value such as None. Both sides then
# return the same object, and yet share no engine.
_NO_ENGINE = (type(None), bool, int, str)


@dataclass(frozen=True)
class EngineSides:
    """The canonical engine and its shadow. Each keeps its state, so games are played whole."""

    criteria: Criteria
    canonical: EngineSide
    shadow: EngineSide | None
    """None if the shadow is a recording."""

    def with_known_bad(self, apply: UserFunction) -> EngineSides:
        """Return these sides with a known-bad `apply`, and no invariants.

        It replaces the shadow's or, if the shadow is a recording, the canonical engine's.
        """
        criteria = replace(self.criteria, invariants={})
        if self.shadow is None:
            return EngineSides(criteria, replace(self.canonical, apply=apply), None)
        return EngineSides(criteria, self.canonical, replace(self.shadow, apply=apply))


class EngineGame:
    """One game, on new engines. Making it raises Fault if they cannot be started."""

    def __init__(self, sides: EngineSides) -> None:
        self._sides = sides
        self.position, self.state = sides.canonical.begin()
        """The canonical engine, which `moves` and `over` are given, and its `{result, state}`."""
        self._shadow_engine = None
        self._shadow_output: Mapping[str, Any] = self.state
        """The shadow's latest `{result, state}`. A trace starts from the canonical engine's."""
        if sides.shadow:
            self._shadow_engine, self._shadow_output = sides.shadow.begin()
            if self._shadow_engine is self.position and not isinstance(self.position, _NO_ENGINE):
                raise one_engine_for_both()

    def play(self, move: Any) -> Step:
        """Make a move on both engines and judge it. Raises nothing."""
        return self._play_and_judge(move, self._judge_engine)

    def follow(self, line: TraceLine) -> Step:
        """Make a trace's move, and compare the engine with that line. Raises nothing."""
        step = self._play_and_judge(line.move, partial(self._judge_line, line))
        step.place = line.place
        return step

    def _play_and_judge(self, move: Any, judge: Callable[[Step, Baseline], None]) -> Step:
        """Make a move on the canonical engine, and have `judge` compare the shadow with it."""
        criteria = self._sides.criteria
        step = Step(self.state, move)
        try:
            step.kind = criteria.kind(move)
            canonical = self._sides.canonical.play(self.position, move)
            baseline = Baseline(criteria, self.state, move, canonical)
            self.state = canonical.after
            step.take_baseline(baseline)
            judge(step, baseline)
        except Fault as fault:
            step.fail(fault)  # the engines are out of step, so later moves would show nothing
        return step

    def _judge_engine(self, step: Step, baseline: Baseline) -> None:
        """Make the move on the shadow engine, and write into `step` how it agrees."""
        assert self._sides.shadow is not None
        shadow = self._sides.shadow.play(self._shadow_engine, step.move)
        step.agreement = compare(baseline, shadow)
        idle = {"result": None, "state": self._shadow_output["state"]}
        step.idle = _idle_shadow(baseline, step.agreement, idle, shadow.after)
        self._shadow_output = shadow.after

    def _judge_line(self, line: TraceLine, step: Step, baseline: Baseline) -> None:
        """Take a trace's line as the shadow's answer, and write into `step` how it agrees."""
        # What the line leaves out is taken from the canonical engine, and so cannot differ.
        canonical = baseline.canonical
        after = {**canonical.after, **with_doubles_of(canonical.after, line.recorded)}
        unmoved = {"result": None, "state": self._shadow_output["state"]}
        self._shadow_output = after
        if not line.recorded:
            step.agreement = Agreement("unchecked")
            return
        step.agreement = compare(baseline, SideAnswer(line.place, after, canonical.rejection))
        # The line as a shadow that did nothing would have recorded it.
        idle = dict(after)
        for key in line.recorded:
            idle[key] = unmoved[key]
        step.idle = _idle_shadow(baseline, step.agreement, idle, after)
        if "state" not in line.recorded:
            # No field was compared, and no hatch had a state to excuse.
            step.agreement = replace(step.agreement, view=None)
            step.idle = replace(step.idle, for_hatches=MISSING)


def play_moves(sides: EngineSides, moves: Iterable[Any]) -> Iterator[Step]:
    """Play a scenario, up to its first fault."""
    return _play_each(sides, moves, EngineGame.play)


def play_trace(sides: EngineSides, lines: Iterable[TraceLine]) -> Iterator[Step]:
    """Play a trace up to its first fault. A line that cannot be read counts as a fault."""
    trail = NO_MOVES
    try:
        for step in _play_each(sides, lines, EngineGame.follow):
            trail = step.trail
            yield step
    except InputError as error:
        fault = Fault("invalid", error.headline, about=error.headline)
        fault.notes.append(("remedy", error.remedy))
        yield failed_step(fault, trail=trail)


def load_engine_sides(spec: ShadowSpec, loader: CodeLoader) -> EngineSides:
    """Load the engines and the criteria. Raises InputError if some code cannot be loaded."""
    canonical = loader.engine("canonical")
    shadow = loader.engine("shadow") if "shadow" in spec.engines else None
    return EngineSides(load_criteria(spec, loader), canonical, shadow)


def _play_each(
    sides: EngineSides, entries: Iterable[Any], play: Callable[[EngineGame, Any], Step]
) -> Iterator[Step]:
    """Start a game, and `play` each move or line of `entries` in it, up to the first fault."""
    try:
        game = EngineGame(sides)
    except Fault as fault:
        yield failed_step(fault)
        return
    trail = NO_MOVES
    for entry in entries:
        step = play(game, entry)
        trail = trail.then(step.move)
        step.trail = trail
        yield step
        if step.ends_game:
            return


def _idle_shadow(
    baseline: Baseline, agreement: Agreement, idle: Mapping[str, Any], real: Mapping[str, Any]
) -> IdleShadow:
    """Work out what a shadow that skipped this move would give, for the `no-op` check.

    `idle` is the `{result, state}` of such a shadow, and `real` that of the real one. The move can
    test the hatches only if it needed some, and changed the canonical engine's compared state.
    """
    if not agreement.hatches:
        return IdleShadow(idle, for_hatches=MISSING, is_like_real=False)
    criteria = baseline.criteria
    before = criteria.view_of({**baseline.canonical.after, "state": baseline.before["state"]})
    if before.places == baseline.view.places:  # a query, for which doing nothing is right
        return IdleShadow(idle, for_hatches=MISSING, is_like_real=False)

    # The hatches are tried with the right result and the old state. Otherwise the missing result
    # alone would be caught, and a hatch that excuses the whole state would pass.
    unmoved = {**real, "state": idle["state"]}
    # Did the real shadow change anything but what is excused? An excused difference lasts, so the
    # hatch is needed on many moves that change nothing else.
    excuses: list[Pattern] = []
    for hatch in criteria.hatches:
        if hatch.name in agreement.hatches:
            excuses += hatch.excuses
    changes = differences_outside(excuses, criteria.view_of(unmoved), criteria.view_of(real))
    return IdleShadow(idle, for_hatches=unmoved, is_like_real=not changes)
