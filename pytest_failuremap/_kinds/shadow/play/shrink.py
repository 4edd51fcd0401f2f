"""Looks for a shorter game with the same fault.

Effort is counted in moves and never in seconds, so the answer is the same on every machine.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Sequence
from itertools import count
from typing import Any, NamedTuple

from pytest_failuremap._kinds.shadow.sides.faults import Fault
from pytest_failuremap._kinds.shadow.states.snapshot import (
    MISSING,
    Container,
    format_snapshot,
    snapshot,
)

from .playout import Chooser, Playouts, as_listed, at_random
from .step import Step

_FRUITLESS_DETOURS = 200  # in a row, after which no more are tried
_WORD = re.compile(r"[^\W\d]+")  # letters and underscores
_NOTHING_ALIKE = 1000  # the distance between two moves that cannot be compared part by part


class ShortGame(NamedTuple):
    """The shortest game that was found to end in a fault."""

    steps: list[Step]
    was_cut_short: bool
    """Whether the budget ran out while there were still moves to try leaving out."""


def shrink(playouts: Playouts, failed: Step, fault: Fault, effort: int) -> ShortGame | None:
    """Look for a short game that ends in the fault. None if it does not come again.

    `failed` is the step that met the fault, and `effort` the most moves that the search may play.
    """
    search = _ShrinkSearch(playouts, failed, fault)
    # First the game is played as it was, at no cost to the budget.
    search.effort = failed.trail.length + 1
    if not search.attempt(0, as_listed(failed.trail.choices())):
        return None
    search.effort = effort
    search.run()
    return ShortGame(search.best, search.has_untried_cuts)


def same_fault(step: Step, fault: Fault) -> Fault | None:
    """Return the step's fault that has this one's signature, unless it is a known bug."""
    for candidate in step.faults:
        if candidate.signature == fault.signature and not candidate.known_bugs:
            return candidate
    return None


class _ShrinkSearch:
    """Holds the shortest game so far, and the effort that is left to spend on a shorter one."""

    def __init__(self, playouts: Playouts, failed: Step, fault: Fault) -> None:
        self._playouts = playouts
        self._fault = fault
        self.best: list[Step] = []
        self.effort = 0
        self.has_untried_cuts = False
        # Two bugs may spoil one field. With no `kind_of` to tell them apart, a shorter game must
        # end in a move with the same words as the one that failed. None if any move will do.
        self._last_move: Hashable | None = None
        if fault.status == "diverged" and playouts.sides.criteria.kind_of is None:
            self._last_move = _without_numbers(failed.move)

    def run(self) -> None:
        """Shorten `best`: by leaving moves out, by playing other moves, and by leaving more out."""
        self._cut(until=self.effort // 3)
        # Where every move is needed, as in counting up to a limit, other moves may be quicker.
        self.attempt(0, lambda moves: len(moves) - 1)  # always the last legal move
        self.attempt(0, lambda moves: 0)  # always the first
        self._take_detours()
        if self.has_untried_cuts:
            self._cut(until=0)

    def attempt(self, kept: int, choose: Chooser) -> bool:
        """Go on from the first `kept` steps of `best`, with the moves that `choose` picks.

        If that meets the fault sooner, it becomes `best`, and True is returned.
        """
        start = self.best[:kept]
        self.effort -= self._playouts.cost_of_resuming(start)
        if self.effort <= 0:
            return False
        steps = list(start)

        def choose_within_limits(moves: Sequence[Any]) -> int | None:
            is_too_long = bool(self.best) and len(steps) + 1 >= len(self.best)
            if is_too_long or self.effort <= 0:
                return None
            self.effort -= 1
            return choose(moves)

        for step in self._playouts.walk(choose_within_limits, start):
            steps.append(step)
            is_shorter = not self.best or len(steps) < len(self.best)
            if is_shorter and self._is_the_fault(step):
                self.best = steps
                return True
            if step.fault and step.fault.stops_the_code:
                self.effort = 0  # ends the search, rather than risk another hang or exit
        return False

    def _is_the_fault(self, step: Step) -> bool:
        if same_fault(step, self._fault) is None:
            return False
        return self._last_move is None or self._last_move == _without_numbers(step.move)

    def _cut(self, until: int) -> None:
        """Leave out runs of moves, until the effort that is left falls to `until`.

        Long runs are tried first, and late ones before early ones, as they cost least.
        """
        self.has_untried_cuts = False
        size = len(self.best) - 1
        while size:
            end = len(self.best) - 1
            while end >= size:
                if self.effort <= until:
                    self.has_untried_cuts = True
                    return
                # Leave out `best[end - size : end]`, and repeat what follows it.
                rest = [step for step in self.best[end:] if step.move is not MISSING]
                was_cut = self.attempt(end - size, _repeating(rest))
                stride = size if was_cut else max(1, size // 2)
                end = min(end - stride, len(self.best) - 1)
            size = min(size * 2 // 3, len(self.best) - 1)

    def _take_detours(self) -> None:
        """Try for a shorter game by keeping the first moves of `best`, and playing on at random."""
        fruitless = 0
        for seed in count():
            if self.effort <= 0 or len(self.best) < 2 or fruitless == _FRUITLESS_DETOURS:
                return
            # Each try keeps about a third of the game more than the last, and wraps round.
            a_third_further = seed * len(self.best) // 3
            kept = a_third_further % (len(self.best) - 1)
            fruitless += 1
            if self.attempt(kept, at_random(f"detour/{seed}", len(self.best))):
                fruitless = 0
                self._cut(until=0)


def _without_numbers(move: Any) -> Hashable:
    """Return the set of words in a move's text, or the move itself if it is an integer.

    So `("place", 3)` and `("place", 5)` give the same. In a shorter game the failing move keeps its
    words, but its turn, player or cell may be another.
    """
    if isinstance(move, int):
        return move
    return frozenset(_WORD.findall(format_snapshot(snapshot(move))))


def _repeating(steps: Sequence[Step]) -> Chooser:
    """Make a chooser that repeats these steps' moves as nearly as the rules allow.

    After a cut, a move may have another number, time or player, or be illegal.
    """
    remaining = iter(steps)

    def choose(moves: Sequence[Any]) -> int | None:
        step = next(remaining, None)
        if step is None:
            return None
        distance = _distance_from(step.move)
        old = step.trail.choice
        if old < len(moves) and distance(moves[old]) == 0:
            return old
        # The most similar move, and of those the nearest to the old position in the list.
        return min(range(len(moves)), key=lambda new: (distance(moves[new]), abs(new - old)))

    return choose


def _distance_from(move: Any) -> Callable[[Any], int]:
    """Make a function that counts the parts in which another move differs from this one."""
    wanted = snapshot(move)

    def distance(other: Any) -> int:
        offered = snapshot(other)
        if isinstance(wanted, Container) and wanted.is_like(offered):
            keys = wanted.parts | offered.parts
            return sum(wanted.parts.get(key) != offered.parts.get(key) for key in keys)
        if type(wanted) is type(offered) is tuple and len(wanted) == len(offered):
            return sum(old != new for old, new in zip(wanted, offered, strict=True))
        return 0 if wanted == offered else _NOTHING_ALIKE

    return distance
