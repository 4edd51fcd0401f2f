"""What rules, plots and messages can ask of a stretch of a run, whatever made it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

BLOCK = 4096
"""Transitions are made, judged and forgotten this many at a time."""

Record = dict[str, Any]
"""One transition's fields: numbers, text and booleans."""


class NoValue(NamedTuple):
    """Stands in a column where a value is missing, so that only a rule that reads it fails."""

    reason: str


class Block(ABC):
    def __init__(self, numbers: Sequence[int], draws: Sequence[int]) -> None:
        self.numbers = numbers
        """Of each transition in its run, counted from 1."""
        self.draws = draws
        """How many draws each transition took. Empty for a trace."""

    def __len__(self) -> int:
        return len(self.numbers)

    def place(self, index: int) -> str:
        return f"transition {self.numbers[index]}"

    def column(self, name: str) -> Sequence[Any]:
        """What a rule reads under this name at each transition. A blank is None."""
        if name == "transition":
            return self.numbers
        if name == "index":
            return [number - 1 for number in self.numbers]
        return self.field(name)

    @abstractmethod
    def field(self, name: str) -> Sequence[Any]:
        """The column of one of the records' own fields."""

    @abstractmethod
    def record(self, index: int) -> Record:
        """One transition, as a player is given it."""

    def shown(self, index: int) -> Record:
        """One transition, as a failure shows it."""
        return self.record(index)
