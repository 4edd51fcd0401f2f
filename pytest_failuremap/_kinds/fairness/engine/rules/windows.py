"""`count`, `distinct`, `sum`, `lowest` and `highest` over the last so many records.

Each record is added once and dropped once, so a long window costs no more time than a short one.
"""

import operator
from collections import Counter, deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Protocol

from pytest_failuremap._kinds.fairness.engine.blocks.block import NoValue

# Any double times 2 ** 1074 is a whole number, so sums of them are exact and do not drift.
_SCALE_BITS = 1074
_SCALE = 1 << _SCALE_BITS


class _Total(Protocol):
    """An aggregate that is kept up to date as values enter a window and leave it, oldest first."""

    def add(self, value: Any) -> None: ...
    def drop(self, value: Any) -> None: ...
    def result(self) -> float | NoValue: ...


class Window:
    """One aggregate, over a window that slides through a run."""

    def __init__(self, function: str, size: int) -> None:
        self._total = _TOTALS[function]()
        self._size = size
        self._values: deque[Any] = deque()
        self._blanks = 0
        self._missing: deque[NoValue] = deque()

    def slide(self, values: Iterable[Any]) -> list[Any]:
        """Take the next records' values, and give the aggregate of the window that ends at each.

        A value of None is a blank, such as `prev.gap` at the first record, and a `NoValue` is an
        error. If the window holds an error, the result is the oldest one. Otherwise it is None
        while the window holds a blank or is not yet full.
        """
        results: list[Any] = []
        for value in values:
            self._add(value)
            if len(self._values) > self._size:
                self._drop_oldest()
            if self._missing:
                results.append(self._missing[0])
            elif self._blanks or len(self._values) < self._size:
                results.append(None)
            else:
                results.append(self._total.result())
        return results

    def _add(self, value: Any) -> None:
        self._values.append(value)
        if value is None:
            self._blanks += 1
        elif type(value) is NoValue:
            self._missing.append(value)
        else:
            self._total.add(value)

    def _drop_oldest(self) -> None:
        value = self._values.popleft()
        if value is None:
            self._blanks -= 1
        elif type(value) is NoValue:
            self._missing.popleft()
        else:
            self._total.drop(value)


class _Count:
    """Counts the values that are true."""

    def __init__(self) -> None:
        self._count = 0

    def add(self, value: float) -> None:
        self._count += bool(value)

    def drop(self, value: float) -> None:
        self._count -= bool(value)

    def result(self) -> float:
        return self._count


class _Distinct:
    """Counts the different values."""

    def __init__(self) -> None:
        self._counts: Counter[float | str] = Counter()

    def add(self, value: float | str) -> None:
        self._counts[value] += 1

    def drop(self, value: float | str) -> None:
        self._counts[value] -= 1
        if not self._counts[value]:
            self._counts.pop(value)

    def result(self) -> float:
        return len(self._counts)


class _Sum:
    """Adds values exactly, as whole multiples of 1 / `_SCALE`."""

    def __init__(self) -> None:
        self._scaled = 0

    def add(self, value: float) -> None:
        numerator, power_of_two = value.as_integer_ratio()
        # This adds `value * _SCALE`. The `bit_length` of 2 ** n is n + 1.
        self._scaled += numerator << (_SCALE_BITS + 1 - power_of_two.bit_length())

    def drop(self, value: float) -> None:
        self.add(-value)

    def result(self) -> float | NoValue:
        try:
            return self._scaled / _SCALE
        except OverflowError:
            return NoValue("it overflows")


class _Extreme:
    """Finds the lowest or the highest value. `beats(a, b)` tells whether `a` is further out."""

    def __init__(self, beats: Callable[[float, float], bool]) -> None:
        self._beats = beats
        # The values that no later one beats, oldest first. So the first is the extreme.
        self._unbeaten: deque[float] = deque()

    def add(self, value: float) -> None:
        while self._unbeaten and self._beats(value, self._unbeaten[-1]):
            self._unbeaten.pop()
        self._unbeaten.append(value)

    def drop(self, value: float) -> None:
        if self._unbeaten[0] == value:
            self._unbeaten.popleft()

    def result(self) -> float:
        return self._unbeaten[0]


_TOTALS: dict[str, Callable[[], _Total]] = {
    "count": _Count,
    "distinct": _Distinct,
    "sum": _Sum,
    "lowest": partial(_Extreme, operator.lt),
    "highest": partial(_Extreme, operator.gt),
}
