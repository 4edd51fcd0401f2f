"""What a run needs of a generator or a sequence, whatever its language."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from pytest_failuremap._kinds.fairness.engine.js_numbers import js_number
from pytest_failuremap._kinds.fairness.engine.lead_up import list_draws
from pytest_failuremap._kinds.fairness.engine.observation import GeneratorFault

Positions = tuple[float | None, float]
"""The two positions that a generator is given."""
ChosenDraws = tuple[float, ...]
"""The first draws of one transition, chosen in advance. After them the LCG takes over."""


class Generated(NamedTuple):
    values: list[Any]
    """Positions from a generator, and records from a sequence."""
    draws: list[int]
    fault: GeneratorFault | None
    """What went wrong in the call after the last value. Its message says what the call did."""


class Source(Protocol):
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
    def probe(self, states: Sequence[Positions], scripts: Sequence[ChosenDraws]) -> Generated:
        """Make one transition from each state with each script, state by state."""


class SequenceSource(Source, Protocol):
    def restart(self, chosen: Mapping[int, ChosenDraws]) -> None:
        """Begin a fresh sequence from the seed, with chosen draws for the records so indexed."""


def question(state: Positions, draws: Sequence[Sequence[float]]) -> list[tuple[str, str]]:
    """Rows that show what a failed call was given. Its draws follow those that led to it."""
    before = "blank" if state[0] is None else js_number(state[0])
    return [
        ("from", f"previous_previous_y = {before}, previous_y = {js_number(state[1])}"),
        ("draws", "; then ".join(map(list_draws, draws))),
    ]
