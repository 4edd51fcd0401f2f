"""One move as it was played and judged, in any form of contract."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from pytest_failuremap._kinds.shadow.sides.faults import Fault
from pytest_failuremap._kinds.shadow.sides.functions import UserFunction
from pytest_failuremap._kinds.shadow.states.snapshot import MISSING

from .compare import Agreement, Baseline


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Trail:
    """The moves of a game so far. Each links to the one before, so adding one copies nothing."""

    previous: Trail | None = None
    move: Any = MISSING
    choice: int = 0
    """The last move's position among the legal ones, from 0."""
    length: int = 0

    def then(self, move: Any, choice: int = 0) -> Trail:
        """Return this trail with one more move."""
        return Trail(self, move, choice, self.length + 1)

    def moves(self) -> list[Any]:
        return [link.move for link in self._links()]

    def choices(self) -> tuple[int, ...]:
        return tuple(link.choice for link in self._links())

    def _links(self) -> list[Trail]:
        """List the trail as it was after each move, the first move first."""
        links = []
        link = self
        while link.previous is not None:
            links.append(link)
            link = link.previous
        return links[::-1]


NO_MOVES = Trail()


@dataclass(frozen=True)
class IdleShadow:
    """What a shadow that did nothing would have given for a move."""

    after: Any
    """The unchanged state. For an engine, `{result, state}`."""
    for_hatches: Any
    """What the move's hatches must not excuse. MISSING if the move cannot test them.

    For an engine it is the unchanged state with the real shadow's result.
    """
    is_like_real: bool
    """Whether the real shadow did nothing either."""


@dataclass
class Step:
    """A move with its verdict, or a fault that came before a move could be chosen."""

    before: Any
    move: Any = MISSING
    kind: str = ""
    """What `kind_of` calls the move."""
    trail: Trail = NO_MOVES
    """The game up to and with this move."""
    options: int = 0
    """How many legal moves there were."""
    place: str = ""
    """The file and line, for a move of a trace."""
    baseline: Baseline | None = None
    """What the canonical engine did. None if a fault came before it had answered."""
    agreement: Agreement | None = None
    idle: IdleShadow | None = None
    """Set if the move was compared and the sides agreed."""
    fault: Fault | None = None
    broken: dict[str, Fault] = field(default_factory=dict)
    """The invariants that did not hold or that raised, whether or not the shadow agreed."""
    ends_game: bool = False

    @property
    def faults(self) -> list[Fault]:
        """The step's own fault, if it has one, and then those of the broken invariants."""
        faults = list(self.broken.values())
        if self.fault:
            faults.insert(0, self.fault)
        return faults

    def take_baseline(self, baseline: Baseline) -> None:
        """Keep what the canonical engine did, and hold it to the invariants."""
        self.baseline = baseline
        if baseline.canonical.rejection:
            return
        for label, invariant in baseline.criteria.invariants.items():
            # Each has its own copies, so that one which tidies a state cannot blind the next.
            arguments = baseline.arguments()
            try:
                _require_true(invariant, invariant(*arguments))
            except Fault as fault:
                fault.kind = self.kind
                self.broken[label] = fault

    def fail(self, fault: Fault, *, ends_game: bool = True) -> None:
        fault.kind = self.kind
        self.fault = fault
        self.ends_game = ends_game


def failed_step(fault: Fault, before: Any = MISSING, trail: Trail = NO_MOVES) -> Step:
    """Make the step of a fault that came between moves, as when none is legal."""
    return Step(before, trail=trail, fault=fault, ends_game=True)


def _require_true(invariant: UserFunction, answer: Any) -> None:
    """Raise Fault unless an invariant's answer is the boolean True."""
    # The type is checked because a message or a generator would count as true. It is checked by
    # name so that NumPy's bool passes too.
    if type(answer).__name__ not in ("bool", "bool_"):
        raise invariant.wrong_answer("not-a-bool", answer, "True or False")
    if not answer:
        raise Fault("broken-invariant", f"{invariant} does not hold", about=invariant.name)
