"""The compared fields of a state, and how those of two states differ."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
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
        """Roughly where it is, such as `board.stacks`, so that repeats of a fault can be matched.

        That is its first two names, after `skip` that wrap the state. A key that one side lacks,
        or an inner one that the move names, is data and not a field.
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
        """The canonical value and the shadow's, as short texts."""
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
    blocked: dict[Pattern, list[str]] = field(default_factory=dict)
    """Patterns that met a wrong name, with the names that were there."""


def view(
    state: Any, patterns: Sequence[Pattern], read: Callable[[Any], Any] = snapshot
) -> StateView:
    """Take a snapshot, with `read`, of each place that the patterns name, or of the whole state."""
    if not patterns:
        return StateView({(): read(state)})
    seen = StateView()
    for pattern in patterns:
        _gather(state, (), pattern, seen)
    seen.places = {place: read(value) for place, value in seen.places.items()}
    return seen


def _gather(value: Any, place: Place, pattern: Pattern, seen: StateView) -> None:
    """Follow the rest of `pattern` from `value`, and add the live values that it leads to."""
    if len(place) == len(pattern.segments):
        seen.places[place] = value
        seen.found.add(pattern)
        return
    if value is None and place:  # an optional part, whose own parts cannot be known yet
        return
    segment, container = pattern.segments[len(place)], unfold(value)
    parts = container.parts if isinstance(container, Container) else {}
    chosen: dict[Hashable, Any] = {k: part for k, part in parts.items() if matches(segment, k)}
    if not chosen and _class_gives(value, segment):
        chosen = {segment: getattr(value, segment)}
    if not chosen and not (segment == ANY and isinstance(container, Container)):
        seen.blocked[pattern] = [key for key in parts if isinstance(key, str)]
    for key, part in chosen.items():
        _gather(part, (*place, key), pattern, seen)


def _class_gives(value: Any, name: str) -> bool:
    """Whether the class has a property, or a default such as `winner = None`, of this name."""
    for base in type(value).__mro__:
        if name in vars(base) and not name.startswith("__"):
            member = vars(base)[name]
            return isinstance(member, property | cached_property) or not hasattr(member, "__get__")
    return False


def unknown(patterns: Sequence[Pattern], *views: StateView) -> Iterator[tuple[Pattern, list[str]]]:
    """The patterns that name something in none of the views, with the names that they met."""
    for pattern in patterns:
        met = [seen.blocked[pattern] for seen in views if pattern in seen.blocked]
        if met and not any(pattern in seen.found for seen in views):
            yield pattern, met[0]


def differences(canonical: StateView, shadow: StateView) -> list[StateDifference]:
    """The innermost places at which two views differ."""
    if canonical.places == shadow.places:
        return []
    found = {
        difference.place: difference  # fields may overlap
        for place, one, other in _paired(canonical.places, shadow.places)
        for difference in _differences(place, one, other)
    }
    return list(found.values())


def _differences(place: Place, canonical: Any, shadow: Any) -> Iterator[StateDifference]:
    if canonical is shadow or canonical == shadow:
        return
    if isinstance(canonical, Container) and canonical.is_like(shadow):
        for key, one, other in _paired(canonical.parts, shadow.parts):
            yield from _differences((*place, key), one, other)
    else:
        yield StateDifference(place, canonical, shadow)


def _paired(one: dict[Any, Any], other: dict[Any, Any]) -> Iterator[tuple[Any, Any, Any]]:
    for key in one | other:
        yield key, one.get(key, MISSING), other.get(key, MISSING)


def _length_of_shared_start(one: str, other: str) -> int:
    for index, (mine, theirs) in enumerate(zip(one, other, strict=False)):
        if mine != theirs:
            return index
    return min(len(one), len(other))
