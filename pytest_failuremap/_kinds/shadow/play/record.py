"""What is kept of one scenario, game or trace, for all the checks that need it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from pytest_failuremap._kinds.shadow.sides.faults import Fault, Signature
from pytest_failuremap._kinds.shadow.states.paths import Pattern

from .step import Step

_Key = TypeVar("_Key", bound=Hashable)


@dataclass(frozen=True)
class MoveSource:
    """Where the moves of one run come from."""

    type: Literal["scenario", "game", "depth", "trace"]
    name: str
    """A scenario's or a trace's name, a game's number, or the depth."""

    @property
    def check_name(self) -> tuple[str, str]:
        """The group and the label of its check."""
        if self.type in ("game", "depth"):
            return "playout", f"{self.type}-{self.name}"
        return self.type, self.name

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


@dataclass(frozen=True, eq=False)
class Occurrence:
    """A step worth telling of. Its trail says how to get there again."""

    source: MoveSource
    step: Step
    fault: Fault | None = None


@dataclass
class PlayRecord:
    """Counts, and the earliest occurrence of each thing. Other states go, as games may be long."""

    source: MoveSource
    counts: Counter[str] = field(default_factory=Counter)
    """Moves by what became of them, such as `matched`."""
    counts_by_kind: Counter[tuple[str, str]] = field(default_factory=Counter)
    accepted_moves: int = 0
    fields_found: set[Pattern] = field(default_factory=set)
    faults: dict[Signature, Occurrence] = field(default_factory=dict)
    """Each different fault that fails the run."""
    dead_ends: set[tuple[int, ...]] = field(default_factory=set)
    """The choices that led to each fault or known bug which ended a game."""
    broken: dict[str, Occurrence] = field(default_factory=dict)
    """By invariant."""

    hatch_uses: Counter[str] = field(default_factory=Counter)
    faulty_hatches: dict[str, Occurrence] = field(default_factory=dict)
    known_bug_uses: Counter[str] = field(default_factory=Counter)
    known_bugs: dict[str, Occurrence] = field(default_factory=dict)
    faulty_known_bugs: dict[str, Occurrence] = field(default_factory=dict)
    covered: Counter[str] = field(default_factory=Counter)
    faulty_covers: dict[str, Occurrence] = field(default_factory=dict)

    caught: dict[str, Occurrence] = field(default_factory=dict)
    crashed: dict[str, Occurrence] = field(default_factory=dict)
    """Known-bad shadows that failed in some way which says nothing of the comparison."""
    taken_for_known_bug: dict[str, Occurrence] = field(default_factory=dict)
    """Known-bad shadows whose divergence was taken for a known bug."""
    hatches_that_see_no_op: set[str] = field(default_factory=set)
    hatches_that_hide_no_op: dict[str, Occurrence] = field(default_factory=dict)
    hatches_with_idle_shadow: dict[str, Occurrence] = field(default_factory=dict)
    known_bugs_that_hide_no_op: dict[str, Occurrence] = field(default_factory=dict)

    @property
    def compared(self) -> int:
        return self.counts["matched"] + self.counts["excused"]

    @property
    def failure(self) -> Occurrence | None:
        """The fault that took the fewest moves."""
        return earliest(self.faults.values())

    def note(
        self, earliest: dict[_Key, Occurrence], key: _Key, step: Step, fault: Fault | None = None
    ) -> None:
        """Keep an occurrence in one of this run's tables, unless that has one as early."""
        if key not in earliest or step.trail.length < earliest[key].step.trail.length:
            earliest[key] = Occurrence(self.source, step, fault)


def earliest(occurrences: Iterable[Occurrence]) -> Occurrence | None:
    """The occurrence that took the fewest moves."""
    return min(occurrences, key=lambda occurrence: occurrence.step.trail.length, default=None)


def first_occurrence(occurrences: Iterable[Occurrence | None]) -> Occurrence | None:
    """The first that is not None. It reads no further, so no game is played without need."""
    return next(filter(None, occurrences), None)
