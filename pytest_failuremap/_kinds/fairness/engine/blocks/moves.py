"""A block of moves from position to position, held by column so that most work is done in C."""

from collections.abc import Sequence
from functools import cached_property
from operator import sub
from typing import Any, NamedTuple

from pytest_failuremap._kinds.fairness.engine.js_numbers import js_number

from .block import Block, NoValue, Record

FLAGS = ("large_move", "continuation_limit_applies", "forbidden_continuation")
COLUMNS = ("transition", "previous_previous_y", "previous_y", "next_y", "delta_y", *FLAGS)
"""The columns of a generator's CSV file, which are also the fields that its rules can read."""
CSV_HEADER = ",".join(COLUMNS) + "\n"

Row = tuple[int, float | None, float, float]
"""The first four columns, from which the rest follow."""


class Limits(NamedTuple):
    """The numbers of the built-in rules. Each is None if the contract has no such rule.

    All but `draws` are in the units of the positions, even those that a contract gives as shares.
    """

    low: float | None = None
    high: float | None = None
    max_step: float | None = None
    large_move: float | None = None
    """A larger move is counted as large. That breaks no rule."""
    severe_move: float | None = None
    """After a larger move, the next one in the same direction is held to `continuation`."""
    continuation: float | None = None
    tolerance: float = 0.0
    draws: int | None = None


class Moves(Block):
    """Transitions that each go from the position `previous` to the position `following`.

    `before` is the position before `previous`, or None at the start of a run.
    """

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
    def y_range(self) -> tuple[float, float]:
        """The lowest and the highest position that is moved to."""
        return min(self.following), max(self.following)

    @cached_property
    def largest(self) -> float:
        """The size of the largest move."""
        return max(self.sizes)

    def larger_than(self, size: float | None) -> list[int]:
        """Return the indexes of the moves larger than `size`. There are none if `size` is None."""
        if size is None or self.largest <= size:
            return []
        return [index for index, move_size in enumerate(self.sizes) if move_size > size]

    @cached_property
    def large(self) -> list[int]:
        """The indexes of the large moves."""
        return self.larger_than(self.limits.large_move)

    @cached_property
    def severe(self) -> list[int]:
        """The indexes of the severe moves."""
        return self.larger_than(self.limits.severe_move)

    @cached_property
    def continuations(self) -> list[int]:
        """The indexes of the moves that go on in the direction of a severe move just before.

        Standing still has no direction.
        """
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
        """The indexes of the moves that go on after a severe one by more than the limit."""
        if self.limits.continuation is None:
            return []
        most = self.limits.continuation + self.limits.tolerance
        return [i for i in self.continuations if self.sizes[i] > most]

    @cached_property
    def columns(self) -> dict[str, Sequence[Any]]:
        """The values of each of the `COLUMNS`."""
        flags = [
            self._flags(indexes) for indexes in (self.large, self.continuations, self.forbidden)
        ]
        values = (self.numbers, self.before, self.previous, self.following, self.deltas, *flags)
        return dict(zip(COLUMNS, values, strict=True))

    def as_csv(self) -> str:
        """Return the moves as lines of CSV, without the header."""
        # A position is written three times, in successive rows, and spelt once.
        spelt = {}
        for y in {*self.before, *self.previous}:
            spelt[y] = "" if y is None else js_number(y)
        lines = []
        rows = zip(*self.columns.values(), strict=True)
        for number, before, previous, y, delta, large, applies, forbidden in rows:
            lines.append(
                f"{number},{spelt[before]},{spelt[previous]},{spelt.get(y) or js_number(y)},"
                f"{js_number(delta)},{large},{applies},{forbidden}\n"
            )
        return "".join(lines)

    def _may_follow_severe(self) -> Sequence[int]:
        """Return the indexes at which the move before may have been severe."""
        return range(len(self))

    def _flags(self, indexes: list[int]) -> list[int]:
        """Return a column that is 1 at these indexes and 0 elsewhere."""
        flags = [0] * len(self)
        for index in indexes:
            flags[index] = 1
        return flags


class ChainedMoves(Moves):
    """Moves that each start where the last one ended, as those of an unbroken run do.

    That makes `continuations` quicker: only the moves just after severe ones need a look.
    """

    def _may_follow_severe(self) -> Sequence[int]:
        count = len(self)
        after_severe = [index + 1 for index in self.severe if index + 1 < count]
        return [0, *after_severe]  # the first may follow a severe move of the block before
