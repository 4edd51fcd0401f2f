"""What every rule does: find its violations in a block, put one into words, and give a chart."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import MappingProxyType
from typing import Generic, NamedTuple, TypeVar

from pytest_failuremap._kinds.fairness.engine.blocks.block import Block

_Block = TypeVar("_Block", bound=Block)


class Breach(NamedTuple):
    """How one transition broke a rule, in words that follow its place: `moved 170, over ...`."""

    message: str
    limit: str = ""
    """The condition that should have held, with its numbers in full."""
    margin: float | None = None
    """How far past the limit it went."""
    is_undefined: bool = False
    """The rule could not be worked out. That fails a check, but catches no known-bad code."""


class Reading(NamedTuple):
    """What a rule measured at one transition, for its chart."""

    value: float
    limits: Mapping[str, float]
    """The limits to draw beside the value, by their labels."""
    note: str = ""
    """To show in place of the value."""


class Rule(ABC, Generic[_Block]):
    """Checks the blocks of one run, in order.

    A rule may remember earlier blocks. `explain` and `reading` must be given the block that was
    checked last.
    """

    name: str
    quantity = ""
    """What its chart shows. A rule without one has no chart."""
    span = 1
    """How many transitions in a row it reads to judge one: 7 for `window: 7`, 8 with `prev.`."""
    names: frozenset[str] = frozenset()
    """All the names that its expressions read, if it has any."""
    params: Mapping[str, float | str] = MappingProxyType({})
    """The run's params, in a rule that has expressions. They are for `find_ambiguity`."""

    @abstractmethod
    def check(self, block: _Block) -> tuple[int, list[int]]:
        """Return how many transitions the rule applied to, and the indexes that broke it."""

    @abstractmethod
    def explain(self, block: _Block, index: int) -> Breach:
        """Say how the transition at this index broke the rule."""

    def reading(self, block: _Block, index: int) -> Reading | None:
        """Return what the rule measured at this index, or None if it did not apply there."""
        return None
