"""What rules, plots and messages can ask of a stretch of a run, whatever made it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

BLOCK = 4096
"""Transitions are made, judged and forgotten this many at a time."""

COUNTERS = ("index", "transition")
"""The names by which a rule reads a record's position, from 0 and from 1."""

Record = dict[str, Any]
"""One transition's fields: numbers, text and booleans."""


class NoValue(NamedTuple):
    """Stands in a column where a value is missing, so that only a rule that reads it fails."""

    reason: str


class Block(ABC):
    """A stretch of a run's transitions, which rules read by column.

    An `index` is a place in the block, from 0. A `number` is a place in the whole run, from 1.
    """

    def __init__(self, numbers: Sequence[int], draws: Sequence[int]) -> None:
        self.numbers = numbers
        """The number of each transition."""
        self.draws = draws
        """How many draws each transition took. Empty for a trace."""

    def __len__(self) -> int:
        return len(self.numbers)

    def place(self, index: int) -> str:
        """Name a transition for a message, such as `transition 23`."""
        return f"transition {self.numbers[index]}"

    def column(self, name: str) -> Sequence[Any]:
        """Return a counter's or a field's value at each transition.

        None is a blank: a value that cannot exist yet, like the first `previous_previous_y`. A rule
        passes over a blank, whereas a `NoValue` fails it.
        """
        if name in COUNTERS:
            return [self.counter(name, index) for index in range(len(self))]
        return self.field(name)

    def counter(self, name: str, index: int) -> int:
        """Return the value of one of the `COUNTERS` at a transition."""
        return self.numbers[index] - 1 if name == "index" else self.numbers[index]

    def own_values(self, name: str) -> Iterable[tuple[int, Any]]:
        """Give each index at which the user's data has a field of this name, with its value.

        This serves `find_ambiguity`. A generator's moves have no fields of the user's, so give
        none.
        """
        return ()

    @abstractmethod
    def field(self, name: str) -> Sequence[Any]:
        """Return one field of each transition, with a `NoValue` where it is missing."""

    @abstractmethod
    def record(self, index: int) -> Record:
        """Return one transition as a player is given it."""

    def shown(self, index: int) -> Record:
        """Return one transition as a failure shows it."""
        return self.record(index)
