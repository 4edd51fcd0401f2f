"""Works out, obstacle by obstacle, which states can go on. recovery.mjs does it for JavaScript.

Each obstacle's states are all visited and then forgotten, but for those that have just cleared it.
"""

from collections import defaultdict
from collections.abc import Hashable

from pytest_failuremap._kinds.fairness.engine.search_report import (
    STATES_NAMED,
    Recovery,
    SearchReport,
    blank_report,
)

from .game import Game, Node, Situation
from .states import as_json


class _OutOfStates(Exception):
    pass


def measure_recovery(game: Game, max_states: int, least_share: float) -> SearchReport:
    """Stops at the first obstacle that too few states can clear. Raises PlayerFault."""
    report = blank_report()
    start = game.start()
    entries = {start.situation: start}
    for obstacle in range(game.obstacles):
        try:
            able, exits, visited = _cross(game, obstacle, entries, max_states - report["states"])
        except _OutOfStates:
            report["ending"], report["states"] = "out-of-states", max_states
            break
        report["states"] += visited
        recovery = _recovery(entries, able)
        report["recovery"].append(recovery)
        if not exits or recovery["able"] / recovery["states"] < least_share:
            report["ending"] = "blocked"
            break
        report["cleared"] = obstacle + 1
        entries = exits
    return report


def _cross(
    game: Game, obstacle: int, entries: dict[Situation, Node], room: int
) -> tuple[set[Situation], dict[Situation, Node], int]:
    """The situations that can clear the obstacle, the nodes just past it, and how many it saw."""
    exits: dict[Situation, Node] = {}
    sources: defaultdict[Situation, list[Situation]] = defaultdict(list)
    visited = set(entries)
    waiting = list(entries.values())
    while waiting:
        node = waiting.pop()
        if node.situation.cleared > obstacle:
            exits[node.situation] = node._replace(parent=None)
            continue
        for choice in game.choices(node):
            if following := game.advance(node, choice):
                sources[following.situation].append(node.situation)
                if following.situation not in visited:
                    visited.add(following.situation)
                    waiting.append(following)
        if len(visited) - len(exits) > room:
            raise _OutOfStates

    able, unfollowed = set(exits), list(exits)
    while unfollowed:
        for source in sources[unfollowed.pop()]:
            if source not in able:
                able.add(source)
                unfollowed.append(source)
    return able, exits, len(visited) - len(exits)


def _recovery(entries: dict[Situation, Node], able: set[Situation]) -> Recovery:
    """Count the user's states. One may be reached with several inputs held, and any will do."""
    states: dict[Hashable, Node] = {situation.key: node for situation, node in entries.items()}
    able_keys = {situation.key for situation in entries if situation in able}
    doomed = [node for key, node in states.items() if key not in able_keys]
    named = [as_json(node.state) for node in doomed[:STATES_NAMED]]
    return Recovery(states=len(states), able=len(able_keys), doomed=named)
