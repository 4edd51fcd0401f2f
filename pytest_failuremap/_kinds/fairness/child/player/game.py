"""Plays the user's physics a tick at a time, within the contract's `hold` and `reaction`.

An input is named by its number in the contract's `inputs`, a "choice". Choice 0 is doing nothing.
game.mjs does the same for JavaScript.
"""

import json
import reprlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from pytest_failuremap._kinds.fairness.child.python_code import fault_of
from pytest_failuremap._kinds.fairness.child.sources.python_values import as_number
from pytest_failuremap._kinds.fairness.engine.observation import GeneratorFault, Unusable
from pytest_failuremap._kinds.fairness.engine.payloads import PlayerJob

from .states import BadState, as_json, copy_of, key_of

_SIGNATURES = {
    "start": "Write `start(params)`.",
    "step": "Write `step(state, input, course, params)`.",
    "cleared": "Write `cleared(state, course, params)`.",
    "seen": "Write `seen(state, course, params)`.",
}
_PLAIN_STATE_REMEDY = (
    "Keep a state to finite numbers, text, booleans, and lists and mappings of them."
)


class Situation(NamedTuple):
    """All that decides what the player can do next. The search merges equal ones."""

    key: Hashable
    """The user's state, as `key_of` gives it."""
    cleared: int
    """The most records that have been behind the player."""
    phase: int
    """Ticks since the input could last change."""
    held: int | None
    """The choice that must go on, or None if the input may change now."""
    sighted: tuple[int, ...]
    """For each record ahead that is in sight, for how many ticks, up to the reaction time."""


class SearchNode(NamedTuple):
    """A situation that a search has reached, with the user's state and the way that led there."""

    situation: Situation
    state: Any
    tick: int
    choice: int
    """The number of the input that led here."""
    parent: "SearchNode | None"


class PlayerFault(Exception):
    """One of the player's functions went wrong, which ends the search."""

    def __init__(self, fault: GeneratorFault) -> None:
        self.fault = fault


class Game:
    """Calls the player's functions on one course. If one goes wrong, PlayerFault is raised."""

    def __init__(self, functions: Mapping[str, Callable[..., Any]], job: PlayerJob) -> None:
        self.inputs = job["inputs"]
        self.obstacles = len(job["course"])
        self.calls = 0
        self._functions = functions
        self._records = [MappingProxyType(record) for record in job["course"]]
        self._course = list(self._records)  # the copy that the user's code is given
        self._params = MappingProxyType(job["params"])
        self._hold = job["hold"]
        self._reaction = job["reaction"]
        self._calling = "start"  # the function to name in a fault

    def start(self) -> SearchNode:
        """Return the node at tick 0."""
        try:
            self._calling = "start"
            state = self._functions["start"](self._params)
            if state is None:
                raise Unusable("not-a-state", "returned no state", _PLAIN_STATE_REMEDY)
            node = self._make_node(state, 0, None)
        except BaseException as error:
            raise self._fault(error, None, 0) from None
        return node

    def choices(self, node: SearchNode) -> Sequence[int]:
        """Return the numbers of the inputs that the player may give now.

        Between multiples of `hold`, that is only the input being held. With a reaction time, it is
        only doing nothing until the next record has been in sight for that long.
        """
        _, _, _, held, sighted = node.situation
        if held is not None:
            return (held,)
        if self._reaction is not None:
            has_reacted = bool(sighted) and sighted[0] >= self._reaction
            if not has_reacted:
                return (0,)
        return range(len(self.inputs))

    def advance(self, node: SearchNode, choice: int) -> SearchNode | None:
        """Give an input, and return the node a tick later, or None if the player is out."""
        self.calls += 1
        try:
            self._calling = "step"
            # `step` may change the state in place. `key_of` returns the state itself only if that
            # is impossible.
            is_immutable = node.situation.key is node.state
            given = node.state if is_immutable else copy_of(node.state)
            state = self._functions["step"](given, self.inputs[choice], self._course, self._params)
            return None if state is None else self._make_node(state, choice, node)
        except BaseException as error:
            raise self._fault(error, node, choice) from None

    def is_course_intact(self) -> bool:
        """Tell whether the user's code has left the list of records as it was."""
        return self._course == self._records

    def _make_node(self, state: Any, choice: int, parent: SearchNode | None) -> SearchNode:
        """Make the node for a state that the user's code returned."""
        key = key_of(state)
        # The code may hand out one object again and again, so the search keeps its own.
        kept = state if key is state else copy_of(state)
        cleared_before = parent.situation.cleared if parent else 0
        cleared = min(max(cleared_before, self._count_records("cleared", state)), self.obstacles)
        sighted: tuple[int, ...] = ()
        if self._reaction is not None:
            sighted = self._sighted(state, cleared, parent, self._reaction)
        tick = parent.tick + 1 if parent else 0
        phase = tick % self._hold
        held = choice if phase else None
        situation = Situation(key, cleared, phase, held, sighted)
        return SearchNode(situation, kept, tick, choice, parent)

    def _sighted(
        self, state: Any, cleared: int, parent: SearchNode | None, reaction: int
    ) -> tuple[int, ...]:
        """Return for how many ticks each record ahead has been in sight, up to `reaction`."""
        in_sight = max(0, min(self._count_records("seen", state), self.obstacles) - cleared)
        ticks = []
        if parent:
            just_cleared = cleared - parent.situation.cleared
            for age in parent.situation.sighted[just_cleared : just_cleared + in_sight]:
                ticks.append(min(age + 1, reaction))
        ticks += [0] * (in_sight - len(ticks))  # those that have just come in sight
        return tuple(ticks)

    def _count_records(self, name: str, state: Any) -> int:
        """Call `cleared` or `seen`, and check that it gives a whole number."""
        self._calling = name
        value = self._functions[name](state, self._course, self._params)
        if type(value) is int:
            return value
        number = as_number(value)
        if number is None or not float(number).is_integer():
            problem = f"returned {reprlib.repr(value)}, which is not a whole number"
            raise Unusable("not-a-number", problem, "Return a count of records.")
        return int(number)

    def _fault(self, error: BaseException, node: SearchNode | None, choice: int) -> PlayerFault:
        """Describe an error in the function last called, with the state and input before it."""
        if isinstance(error, BadState):
            error = Unusable("not-a-state", f"returned {error}", _PLAIN_STATE_REMEDY)
        fault = fault_of(error, _SIGNATURES[self._calling])
        fault["message"] = f"the player's `{self._calling}` {fault['message']}"
        if node:
            place = f"at tick {node.tick + 1}, before transition {node.situation.cleared + 1}"
            fault["message"] = f"{place}, {fault['message']}"
            given = [
                ("from", _short_json(as_json(node.state))),
                ("input", _short_json(self.inputs[choice])),
            ]
            fault["details"] = given + fault["details"]
        return PlayerFault(fault)


def _short_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))[:500]
