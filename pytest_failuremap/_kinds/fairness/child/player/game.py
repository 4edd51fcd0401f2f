"""Plays the user's physics a tick at a time, within the contract's `hold` and `reaction`.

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
_PLAIN = "Keep a state to finite numbers, text, booleans, and lists and mappings of them."


class Situation(NamedTuple):
    """All that decides what the player can do next. The search merges equal ones."""

    key: Hashable
    """Of the user's state."""
    cleared: int
    """The most records that have been behind the player."""
    phase: int
    """Ticks since the input could last change."""
    held: int | None
    """The number of the input that must go on, unless the phase is 0."""
    sighted: tuple[int, ...]
    """For each record ahead that is in sight, for how many ticks, up to the reaction time."""


class Node(NamedTuple):
    situation: Situation
    state: Any
    tick: int
    choice: int
    """The number of the input that led here."""
    parent: "Node | None"


class PlayerFault(Exception):
    def __init__(self, fault: GeneratorFault) -> None:
        self.fault = fault


class Game:
    def __init__(self, functions: Mapping[str, Callable[..., Any]], job: PlayerJob) -> None:
        self.inputs = job["inputs"]
        self.obstacles = len(job["course"])
        self.calls = 0
        self._functions = functions
        self._records = [MappingProxyType(record) for record in job["course"]]
        self._course = list(self._records)
        self._params = MappingProxyType(job["params"])
        self._hold = job["hold"]
        self._reaction = job["reaction"]
        self._calling = "start"

    def start(self) -> Node:
        try:
            self._calling = "start"
            state = self._functions["start"](self._params)
            if state is None:
                raise Unusable("not-a-state", "returned no state", _PLAIN)
            node = self._node(state, 0, None)
        except BaseException as error:
            raise self._fault(error, None, 0) from None
        return node

    def choices(self, node: Node) -> Sequence[int]:
        """The numbers of the inputs that the player may give now."""
        _, _, _, held, sighted = node.situation
        if held is not None:
            return (held,)
        if self._reaction is not None and not (sighted and sighted[0] >= self._reaction):
            return (0,)
        return range(len(self.inputs))

    def advance(self, node: Node, choice: int) -> Node | None:
        """The node a tick later, or None if the player is out."""
        self.calls += 1
        try:
            self._calling = "step"
            is_constant = node.situation.key is node.state
            given = node.state if is_constant else copy_of(node.state)
            state = self._functions["step"](given, self.inputs[choice], self._course, self._params)
            return None if state is None else self._node(state, choice, node)
        except BaseException as error:
            raise self._fault(error, node, choice) from None

    def is_course_intact(self) -> bool:
        return self._course == self._records

    def _node(self, state: Any, choice: int, parent: Node | None) -> Node:
        key = key_of(state)
        # The code may hand out one object again and again, so the search keeps its own.
        kept = state if key is state else copy_of(state)
        cleared_before = parent.situation.cleared if parent else 0
        cleared = min(max(cleared_before, self._count("cleared", state)), self.obstacles)
        sighted: tuple[int, ...] = ()
        if self._reaction is not None:
            in_sight = max(0, min(self._count("seen", state), self.obstacles) - cleared)
            still_ahead = parent.situation.sighted[cleared - cleared_before :] if parent else ()
            ticks = [min(age + 1, self._reaction) for age in still_ahead[:in_sight]]
            sighted = (*ticks, *[0] * (in_sight - len(ticks)))
        tick = parent.tick + 1 if parent else 0
        phase = tick % self._hold
        situation = Situation(key, cleared, phase, choice if phase else None, sighted)
        return Node(situation, kept, tick, choice, parent)

    def _count(self, name: str, state: Any) -> int:
        self._calling = name
        value = self._functions[name](state, self._course, self._params)
        if type(value) is int:
            return value
        number = as_number(value)
        if number is None or not float(number).is_integer():
            problem = f"returned {reprlib.repr(value)}, which is not a whole number"
            raise Unusable("not-a-number", problem, "Return a count of records.")
        return int(number)

    def _fault(self, error: BaseException, node: Node | None, choice: int) -> PlayerFault:
        if isinstance(error, BadState):
            error = Unusable("not-a-state", f"returned {error}", _PLAIN)
        fault = fault_of(error, _SIGNATURES[self._calling])
        fault["message"] = f"the player's `{self._calling}` {fault['message']}"
        if node:
            place = f"at tick {node.tick + 1}, before transition {node.situation.cleared + 1}"
            fault["message"] = f"{place}, {fault['message']}"
            given = [("from", as_json(node.state)), ("input", self.inputs[choice])]
            fault["details"][:0] = [(label, _compact(value)) for label, value in given]
        return PlayerFault(fault)


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))[:500]
