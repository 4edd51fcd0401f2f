"""The limits on a run without the fix, which follow from what the passing run took."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from .outcomes import PytestResults

# Generous, because a busy machine must not look like a bug.
_TIME_FACTOR = 10
_SPARE_TEST_SECONDS = 3.0
_SPARE_LOAD_SECONDS = 20.0
_SECONDS_IF_UNKNOWN = 30.0
_MEMORY_FACTOR = 2
_SPARE_MEMORY = 256 << 20
_MEMORY_IF_UNKNOWN = 4 << 30


@dataclass(frozen=True)
class Caps:
    """Limits of time and memory. With no run to go by, they are for tests of any usual size."""

    passing: PytestResults | None = None
    """A run of the same tests with the fix."""

    @property
    def load_seconds(self) -> float:
        """The time allowed for pytest to start and collect."""
        if self.passing is None:
            return _SECONDS_IF_UNKNOWN
        return _TIME_FACTOR * self.passing.load_seconds + _SPARE_LOAD_SECONDS

    def test_seconds(self, node_id: str) -> float:
        """Return the time allowed for the body of one test."""
        outcome = self.passing.tests.get(node_id) if self.passing else None
        if outcome is None:
            return _SECONDS_IF_UNKNOWN
        return _TIME_FACTOR * outcome.seconds + _SPARE_TEST_SECONDS

    @cached_property
    def setup_seconds(self) -> float:
        """The time allowed for one set-up or teardown.

        Whichever test comes first or last pays for shared fixtures, so this allows for all tests.
        """
        if self.passing is None:
            return _SECONDS_IF_UNKNOWN
        total = sum(outcome.seconds for outcome in self.passing.tests.values())
        return _TIME_FACTOR * total + _SPARE_TEST_SECONDS

    @property
    def memory(self) -> int:
        """The bytes of writable memory allowed to each process of the run. Only Linux caps it."""
        if self.passing is None or not self.passing.memory:
            return _MEMORY_IF_UNKNOWN
        return _MEMORY_FACTOR * self.passing.memory + _SPARE_MEMORY
