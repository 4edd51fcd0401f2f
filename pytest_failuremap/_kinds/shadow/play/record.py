"""What is kept of one scenario, game or trace, for all the checks that need it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from pytest_failuremap._kinds.shadow.sides.faults import Fault, FaultSignature
from pytest_failuremap._kinds.shadow.states.paths import Pattern

from .step import Step

_Key = TypeVar("_Key", bound=Hashable)


@dataclass(frozen=True)
class MoveSource:
    """One thing that a contract plays: a scenario, a trace, a random game, or all short games."""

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
    """A step that a check may report, with its source. Its trail says how to get there again."""

    source: MoveSource
    step: Step
    fault: Fault | None = None


@dataclass
class PlayRecord:
    """What happened when one source was played.

    Games may be long, so it keeps only counts, and the earliest occurrence of each event. Tables
    are keyed by the contract's label for the hatch, known bug or other entry.
    """

    source: MoveSource
    counts: Counter[str] = field(default_factory=Counter)
    """Moves by what became of them, such as `matched`."""
    counts_by_kind: Counter[tuple[str, str]] = field(default_factory=Counter)
    """The same, by the move's kind and then that word."""
    accepted_moves: int = 0
    """The moves that the canonical engine did not refuse, on which invariants were tried."""
    fields_found: set[Pattern] = field(default_factory=set)
    """The paths of `fields` that led to a value on some compared move."""
    faults: dict[FaultSignature, Occurrence] = field(default_factory=dict)
    """Each different fault that fails the source's check."""
    dead_ends: set[tuple[int, ...]] = field(default_factory=set)
    """The moves, as `Trail.choices`, of each game that was ended by a fault or a known bug."""
    broken: dict[str, Occurrence] = field(default_factory=dict)
    """The invariants that did not hold."""

    # For hatches, known bugs and `must_cover`: the moves that each met, and where its code failed.
    hatch_uses: Counter[str] = field(default_factory=Counter)
    faulty_hatches: dict[str, Occurrence] = field(default_factory=dict)
    known_bug_uses: Counter[str] = field(default_factory=Counter)
    known_bugs: dict[str, Occurrence] = field(default_factory=dict)
    faulty_known_bugs: dict[str, Occurrence] = field(default_factory=dict)
    covered: Counter[str] = field(default_factory=Counter)
    faulty_covers: dict[str, Occurrence] = field(default_factory=dict)

    caught: dict[str, Occurrence] = field(default_factory=dict)
    """Known-bad shadows that diverged. The one that does nothing is under NO_OP."""
    crashed: dict[str, Occurrence] = field(default_factory=dict)
    """Known-bad shadows that failed without diverging, as by raising. That is no catch."""
    taken_for_known_bug: dict[str, Occurrence] = field(default_factory=dict)
    """Known-bad shadows whose divergence fitted a known bug."""

    # For the `no-op` check, which asks whether a shadow that does nothing would be excused.
    hatches_that_see_no_op: set[str] = field(default_factory=set)
    """Hatches that excused the real shadow on a move, and would not excuse doing nothing there."""
    hatches_that_hide_no_op: dict[str, Occurrence] = field(default_factory=dict)
    """Hatches that excused the real shadow on a move, and would excuse doing nothing there too."""
    hatches_with_idle_shadow: dict[str, Occurrence] = field(default_factory=dict)
    """Hatches that excused the real shadow on a move where it did nothing itself."""
    known_bugs_that_hide_no_op: dict[str, Occurrence] = field(default_factory=dict)
    """Known bugs whose `when` fits doing nothing, on a move where the real shadow agreed."""

    @property
    def compared(self) -> int:
        """The number of moves that both sides made and agreed on."""
        return self.counts["matched"] + self.counts["excused"]

    @property
    def failure(self) -> Occurrence | None:
        """The fault that took the fewest moves. None if there was none but known bugs."""
        return earliest(self.faults.values())

    @property
    def was_given_up(self) -> bool:
        """Whether playing stopped early, because the code hung or exited."""
        faults = [occurrence.fault for occurrence in self.faults.values()]
        return any(fault and fault.stops_the_code for fault in faults)

    def passes_dead_end(self, step: Step) -> bool:
        """Whether a step's game begins with moves that ended a recorded game in a fault."""
        choices = step.trail.choices()
        return any(choices[:length] in self.dead_ends for length in range(len(choices) + 1))

    def note(
        self, table: dict[_Key, Occurrence], key: _Key, step: Step, fault: Fault | None = None
    ) -> None:
        """Store a step as `table[key]`, unless the one there took no more moves to reach."""
        if key not in table or step.trail.length < table[key].step.trail.length:
            table[key] = Occurrence(self.source, step, fault)


def earliest(occurrences: Iterable[Occurrence]) -> Occurrence | None:
    """Return the occurrence that took the fewest moves. None if there are none."""
    return min(occurrences, key=lambda occurrence: occurrence.step.trail.length, default=None)


def first_occurrence(occurrences: Iterable[Occurrence | None]) -> Occurrence | None:
    """Return the first that is not None. It reads no further, so no game is played without need."""
    for occurrence in occurrences:
        if occurrence is not None:
            return occurrence
    return None
