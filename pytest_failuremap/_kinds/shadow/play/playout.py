"""Walks through a game, with something else choosing the moves."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from typing import Any

from ..sides.faults import Fault, call, copied
from ..sides.loader import Game, LoadedFunctions
from ..states.snapshot import MISSING, format_snapshot, snapshot
from .step import Step, take_step

Chooser = Callable[[Sequence[Any]], int | None]
"""From the legal moves to the position of the one to play, or None to stop."""


def walk(
    subject: LoadedFunctions, game: Game, choose: Chooser, state: Any = MISSING
) -> Iterator[Step]:
    try:
        if state is MISSING:
            (state,) = copied(game.start())
        while (moves := _options(game, state)) and (choice := choose(moves)) is not None:
            step = take_step(subject, state, moves[choice])
            step.choice = choice
            yield step
            if step.baseline is None or step.ends_game:
                return
            state = step.baseline.after
    except Fault as fault:
        yield Step(state, fault=fault)


def _options(game: Game, state: Any) -> Sequence[Any]:
    if game.over and game.over.holds(state):
        return ()
    offered = game.moves(state)
    # A tuple of our own: the engine may have handed us the list in its cache.
    moves: tuple[Any, ...] = call(f"listing what {game.moves} returned", tuple, offered)
    if not moves and not game.may_stick:
        remedy = "If the game ends here, have `over` say so, or set `stuck: stop` under `playouts`."
        raise Fault("stuck", "no legal move in an unfinished game", notes=[("remedy", remedy)])
    if isinstance(offered, Set):  # whose order differs from one process to the next
        return sorted(moves, key=lambda move: format_snapshot(snapshot(move)))
    return moves


def at_random(seed: str, limit: int) -> Chooser:
    # Of the generator's methods, only `random` is promised to be the same in every Python.
    draw, left = random.Random(seed).random, iter(range(limit, 0, -1))
    return lambda moves: int(draw() * len(moves)) if next(left, 0) else None


def as_listed(choices: Iterable[int]) -> Chooser:
    """Stops early at a position that is not on offer."""
    remaining = iter(choices)

    def choose(moves: Sequence[Any]) -> int | None:
        choice = next(remaining, len(moves))
        return choice if choice < len(moves) else None

    return choose
