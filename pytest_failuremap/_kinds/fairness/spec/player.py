"""Reads a contract's `player`."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pytest_failuremap._model.document import Document

from .amounts import Amounts
from .code_ref import CodeRef, read_code_ref
from .sweep import Setup

UNDER_TEST = ("start", "step")
"""The player's functions that are code under test. The others judge."""

DEFAULT_MAX_STATES = 1_000_000
DEFAULT_STATES_AN_OBSTACLE = 250


class PlayerLimits(NamedTuple):
    """A player's numbers in the fixture or at one sweep point."""

    obstacles: int | None
    """How many records to clear. None for the whole of a trace, whose length is not known yet."""
    hold: int
    """The input may change only at ticks that are multiples of this."""
    reaction: int | None
    """The ticks for which a record must be in sight before the player can act, if limited."""
    recovery: float | None
    """The least share of states that must be able to clear each obstacle, if that is checked."""
    max_states: int | None
    """The most states to visit. None for the default, which depends on the course's length."""

    def most_states(self, obstacles: int) -> int:
        """Return how many states a search of so many obstacles may visit."""
        return self.max_states or max(DEFAULT_MAX_STATES, DEFAULT_STATES_AN_OBSTACLE * obstacles)


@dataclass(frozen=True)
class Player:
    """A contract's `player`: the user's physics, the inputs, and the limits on play."""

    functions: Mapping[str, CodeRef]
    """`start`, `step` and `cleared`, and with a reaction time also `seen`."""
    inputs: Sequence[Any]
    limits: Mapping[str, PlayerLimits]
    """By each setup's group."""
    check_names: Sequence[str]


def read_player(document: Document, setups: Sequence[Setup], transitions: int | None) -> Player:
    """Read and check the contract's `player`. `transitions` is None for a trace."""
    written = document.data["player"]
    functions = {}
    for name in ("start", "step", "cleared"):
        functions[name] = read_code_ref(document, written[name], ("player", name), "player")
    if "reaction" in written:
        at = ("player", "reaction", "seen")
        functions["seen"] = read_code_ref(document, written["reaction"]["seen"], at, "player")
    for code in functions.values():
        if code.needs_node != functions["start"].needs_node:
            remedy = "Write them all in Python, or all in JavaScript: one process runs the search."
            raise document.error("the player's functions are in two languages", remedy, at=code.at)
    try:
        json.dumps(written["inputs"], allow_nan=False)
    except ValueError:
        problem = "holds a number that is not finite"
        raise document.error(problem, "Correct it.", at=("player", "inputs")) from None
    check_names = ["reachable"]
    if "recovery" in written:
        check_names.append("recovery")
    return Player(
        functions=functions,
        inputs=written["inputs"],
        limits={setup.group: _limits(document, setup, transitions) for setup in setups},
        check_names=check_names,
    )


def _limits(document: Document, setup: Setup, transitions: int | None) -> PlayerLimits:
    """Work out the player's numbers with the params of one setup."""
    written = document.data["player"]
    amounts = Amounts(document, setup.point, setup.params)

    def count_if_given(key: str) -> int | None:
        return amounts.count("player", key) if key in written else None

    obstacles = count_if_given("obstacles") or transitions
    if obstacles and transitions and obstacles > transitions:
        problem = f"is {obstacles:,}, and a run has only {transitions:,} transitions"
        raise amounts.error(problem, "Raise `transitions`.", ("player", "obstacles"))
    reaction = recovery = None
    if "reaction" in written:
        reaction = amounts.count("player", "reaction", "ticks", least=0)
    if "recovery" in written:
        recovery = float(amounts.share("player", "recovery", of="the states"))
    return PlayerLimits(
        obstacles=obstacles,
        hold=count_if_given("hold") or 1,
        reaction=reaction,
        recovery=recovery,
        max_states=count_if_given("max_states"),
    )
