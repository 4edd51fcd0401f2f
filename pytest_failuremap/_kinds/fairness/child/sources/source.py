"""What a run needs of a generator or a sequence, whatever its language."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from pytest_failuremap._kinds.fairness.engine.js_numbers import js_number
from pytest_failuremap._kinds.fairness.engine.lead_up import list_draws
from pytest_failuremap._kinds.fairness.engine.observation import GeneratorFault

Positions = tuple[float | None, float]
"""The two positions that a generator is given."""
ChosenDraws = tuple[float, ...]
"""A "script": the values that one transition's first calls of `random()` are made to return.

Further calls get the LCG's.
"""


class Generated(NamedTuple):
    """What a batch of calls gave, up to the first that went wrong."""

    values: list[Any]
    """Positions from a generator, and records from a sequence."""
    draws: list[int]
    """How many draws each value took."""
    fault: GeneratorFault | None
    """What went wrong in the call after the last value. Its message says what the call did."""


class Source(Protocol):
    """The user's generator or sequence, loaded and ready to be called."""

    file: str
    seed: int
    """The LCG's state at the first transition. A sequence's module may draw as it loads."""
    script: ChosenDraws | None
    """The chosen draws of the call in progress, if that can be known."""

    @property
    def calls(self) -> int:
        """How many calls are known to have returned. Another thread reads this."""

    def walk(self, count: int) -> Generated:
        """Make the run's next transitions."""

    def close(self) -> None: ...


class GeneratorSource(Source, Protocol):
    """A source that can also be called out of order, as its arguments are all of its state."""

    def probe(self, states: Sequence[Positions], scripts: Sequence[ChosenDraws]) -> Generated:
        """Call the generator once for each state and script: all the scripts of a state in turn."""


class SequenceSource(Source, Protocol):
    """A source that can be started again."""

    def restart(self, chosen: Mapping[int, ChosenDraws]) -> None:
        """Begin a fresh sequence from the seed, with chosen draws for the records so indexed."""


def describe_call(state: Positions, draws: Sequence[Sequence[float]]) -> list[tuple[str, str]]:
    """Return rows that show what a failed call of a generator was given.

    `draws` has the draws of each transition that led to the call, and last the call's own.
    """
    before, previous = state
    before_text = "blank" if before is None else js_number(before)
    return [
        ("from", f"previous_previous_y = {before_text}, previous_y = {js_number(previous)}"),
        ("draws", "; then ".join(list_draws(transition) for transition in draws)),
    ]
