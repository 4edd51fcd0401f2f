"""Makes up calls that the checks do not make, within the range of those that they do make.

A contract rarely says which arguments are valid, so the visible ones stand for that. A number stays
between the least and the greatest seen in its place, a text or a list between the shortest and the
longest, and a text has only characters that were seen there.
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from typing import Any

Call = tuple[tuple[Any, ...], dict[str, Any]]

_TRIES_FOR_EACH_CALL = 10
_MOST_EDITS = 3


def unseen_calls(visible: Sequence[Call], most: int) -> list[Call]:
    """Up to `most` different calls, the same every time. Each is a visible one, a little edited."""
    chance = random.Random(0)
    seen = {repr((args, kwargs)) for args, kwargs in visible}
    starts = [(args, kwargs) for args, kwargs in visible if args or kwargs]
    calls: list[Call] = []
    for _ in range(_TRIES_FOR_EACH_CALL * most if starts else 0):
        call = chance.choice(starts)
        for _ in range(chance.randint(1, _MOST_EDITS)):
            call = _varied_call(call, starts, chance)
        if repr(call) not in seen:
            seen.add(repr(call))
            calls.append(call)
        if len(calls) == most:
            break
    return calls


def _varied_call(call: Call, visible: Sequence[Call], chance: random.Random) -> Call:
    """The call with one argument varied."""
    args, kwargs = call
    index = chance.randrange(len(args) + len(kwargs))
    if index < len(args):
        peers = [other[index] for other, _ in visible if index < len(other)]
        return (*args[:index], _varied(args[index], peers, chance), *args[index + 1 :]), kwargs
    name = list(kwargs)[index - len(args)]
    peers = [other[name] for _, other in visible if name in other]
    return args, {**kwargs, name: _varied(kwargs[name], peers, chance)}


def _varied(value: Any, peers: list[Any], chance: random.Random) -> Any:
    """A value like this one. `peers` are the visible values in the same place."""
    kind = type(value)
    alike = [peer for peer in peers if type(peer) is kind] or [value]
    if kind is int:
        return _varied_integer(value, alike, chance)
    if kind is float:
        finite = [peer for peer in alike if math.isfinite(peer)] or [0.0]
        number = round(chance.uniform(chance.choice(finite), chance.choice(finite)), 2)
        return min(max(number, min(finite)), max(finite))
    if kind is str:
        return _varied_text(value, alike, chance)
    if kind is list or kind is tuple:
        return kind(_varied_items(list(value), [list(peer) for peer in alike], chance))
    if kind is dict and value:
        key = chance.choice(list(value))
        others = [peer[key] for peer in alike if key in peer]
        if len(others) < 2:  # its keys are data, and not the fields of a record
            others = [item for peer in alike for item in peer.values()]
        return {**value, key: _varied(value[key], others, chance)}
    return chance.choice(peers or [value])


def _varied_integer(value: int, alike: list[int], chance: random.Random) -> int:
    """A neighbour, or a number between two seen ones, so that a few huge ones do not take over."""
    if chance.random() < 0.5:
        return min(max(value + chance.choice((-3, -2, -1, 1, 2, 3)), min(alike)), max(alike))
    other = chance.choice(alike)
    return chance.randint(min(value, other), max(value, other))


def _varied_text(text: str, alike: list[str], chance: random.Random) -> str:
    """Edit whole words where there are several, which keeps most formats, and else characters."""
    if " " in text.strip():
        words = _edited(text.split(" "), [peer.split(" ") for peer in alike], chance)
        varied = " ".join(words)
        if min(map(len, alike)) <= len(varied) <= max(map(len, alike)):
            return varied
    return "".join(_edited(list(text), [list(peer) for peer in alike], chance))


def _varied_items(items: list[Any], alike: list[list[Any]], chance: random.Random) -> list[Any]:
    """Vary one of the items, or edit the list."""
    if not items or chance.random() < 0.5:
        return _edited(items, alike, chance)
    index = chance.randrange(len(items))
    peers = [item for peer in alike for item in peer]
    return [*items[:index], _varied(items[index], peers, chance), *items[index + 1 :]]


def _edited(items: list[Any], alike: list[list[Any]], chance: random.Random) -> list[Any]:
    """Replace, add or drop one item. A new item is one that was seen."""
    pool = [item for peer in alike for item in peer]
    if not pool:
        return items
    index = chance.randrange(len(items) + 1)
    before, after, new = items[:index], items[index:], chance.choice(pool)
    edits = [[*before, new, *after[1:]], [*before, new, *after], [*before, *after[1:]]]
    shortest, longest = min(map(len, alike)), max(map(len, alike))
    return chance.choice([edit for edit in edits if shortest <= len(edit) <= longest] or [items])
