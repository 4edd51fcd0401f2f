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

from .game import Game, Node, PlayerFault
from .states import as_json

_PATIENCE_TICKS = 256


def find_way(game: Game, max_states: int) -> SearchReport:
    """Raises PlayerFault."""
    report = blank_report()
    furthest = start = game.start()
    visited = {start.situation}
    samples: defaultdict[int, _EvenSpread] = defaultdict(_EvenSpread)
    # Each node waits with an input to try, and the tick at which its last obstacle was cleared.
    waiting = [(start, choice, 0) for choice in _last_first(game.choices(start), 0)]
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
        for choice in _last_first(game.choices(node), node.tick - cleared_at):
            waiting.append((node, choice, cleared_at))

    way = _way_to(furthest)
    report["states"] = len(visited)
    report["cleared"] = furthest.situation.cleared
    report["ticks"] = furthest.tick
    if report["ending"] == "done":
        _confirm(game, way)
        drawn = way[:MOST_TICKS_DRAWN]
    else:
        obstacles = range(report["cleared"] + 1)[-OBSTACLES_DRAWN:]
        drawn = [node for node in way if node.situation.cleared in obstacles][-MOST_TICKS_DRAWN:]
        kept = (pair for obstacle in obstacles for pair in samples[obstacle].kept)
        report["reached"] = [(tick, as_json(state)) for tick, state in kept]
    report["way"] = [_moment(game, node) for node in drawn]
    return report


def _last_first(choices: Sequence[int], idle_ticks: int) -> list[int]:
    """The choices as the stack takes them. Doing nothing is tried first.

    Where that clears nothing, as for a player who can stand still, another input comes first each
    time that the wait has doubled.
    """
    turn = (idle_ticks // _PATIENCE_TICKS).bit_length() % len(choices)
    return [*choices[turn:], *choices[:turn]][::-1]


def _way_to(last: Node) -> list[Node]:
    way = [last]
    while parent := way[-1].parent:
        way.append(parent)
    return way[::-1]


def _confirm(game: Game, way: list[Node]) -> None:
    """Play the inputs again from the start, which shows up physics that keep hidden state."""
    again: Node | None = game.start()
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


def _moment(game: Game, node: Node) -> Moment:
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
        self._given = 0
        self._stride = 1

    def add(self, node: Node) -> None:
        if self._given % self._stride == 0:
            self.kept.append((node.tick, node.state))
        self._given += 1
        if len(self.kept) > MOST_STATES_DRAWN:
            self.kept = self.kept[::2]
            self._stride *= 2
