"""Looks for a shorter game with the same fault. Effort is counted in moves and never in seconds,
so the answer is the same on every machine."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

from ..sides.faults import Fault
from ..sides.loader import Game, LoadedFunctions
from ..states.snapshot import MISSING, Node, snapshot
from .playout import Chooser, as_listed, at_random, walk
from .step import Step

_FRUITLESS_DETOURS = 40


def shrink(
    subject: LoadedFunctions, game: Game, choices: Sequence[int], fault: Fault, effort: int
) -> list[Step] | None:
    """The steps up to and with the fault, or None if `choices` do not lead to it again."""
    search = _Search(subject, game, fault)
    search.effort = len(choices) + 1
    if not search.attempt(0, as_listed(choices)):
        return None
    search.effort = effort
    search.run()
    return search.best


def same_fault(step: Step, fault: Fault) -> Fault | None:
    return next((found for found in step.faults if found.signature == fault.signature), None)


class _Search:
    def __init__(self, subject: LoadedFunctions, game: Game, fault: Fault) -> None:
        self._subject, self._game, self._fault = subject, game, fault
        self.best: list[Step] = []
        self.effort = 0

    def run(self) -> None:
        reserve = self.effort // 3
        self._cut(until=reserve)
        # Where every move is needed, as in counting up to a limit, other moves may be quicker.
        self.attempt(0, lambda moves: len(moves) - 1)
        self.attempt(0, lambda moves: 0)
        fruitless = 0
        for seed in count():
            if self.effort <= 0 or len(self.best) < 2 or fruitless == _FRUITLESS_DETOURS:
                return
            kept = seed * len(self.best) // 3 % (len(self.best) - 1)
            fruitless += 1
            if self.attempt(kept, at_random(f"detour/{seed}", len(self.best))):
                fruitless = 0
                self._cut(until=0)

    def _cut(self, until: int) -> None:
        """Leave out runs of moves: long ones first, and late ones first as they cost least."""
        size = len(self.best) - 1
        while size:
            end = len(self.best) - 1
            while end >= size and self.effort > until:
                rest = [step for step in self.best[end:] if step.move is not MISSING]
                was_cut = self.attempt(end - size, _like(rest))
                end = min(end - (size if was_cut else max(1, size // 2)), len(self.best) - 1)
            size = min(size * 2 // 3, len(self.best) - 1)

    def attempt(self, kept: int, choose: Chooser) -> bool:
        """Go on from the first `kept` steps, and keep the game if it meets the fault sooner."""
        steps = self.best[:kept]
        state = self.best[kept].before if kept else MISSING

        def choose_within_limits(moves: Sequence[Any]) -> int | None:
            is_too_long = bool(self.best) and len(steps) + 1 >= len(self.best)
            if is_too_long or self.effort <= 0:
                return None
            self.effort -= 1
            return choose(moves)

        for step in walk(self._subject, self._game, choose_within_limits, state):
            steps.append(step)
            if same_fault(step, self._fault) and (not self.best or len(steps) < len(self.best)):
                self.best = steps
                return True
        return False


def _like(steps: Sequence[Step]) -> Chooser:
    """Repeat these moves as nearly as the rules allow. After a cut, a move may have another
    number, time or player, or be illegal."""
    remaining = iter(steps)

    def choose(moves: Sequence[Any]) -> int | None:
        if (step := next(remaining, None)) is None:
            return None
        distance = _distance_from(step.move)
        if step.choice < len(moves) and not distance(moves[step.choice]):
            return step.choice
        return min(range(len(moves)), key=lambda n: (distance(moves[n]), abs(n - step.choice)))

    return choose


def _distance_from(move: Any) -> Callable[[Any], int]:
    wanted = snapshot(move)

    def distance(other: Any) -> int:
        found = snapshot(other)
        if isinstance(wanted, Node) and isinstance(found, Node) and wanted[:2] == found[:2]:
            keys = wanted.parts | found.parts
            return sum(wanted.parts.get(key) != found.parts.get(key) for key in keys)
        if type(wanted) is type(found) is tuple and len(wanted) == len(found):
            return sum(one != other for one, other in zip(wanted, found, strict=True))
        return 0 if wanted == found else 1000

    return distance
