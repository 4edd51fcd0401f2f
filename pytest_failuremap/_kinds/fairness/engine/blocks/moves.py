"""A block of moves from position to position, held by column so that most work is done in C."""

from collections.abc import Sequence
from functools import cached_property
from operator import sub
from typing import Any, NamedTuple

from pytest_failuremap._kinds.fairness.engine.js_numbers import js_number

from .block import Block, NoValue, Record

FLAGS = ("large_move", "continuation_limit_applies", "forbidden_continuation")
COLUMNS = ("transition", "previous_previous_y", "previous_y", "next_y", "delta_y", *FLAGS)
CSV_HEADER = ",".join(COLUMNS) + "\n"

Row = tuple[int, float | None, float, float]
"""The first four columns, from which the rest follow."""


class Limits(NamedTuple):
    """All in the units of the positions. None where the contract has no such rule."""

    low: float | None = None
    high: float | None = None
    max_step: float | None = None
    large_move: float | None = None
    severe_move: float | None = None
    continuation: float | None = None
    tolerance: float = 0.0
    draws: int | None = None


class Moves(Block):
    def __init__(
        self,
        limits: Limits,
        numbers: Sequence[int],
        before: Sequence[float | None],
        previous: Sequence[float],
        following: Sequence[float],
        draws: Sequence[int] = (),
    ) -> None:
        super().__init__(numbers, draws)
        self.limits = limits
        self.before = before
        self.previous = previous
        self.following = following
        self.deltas: list[float] = list(map(sub, following, previous))
        self.sizes: list[float] = list(map(abs, self.deltas))

    def field(self, name: str) -> Sequence[Any]:
        if name in self.columns:
            return self.columns[name]
        return [NoValue(f"a generator's transitions have no field `{name}`")] * len(self)

    def record(self, index: int) -> Record:
        return {name: cells[index] for name, cells in self.columns.items()}

    def shown(self, index: int) -> Record:
        previous, following = self.previous[index], self.following[index]
        return {"previous_y": previous, "next_y": following, "delta_y": self.deltas[index]}

    def row(self, index: int) -> Row:
        return self.numbers[index], self.before[index], self.previous[index], self.following[index]

    @cached_property
    def span(self) -> tuple[float, float]:
        return min(self.following), max(self.following)

    @cached_property
    def largest(self) -> float:
        return max(self.sizes)

    def larger_than(self, size: float | None) -> list[int]:
        """The indexes of the moves that are larger. The lists below hold indexes too."""
        if size is None or self.largest <= size:
            return []
        return [i for i, own in enumerate(self.sizes) if own > size]

    @cached_property
    def large(self) -> list[int]:
        return self.larger_than(self.limits.large_move)

    @cached_property
    def severe(self) -> list[int]:
        return self.larger_than(self.limits.severe_move)

    @cached_property
    def protected(self) -> list[int]:
        """Moves in the direction of a severe move just before. Standing still has no direction."""
        severe = self.limits.severe_move
        if severe is None:
            return []
        indexes = []
        for index in self._may_follow_severe():
            before = self.before[index]
            last_move = 0 if before is None else self.previous[index] - before
            move = self.deltas[index]
            if (last_move > severe and move > 0) or (last_move < -severe and move < 0):
                indexes.append(index)
        return indexes

    @cached_property
    def forbidden(self) -> list[int]:
        if self.limits.continuation is None:
            return []
        most = self.limits.continuation + self.limits.tolerance
        return [i for i in self.protected if self.sizes[i] > most]

    @cached_property
    def columns(self) -> dict[str, Sequence[Any]]:
        flags = map(self._flags, (self.large, self.protected, self.forbidden))
        values = (self.numbers, self.before, self.previous, self.following, self.deltas, *flags)
        return dict(zip(COLUMNS, values, strict=True))

    def as_csv(self) -> str:
        # A position is written three times, in successive rows, and spelt once.
        spelt = {y: "" if y is None else js_number(y) for y in {*self.before, *self.previous}}
        return "".join(
            f"{number},{spelt[before]},{spelt[previous]},{spelt.get(y) or js_number(y)},"
            f"{js_number(delta)},{large},{applies},{forbidden}\n"
            for number, before, previous, y, delta, large, applies, forbidden in zip(
                *self.columns.values(), strict=True
            )
        )

    def _may_follow_severe(self) -> Sequence[int]:
        return range(len(self))

    def _flags(self, indexes: list[int]) -> list[int]:
        flags = [0] * len(self)
        for index in indexes:
            flags[index] = 1
        return flags


class ChainedMoves(Moves):
    """Moves that each start where the last one ended."""

    def _may_follow_severe(self) -> Sequence[int]:
        count = len(self)
        return [0, *[index + 1 for index in self.severe if index + 1 < count]]
