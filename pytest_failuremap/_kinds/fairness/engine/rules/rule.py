"""What every rule does: find its violations in a block, put one into words, and give a chart."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import MappingProxyType
from typing import Generic, NamedTuple, TypeVar

from pytest_failuremap._kinds.fairness.engine.blocks.block import Block

_Block = TypeVar("_Block", bound=Block)


class Breach(NamedTuple):
    message: str
    limit: str = ""
    margin: float | None = None
    """How far past the limit it went."""
    is_undefined: bool = False
    """The rule could not be worked out. That fails a check, but catches no known-bad code."""


class Reading(NamedTuple):
    """What a rule measured at one transition, for its chart."""

    value: float
    limits: Mapping[str, float]
    note: str = ""
    """To show in place of the value."""


class Rule(ABC, Generic[_Block]):
    """`explain` and `reading` are about the block that was checked last."""

    name: str
    quantity = ""
    """What its chart shows. A rule without one has no chart."""
    span = 1
    """How many transitions in a row one verdict rests on."""
    names: frozenset[str] = frozenset()
    """All that its expressions read, if it has any."""
    params: Mapping[str, float | str] = MappingProxyType({})

    @abstractmethod
    def check(self, block: _Block) -> tuple[int, list[int]]:
        """How many of the transitions it applied to, and the indexes of those that broke it."""

    @abstractmethod
    def explain(self, block: _Block, index: int) -> Breach: ...

    def reading(self, block: _Block, index: int) -> Reading | None:
        """None where the rule did not apply."""
        return None
