"""Finds from which states each obstacle can be cleared. recovery.mjs does it for JavaScript.

Each obstacle's states are all visited and then forgotten, but for those that have just cleared it.
"""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from pytest_failuremap._kinds.fairness.engine.search_report import (
    STATES_NAMED,
    Recovery,
    SearchReport,
    blank_report,
)

from .game import Game, SearchNode, Situation
from .states import as_json


class _Crossing(NamedTuple):
    """What the player can do between clearing one obstacle and clearing the next."""

    able: set[Situation]
    """The situations from which the next can be cleared."""
    exits: dict[Situation, SearchNode]
    """The nodes that have just cleared it."""
    visited: int
    """How many situations were visited, not counting the exits."""


def measure_recovery(game: Game, max_states: int, least_share: float) -> SearchReport:
    """Count, for each obstacle, the states that come to it and those that can clear it.

    It stops at the first obstacle where their share is below `least_share`. Raises PlayerFault.
    """
    report = blank_report()
    start = game.start()
    entries = {start.situation: start}
    for obstacle in range(game.obstacles):
        crossing = _cross(game, obstacle, entries, max_states - report["states"])
        if crossing is None:
            report["ending"] = "out-of-states"
            report["states"] = max_states
            break
        report["states"] += crossing.visited
        recovery = _recovery(entries, crossing.able)
        report["recovery"].append(recovery)
        if not crossing.exits or recovery["able"] / recovery["states"] < least_share:
            report["ending"] = "blocked"
            break
        report["cleared"] = obstacle + 1
        entries = crossing.exits
    return report


def _cross(
    game: Game, obstacle: int, entries: dict[Situation, SearchNode], room: int
) -> _Crossing | None:
    """Try every input from the `entries` until the obstacle is cleared or the player is out.

    Return None if that visits more than `room` situations.
    """
    exits: dict[Situation, SearchNode] = {}
    # For each situation, those that lead to it in one tick.
    sources: defaultdict[Situation, list[Situation]] = defaultdict(list)
    visited = set(entries)
    waiting = list(entries.values())
    while waiting:
        node = waiting.pop()
        if node.situation.cleared > obstacle:
            # Without its parent, so that this obstacle's other nodes can be freed.
            exits[node.situation] = node._replace(parent=None)
            continue
        for choice in game.choices(node):
            following = game.advance(node, choice)
            if following:
                sources[following.situation].append(node.situation)
                if following.situation not in visited:
                    visited.add(following.situation)
                    waiting.append(following)
        if len(visited) - len(exits) > room:
            return None

    # Work back from the exits, to find all that leads to one.
    able = set(exits)
    unfollowed = list(exits)
    while unfollowed:
        for source in sources[unfollowed.pop()]:
            if source not in able:
                able.add(source)
                unfollowed.append(source)
    return _Crossing(able, exits, len(visited) - len(exits))


def _recovery(entries: dict[Situation, SearchNode], able: set[Situation]) -> Recovery:
    """Count the user's states among the entries, and those of them that can clear the obstacle.

    Several situations can have the same state of the user's, as when different inputs are held. The
    state counts once, and is able if any of those situations is.
    """
    states: dict[Hashable, SearchNode] = {
        situation.key: node for situation, node in entries.items()
    }
    able_keys = {situation.key for situation in entries if situation in able}
    doomed = [node for key, node in states.items() if key not in able_keys]
    named = [as_json(node.state) for node in doomed[:STATES_NAMED]]
    return Recovery(states=len(states), able=len(able_keys), doomed=named)
