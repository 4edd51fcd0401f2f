"""Looks for one way through a course. search.mjs does the same for JavaScript.

It goes depth first, so on a playable course it visits few states. It visits them all only when
there is no way.
"""

from collections import defaultdict
from collections.abc import Sequence

from pytest_failuremap._kinds.fairness.engine.observation import GeneratorFault
from pytest_failuremap._kinds.fairness.engine.search_report import (
    MOST_STATES_DRAWN,
    MOST_TICKS_DRAWN,
    OBSTACLES_DRAWN,
    Moment,
    SearchReport,
    blank_report,
)

from .game import Game, PlayerFault, SearchNode
from .states import as_json

# After so many ticks without clearing an obstacle, doing nothing is no longer tried first.
_PATIENCE_TICKS = 256


def find_way(game: Game, max_states: int) -> SearchReport:
    """Search for inputs that clear the whole course, within `max_states`. Raises PlayerFault."""
    report = blank_report()
    furthest = start = game.start()
    visited = {start.situation}
    # Some states to plot, by the number of obstacles that they have cleared.
    samples: defaultdict[int, _EvenSpread] = defaultdict(_EvenSpread)
    # Each node waits with an input to try, and the tick at which its last obstacle was cleared.
    waiting = [(start, choice, 0) for choice in _stacking_order(game.choices(start), 0)]
    while furthest.situation.cleared < game.obstacles:
        if not waiting:
            report["ending"] = "blocked"
            break
        parent, choice, cleared_at = waiting.pop()
        node = game.advance(parent, choice)
        if node is None or node.situation in visited:
            continue
        if len(visited) >= max_states:
            report["ending"] = "out-of-states"
            break
        visited.add(node.situation)
        cleared = node.situation.cleared
        samples[cleared].add(node)
        if (cleared, node.tick) > (furthest.situation.cleared, furthest.tick):
            furthest = node
        if cleared > parent.situation.cleared:
            cleared_at = node.tick
        for choice in _stacking_order(game.choices(node), node.tick - cleared_at):
            waiting.append((node, choice, cleared_at))

    way = _way_to(furthest)
    report["states"] = len(visited)
    report["cleared"] = furthest.situation.cleared
    report["ticks"] = furthest.tick
    if report["ending"] == "done":
        _confirm(game, way)
        drawn = way[:MOST_TICKS_DRAWN]
    else:
        first_drawn = max(0, report["cleared"] + 1 - OBSTACLES_DRAWN)
        drawn = [node for node in way if node.situation.cleared >= first_drawn]
        drawn = drawn[-MOST_TICKS_DRAWN:]
        for obstacle in range(first_drawn, report["cleared"] + 1):
            for tick, state in samples[obstacle].kept:
                report["reached"].append((tick, as_json(state)))
    report["way"] = [_moment(game, node) for node in drawn]
    return report


def _stacking_order(choices: Sequence[int], idle_ticks: int) -> list[int]:
    """Order the choices for pushing on the stack, where the last one is tried first.

    That is normally doing nothing. But a player who can stand still would then wait for ever. So
    once `idle_ticks`, the ticks since an obstacle was cleared, reach `_PATIENCE_TICKS`, the next
    input is tried first, and the next again each time that they double.
    """
    doublings = (idle_ticks // _PATIENCE_TICKS).bit_length()
    first = doublings % len(choices)
    order = [*choices[first:], *choices[:first]]
    order.reverse()
    return order


def _way_to(last: SearchNode) -> list[SearchNode]:
    """Return the node of each tick, from the start to `last`."""
    way = []
    node: SearchNode | None = last
    while node:
        way.append(node)
        node = node.parent
    way.reverse()
    return way


def _confirm(game: Game, way: list[SearchNode]) -> None:
    """Play the inputs again from the start, and raise PlayerFault if the way differs.

    That shows up physics that keep hidden state.
    """
    again: SearchNode | None = game.start()
    for node in way:
        if again and node.parent:
            again = game.advance(again, node.choice)
        if again is None or again.situation != node.situation:
            message = f"the way that was found went differently at tick {node.tick} when replayed"
            remedy = "Make the player's functions depend on nothing but their arguments."
            fault = GeneratorFault(
                status="nondeterministic", message=message, details=[("remedy", remedy)]
            )
            raise PlayerFault(fault)


def _moment(game: Game, node: SearchNode) -> Moment:
    """Turn a node into the JSON data that a report holds of it."""
    return Moment(
        tick=node.tick,
        cleared=node.situation.cleared,
        input=game.inputs[node.choice],
        state=as_json(node.state),
    )


class _EvenSpread:
    """Keeps an even spread of the states that it is given, however many they turn out to be."""

    def __init__(self) -> None:
        self.kept: list[tuple[int, object]] = []
        """Each state with its tick."""
        self._given = 0
        self._stride = 1  # one state in so many is kept

    def add(self, node: SearchNode) -> None:
        if self._given % self._stride == 0:
            self.kept.append((node.tick, node.state))
        self._given += 1
        if len(self.kept) > MOST_STATES_DRAWN:
            self.kept = self.kept[::2]
            self._stride *= 2
