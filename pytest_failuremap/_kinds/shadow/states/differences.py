"""The compared fields of a state, and how those of two states differ."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import Any

from ...._model.text import clip
from .paths import ANY, Pattern, Place, is_name, matches, spell_place
from .snapshot import MISSING, Node, format_snapshot, snapshot, unfold

_VALUE_WIDTH = 200


@dataclass(frozen=True)
class Difference:
    place: Place
    canonical: Any
    shadow: Any

    @property
    def field(self) -> str:
        """Roughly where it is, so that two sightings of one fault can be told to be the same."""
        return ".".join(map(str, takewhile(is_name, self.place[:2])))

    def values(self) -> tuple[str, str]:
        one, other = format_snapshot(self.canonical), format_snapshot(self.shadow)
        # Two long texts may be alike for more than we show, so start near where they part.
        common = len(
            list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))
        )
        if common > _VALUE_WIDTH - 20:
            one, other = f"...{one[common - 20 :]}", f"...{other[common - 20 :]}"
        return clip(one, _VALUE_WIDTH), clip(other, _VALUE_WIDTH)

    def __str__(self) -> str:
        canonical, shadow = self.values()
        return f"{spell_place(self.place)}: canonical has {canonical}, shadow has {shadow}"


@dataclass
class View:
    """Snapshots of the places that some patterns name in one state."""

    places: dict[Place, Any] = field(default_factory=dict)
    found: set[Pattern] = field(default_factory=set)
    blocked: dict[Pattern, list[str]] = field(default_factory=dict)
    """Patterns that met a wrong name, with the names that were there."""


def view(state: Any, patterns: Sequence[Pattern]) -> View:
    """With no patterns, the whole state."""
    seen = View({} if patterns else {(): snapshot(state)})
    for pattern in patterns:
        _gather(state, (), pattern, seen)
    return seen


def _gather(value: Any, place: Place, pattern: Pattern, seen: View) -> None:
    if len(place) == len(pattern.segments):
        seen.places[place] = snapshot(value)
        seen.found.add(pattern)
        return
    if value is None and place:  # an optional part, whose own parts cannot be known yet
        return
    segment, node = pattern.segments[len(place)], unfold(value)
    parts = node.parts if isinstance(node, Node) else {}
    chosen: dict[Hashable, Any] = {k: part for k, part in parts.items() if matches(segment, k)}
    if not chosen and _class_gives(value, segment):
        chosen = {segment: getattr(value, segment)}
    if not chosen and not (segment == ANY and isinstance(node, Node)):
        seen.blocked[pattern] = [key for key in parts if isinstance(key, str)]
    for key, part in chosen.items():
        _gather(part, (*place, key), pattern, seen)


def _class_gives(value: Any, name: str) -> bool:
    """A property, or a default such as `winner = None`. Methods and unset slots are no state."""
    for base in type(value).__mro__:
        if name in vars(base) and not name.startswith("__"):
            member = vars(base)[name]
            return isinstance(member, property | cached_property) or not hasattr(member, "__get__")
    return False


def unknown(patterns: Sequence[Pattern], *views: View) -> Iterator[tuple[Pattern, list[str]]]:
    """The patterns that name something in none of the views, with the names that they met."""
    for pattern in patterns:
        met = [seen.blocked[pattern] for seen in views if pattern in seen.blocked]
        if met and not any(pattern in seen.found for seen in views):
            yield pattern, met[0]


def differences(canonical: View, shadow: View) -> list[Difference]:
    if canonical.places == shadow.places:
        return []
    found = {
        difference.place: difference  # fields may overlap
        for place, one, other in _paired(canonical.places, shadow.places)
        for difference in _differences(place, one, other)
    }
    return list(found.values())


def _differences(place: Place, canonical: Any, shadow: Any) -> Iterator[Difference]:
    if canonical is shadow or canonical == shadow:
        return
    if isinstance(canonical, Node) and isinstance(shadow, Node) and canonical[:2] == shadow[:2]:
        for key, one, other in _paired(canonical.parts, shadow.parts):
            yield from _differences((*place, key), one, other)
    else:
        yield Difference(place, canonical, shadow)


def _paired(one: dict[Any, Any], other: dict[Any, Any]) -> Iterator[tuple[Any, Any, Any]]:
    for key in one | other:
        yield key, one.get(key, MISSING), other.get(key, MISSING)
