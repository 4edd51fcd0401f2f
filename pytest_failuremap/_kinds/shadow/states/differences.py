"""Picks out the compared fields of a state, and finds where those of two states differ."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import Any

from pytest_failuremap._model.text import clip

from .paths import ANY, Pattern, Place, is_name, matches, spell_place
from .snapshot import MISSING, Container, format_snapshot, snapshot, unfold

_VALUE_WIDTH = 200
_SHARED_START_SHOWN = 20


@dataclass(frozen=True)
class StateDifference:
    """One place at which two states hold different snapshots. MISSING stands for none."""

    place: Place
    canonical: Any
    shadow: Any

    def field(self, move: Any, *, skip: int = 0) -> str:
        """Name the field that differs, such as `board.stacks`, for grouping like faults.

        That is the first two names of the place, with `skip` more in front for a wrapper such as an
        engine's `state`. Keys that look like data are left off: one that a side lacks, and a second
        name that occurs in the move. So `stock.apples` is `stock` for the move `("buy", "apples")`.
        """
        place = self.place
        if self.canonical is MISSING or self.shadow is MISSING:
            place = place[:-1]
        names = [str(key) for key in takewhile(is_name, place[: skip + 2])]
        named_by_move = re.findall(r"\w+", format_snapshot(snapshot(move)))
        if len(names) == skip + 2 and names[-1] in named_by_move:
            names.pop()
        return ".".join(names)

    def values(self) -> tuple[str, str]:
        """Return the canonical value and the shadow's, as short texts."""
        one, other = format_snapshot(self.canonical), format_snapshot(self.shadow)
        # Two long texts may be alike for more than we show, so start near where they part.
        shared = _length_of_shared_start(one, other)
        if shared > _VALUE_WIDTH - _SHARED_START_SHOWN:
            start = shared - _SHARED_START_SHOWN
            one, other = f"...{one[start:]}", f"...{other[start:]}"
        return clip(one, _VALUE_WIDTH), clip(other, _VALUE_WIDTH)

    def __str__(self) -> str:
        canonical, shadow = self.values()
        place = clip(spell_place(self.place), _VALUE_WIDTH)
        return f"{place}: canonical has {canonical}, shadow has {shadow}"


@dataclass
class StateView:
    """Snapshots of the places that some patterns name in one state."""

    places: dict[Place, Any] = field(default_factory=dict)
    found: set[Pattern] = field(default_factory=set)
    """Patterns that led to a value."""
    blocked: dict[Pattern, list[str]] = field(default_factory=dict)
    """Patterns that named a key which was not there, each with the keys that were."""


def view(
    state: Any, patterns: Sequence[Pattern], read: Callable[[Any], Any] = snapshot
) -> StateView:
    """Take a snapshot, with `read`, of each place that the patterns name, or of the whole state."""
    if not patterns:
        return StateView({(): read(state)})
    state_view = StateView()
    for pattern in patterns:
        _gather(state, (), pattern, state_view)
    state_view.places = {place: read(value) for place, value in state_view.places.items()}
    return state_view


def _gather(value: Any, place: Place, pattern: Pattern, state_view: StateView) -> None:
    """Follow the rest of `pattern` from `value`, and add the live values that it leads to."""
    if len(place) == len(pattern.segments):
        state_view.places[place] = value
        state_view.found.add(pattern)
        return
    if value is None and place:  # an optional part, whose own parts cannot be known yet
        return
    segment = pattern.segments[len(place)]
    container = unfold(value)
    parts = container.parts if isinstance(container, Container) else {}
    chosen = {key: part for key, part in parts.items() if matches(segment, key)}
    if not chosen and _class_gives(value, segment):
        chosen = {segment: getattr(value, segment)}
    may_be_empty = segment == ANY and isinstance(container, Container)
    if not chosen and not may_be_empty:
        state_view.blocked[pattern] = [key for key in parts if isinstance(key, str)]
    for key, part in chosen.items():
        _gather(part, (*place, key), pattern, state_view)


def _class_gives(value: Any, name: str) -> bool:
    """Whether the class has a property, or a default such as `winner = None`, of this name."""
    for base in type(value).__mro__:
        if name in vars(base) and not name.startswith("__"):
            member = vars(base)[name]
            return isinstance(member, property | cached_property) or not hasattr(member, "__get__")
    return False


def unknown_patterns(
    patterns: Sequence[Pattern], *views: StateView
) -> Iterator[tuple[Pattern, list[str]]]:
    """Yield each pattern that named a missing key, and led to a value in none of the views.

    With it come the keys that were there, from which a spelling can be suggested.
    """
    for pattern in patterns:
        names_met = [one.blocked[pattern] for one in views if pattern in one.blocked]
        if names_met and not any(pattern in one.found for one in views):
            yield pattern, names_met[0]


def differences(canonical: StateView, shadow: StateView) -> list[StateDifference]:
    """List the innermost places at which two views differ."""
    if canonical.places == shadow.places:
        return []
    by_place = {}  # since fields may overlap
    for place, one, other in _paired(canonical.places, shadow.places):
        for difference in _differences_within(place, one, other):
            by_place[difference.place] = difference
    return list(by_place.values())


def _differences_within(place: Place, canonical: Any, shadow: Any) -> Iterator[StateDifference]:
    """Yield the innermost differences between the two snapshots that are at `place`."""
    if canonical is shadow or canonical == shadow:
        return
    if isinstance(canonical, Container) and canonical.is_like(shadow):
        for key, one, other in _paired(canonical.parts, shadow.parts):
            yield from _differences_within((*place, key), one, other)
    else:
        yield StateDifference(place, canonical, shadow)


def _paired(one: dict[Any, Any], other: dict[Any, Any]) -> Iterator[tuple[Any, Any, Any]]:
    """Yield each key of either mapping, with its value in each. One that it lacks is MISSING."""
    for key in one | other:
        yield key, one.get(key, MISSING), other.get(key, MISSING)


def _length_of_shared_start(one: str, other: str) -> int:
    for index, (mine, theirs) in enumerate(zip(one, other, strict=False)):
        if mine != theirs:
            return index
    return min(len(one), len(other))
