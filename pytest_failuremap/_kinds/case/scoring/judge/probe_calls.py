"""Chooses calls that the checks do not make, within the range of those that they do make.

A contract rarely says which arguments are valid, so the checks' own calls, the *visible* ones, set
the range. A number stays between the least and the greatest seen in its place, a text or a list
between the shortest and the longest, and a text has only characters that were seen there.
"""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from pytest_failuremap._kinds.case.mutation.nearby_arguments import Call, varied_calls

_Place = tuple[object, ...]
"""Where in a call a number, length or character was found. `(0, "item", "length")` is the place of
the length of any item of the first argument."""

_CANDIDATES_FOR_EACH_CALL = 10


def unseen_calls(visible: Sequence[Call], most: int) -> list[Call]:
    """Return up to `most` different calls near the visible ones, the same every time."""
    seen: dict[_Place, set[Any]] = defaultdict(set)
    for call in visible:
        for place, measure in _measures(call.slots, ()):
            seen[place].add(measure)
    visible_arguments = {repr(call.slots) for call in visible}
    calls = []
    for call in varied_calls(visible, (), _CANDIDATES_FOR_EACH_CALL * most):
        if repr(call.slots) not in visible_arguments and _is_in_range(call, seen):
            calls.append(call)
    random.Random(0).shuffle(calls)  # they come smallest first
    return calls[:most]


def _is_in_range(call: Call, seen: dict[_Place, set[Any]]) -> bool:
    """Whether a call has only characters seen in their place, and numbers and lengths in range."""
    for place, measure in _measures(call.slots, ()):
        others = seen[place]
        if measure in others:
            continue
        if isinstance(measure, str) or not others or not min(others) <= measure <= max(others):
            return False
    return True


def _measures(value: Any, place: _Place) -> Iterator[tuple[_Place, Any]]:
    """Yield the numbers, lengths and characters in a value, each with its place."""
    if type(value) in (int, float):
        yield (*place, "number"), value
    elif isinstance(value, str):
        yield (*place, "length"), len(value)
        for character in value:
            yield (*place, "character"), character
    elif isinstance(value, dict):
        for key, item in value.items():
            if place:
                yield from _measures(item, (*place, "value"))
            else:  # this is the call itself, in which each argument has a place of its own
                yield from _measures(item, (key,))
    elif isinstance(value, list | tuple | set | frozenset):
        yield (*place, "length"), len(value)
        for item in value:
            yield from _measures(item, (*place, "item"))
