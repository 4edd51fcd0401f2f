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
    """None for the whole of a trace, whose length is not known yet."""
    hold: int
    reaction: int | None
    recovery: float | None
    max_states: int | None

    def most_states(self, obstacles: int) -> int:
        """How many states a search of so long a course may visit."""
        return self.max_states or max(DEFAULT_MAX_STATES, DEFAULT_STATES_AN_OBSTACLE * obstacles)


@dataclass(frozen=True)
class Player:
    functions: Mapping[str, CodeRef]
    """`start`, `step` and `cleared`, and with a reaction time also `seen`."""
    inputs: Sequence[Any]
    limits: Mapping[str, PlayerLimits]
    """By each setup's group."""
    check_names: Sequence[str]


def read_player(document: Document, setups: Sequence[Setup], transitions: int | None) -> Player:
    """`transitions` is None for a trace."""
    written = document.data["player"]
    places: dict[str, tuple[str, ...]] = {role: (role,) for role in ("start", "step", "cleared")}
    texts = dict(written)
    if "reaction" in written:
        places["seen"], texts["seen"] = ("reaction", "seen"), written["reaction"]["seen"]
    functions = {
        role: read_code_ref(document, texts[role], ("player", *at), "player")
        for role, at in places.items()
    }
    for code in functions.values():
        if code.needs_node != functions["start"].needs_node:
            remedy = "Write them all in Python, or all in JavaScript: one process runs the search."
            raise document.error("the player's functions are in two languages", remedy, at=code.at)
    try:
        json.dumps(written["inputs"], allow_nan=False)
    except ValueError:
        problem = "holds a number that is not finite"
        raise document.error(problem, "Correct it.", at=("player", "inputs")) from None
    return Player(
        functions=functions,
        inputs=written["inputs"],
        limits={setup.group: _limits(document, setup, transitions) for setup in setups},
        check_names=["reachable", "recovery"] if "recovery" in written else ["reachable"],
    )


def _limits(document: Document, setup: Setup, transitions: int | None) -> PlayerLimits:
    written = document.data["player"]
    amounts = Amounts(document, setup.point, setup.params)

    def count(key: str) -> int | None:
        return amounts.count("player", key) if key in written else None

    obstacles = count("obstacles") or transitions
    if obstacles and transitions and obstacles > transitions:
        problem = f"is {obstacles:,}, and a run has only {transitions:,} transitions"
        raise amounts.error(problem, "Raise `transitions`.", ("player", "obstacles"))
    reaction = recovery = None
    if "reaction" in written:
        reaction = amounts.count("player", "reaction", "ticks", least=0)
    if "recovery" in written:
        recovery = float(amounts.share("player", "recovery", of="the states"))
    return PlayerLimits(obstacles, count("hold") or 1, reaction, recovery, count("max_states"))
