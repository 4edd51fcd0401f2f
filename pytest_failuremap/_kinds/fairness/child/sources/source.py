"""What a run needs of a generator, whatever its language."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ..js_numbers import js_number
from ..observation import GeneratorFault

Positions = tuple[float | None, float]
"""The two positions that a generator is given."""
ChosenDraws = tuple[float, ...]
"""Draws chosen in advance. Once they are used up, the LCG takes over, from the seed."""


def question(state: Positions, draws: Sequence[Sequence[float]]) -> list[tuple[str, str]]:
    """What a call that went wrong was given. Its draws follow those that led to it."""
    before = "blank" if state[0] is None else js_number(state[0])
    return [
        ("from", f"previous_previous_y = {before}, previous_y = {js_number(state[1])}"),
        ("draws", "; then ".join(", ".join(map(js_number, values)) for values in draws)),
    ]


class Generated(NamedTuple):
    values: list[float]
    draws: list[int]
    fault: GeneratorFault | None
    """What went wrong in the call after the last value. Its message says what the call did."""


class Source(Protocol):
    file: str
    script: ChosenDraws | None
    """The draws of the probe in progress, if that can be known."""

    @property
    def calls(self) -> int:
        """How many calls are known to have returned. Another thread reads this."""

    def walk(self, count: int) -> Generated:
        """The next transitions of the seeded run."""

    def probe(self, states: Sequence[Positions], scripts: Sequence[ChosenDraws]) -> Generated:
        """One transition from each state with each script, state by state."""

    def close(self) -> None: ...
