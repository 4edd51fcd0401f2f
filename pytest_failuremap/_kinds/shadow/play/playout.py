"""Walks through games of legal moves: random ones, listed ones, or all that there are."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Any

from pytest_failuremap._kinds.shadow.sides.faults import Fault, call_user_code, copied
from pytest_failuremap._kinds.shadow.sides.functions import UserFunction
from pytest_failuremap._kinds.shadow.states.snapshot import MISSING, format_snapshot, snapshot

from .engine_sides import EngineGame, EngineSides
from .function_sides import FunctionGame, FunctionSides
from .step import NO_MOVES, Step, failed_step

Sides = FunctionSides | EngineSides

Chooser = Callable[[Sequence[Any]], int | None]
"""From the legal moves to the position of the one to play, or None to stop."""

MOST_MOVES_IN_DEPTH = 1_000_000


@dataclass(frozen=True)
class Playouts:
    """Two sides, and the functions that say which games they can play."""

    sides: Sides
    start: UserFunction | None
    """None for engines, which have their own."""
    moves: UserFunction
    over: UserFunction | None
    may_stick: bool
    """Whether having no legal move just ends a game. Otherwise it is a fault."""

    def walk(self, choose: Chooser, after: Sequence[Step] = ()) -> Iterator[Step]:
        """Play a game, and yield each step. It goes on from the steps `after`, if any are given."""
        game = None
        trail = after[-1].trail if after else NO_MOVES
        try:
            game = self._game_after(after)
            while True:
                moves = self._legal_moves(game.position)
                if not moves:
                    return
                choice = choose(moves)
                if choice is None:
                    return
                step = game.play(moves[choice])
                trail = trail.then(step.move, choice)
                step.trail = trail
                step.options = len(moves)
                yield step
                if step.ends_game:
                    return
        except Fault as fault:
            state = game.state if game else MISSING
            yield failed_step(fault, state, trail)

    def cost_of_resuming(self, after: Sequence[Step]) -> int:
        """Count the moves that `walk` must play again in order to go on from these steps."""
        return len(after) if isinstance(self.sides, EngineSides) else 0

    def every_sequence(self, depth: int) -> Iterator[Step]:
        """Play every game of up to `depth` moves. A step that games share is yielded once.

        No game goes on past a fault, unless it is a known bug and the sides are functions. The
        search stops if the code hangs or exits. It also stops after MOST_MOVES_IN_DEPTH moves, with
        a "could not tell" fault if nothing has failed yet.
        """
        # A depth-first search: `steps` lead to a position, and `choice` is its next move to try.
        steps: list[Step] = []
        choice = 0
        moves_made = 0
        has_failed = False
        while moves_made < MOST_MOVES_IN_DEPTH:
            played = self._first_sequence(steps, choice, depth)
            yield from played
            fault = played[-1].fault if played else None
            if fault:
                has_failed = has_failed or not fault.known_bugs
                if fault.stops_the_code:
                    return
            steps += [step for step in played if step.move is not MISSING]
            moves_made += len(played)
            # Go back to the last position that has a move not yet tried.
            while steps and steps[-1].trail.choice + 1 == steps[-1].options:
                steps.pop()
            if not steps:
                return
            choice = steps.pop().trail.choice + 1
        if not has_failed:
            yield failed_step(_too_many_sequences())

    def _first_sequence(self, after: Sequence[Step], choice: int, depth: int) -> list[Step]:
        """Play on from `after`: the legal move at `choice`, and then always the first one.

        It stops when the game has `depth` moves, ends, or meets a fault that is no known bug.
        """
        choices = [choice] + [0] * (depth - len(after) - 1)
        played = []
        for step in self.walk(as_listed(choices), after):
            played.append(step)
            if step.fault and not step.fault.known_bugs:
                break
        if choice and not played:  # the move was on offer the last time
            return [failed_step(_not_deterministic())]
        return played

    def _game_after(self, steps: Sequence[Step]) -> FunctionGame | EngineGame:
        """Return a game at the position that these steps led to, or at the start if none."""
        if isinstance(self.sides, EngineSides):
            return self._replayed(EngineGame(self.sides), steps)
        if steps:
            assert steps[-1].baseline is not None
            return FunctionGame(self.sides, steps[-1].baseline.canonical.after)
        assert self.start is not None
        return FunctionGame(self.sides, *copied(self.start()))

    def _replayed(self, game: EngineGame, steps: Sequence[Step]) -> EngineGame:
        """Bring new engines to where these steps led, since engines cannot be copied."""
        for step in steps:
            moves = self._legal_moves(game.position)
            if len(moves) != step.options:
                raise _not_deterministic()
            fault = game.play(moves[step.trail.choice]).fault
            if fault and fault.stops_the_code:
                raise fault
            if fault:  # these moves passed the last time
                raise _not_deterministic()
        return game

    def _legal_moves(self, position: Any) -> Sequence[Any]:
        """List the legal moves in a repeatable order. Empty if the game is over."""
        if self.over and self.over.holds(position):
            return ()
        offered = self.moves(position)
        # A tuple of our own: the engine may have handed us the list in its cache.
        moves: tuple[Any, ...] = call_user_code(
            f"listing what {self.moves} returned", tuple, offered
        )
        if not moves and not self.may_stick:
            raise _stuck()
        if isinstance(offered, Set):  # whose order differs from one process to the next
            return sorted(moves, key=lambda move: format_snapshot(snapshot(move)))
        return moves


def at_random(seed: str, limit: int) -> Chooser:
    """Make a chooser that picks `limit` moves by the seed alone, and then stops."""
    # Of the generator's methods, only `random` is promised to be the same in every Python.
    draw = random.Random(seed).random
    left = limit

    def choose(moves: Sequence[Any]) -> int | None:
        nonlocal left
        if left == 0:
            return None
        left -= 1
        return int(draw() * len(moves))

    return choose


def as_listed(choices: Iterable[int]) -> Chooser:
    """Make a chooser that picks the moves at these positions, up to one that is not on offer."""
    remaining = iter(choices)

    def choose(moves: Sequence[Any]) -> int | None:
        choice = next(remaining, None)
        if choice is None or choice >= len(moves):
            return None
        return choice

    return choose


def _stuck() -> Fault:
    remedy = "If the game ends here, have `over` say so, or set `stuck: stop` under `playouts`."
    return Fault("stuck", "no legal move in an unfinished game", notes=[("remedy", remedy)])


def _not_deterministic() -> Fault:
    message = "could not tell: the same moves led to another position when played again"
    remedy = "Have `start` make a new game each time, with nothing left from the last."
    return Fault("not-deterministic", message, notes=[("remedy", remedy)])


def _too_many_sequences() -> Fault:
    message = f"could not tell: sequences were still left after {MOST_MOVES_IN_DEPTH:,} moves"
    return Fault("too-deep", message, notes=[("remedy", "Lower `depth`, or offer fewer moves.")])
