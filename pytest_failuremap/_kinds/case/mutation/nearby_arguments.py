"""Arguments near those that the checks use already, likeliest to be valid first."""

from __future__ import annotations

import datetime
import math
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from pytest_failuremap._values.plain import Fields

_NUMBERS = (int, float, Decimal, Fraction)
_DIGITS = re.compile(r"[0-9]{1,18}")
_WORDS = re.compile(r"[^\W\d]+")
_PLACES = 8
"""How many items of a collection, or characters of a text, are varied."""
_HINTS = 20


class Call(NamedTuple):
    """The arguments of one call of `solve`."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    near: str
    """The label of the check that it comes from."""

    @property
    def slots(self) -> dict[int | str, Any]:
        return {**dict(enumerate(self.args)), **self.kwargs}  # type: ignore[dict-item]

    def having(self, slot: int | str, value: Any) -> Call:
        if isinstance(slot, str):
            return self._replace(kwargs={**self.kwargs, slot: value})
        return self._replace(args=(*self.args[:slot], value, *self.args[slot + 1 :]))


def varied_calls(calls: Sequence[Call], constants: Iterable[Any], most: int) -> list[Call]:
    """Make up to `most` calls, the same every time: two thirds a step away, the rest further.

    `constants` are the repair's, since its boundaries lie at them.
    """
    chance, hints = random.Random(0), list(dict.fromkeys(constants))
    found = {_key(call): call for call in calls}
    for call in calls:
        for varied in islice(_neighbours(call, calls, hints), most):
            found.setdefault(_key(varied), varied)

    near = list(found.values())
    room = max(1, most * 2 // 3)
    if len(near) > room:
        near = [near[index] for index in sorted(chance.sample(range(len(near)), room))]

    far: dict[str, Call] = {}
    for _ in range((most - len(near)) // 4 if near else 0):
        start = chance.choice(near + list(far.values()))
        options = list(islice(_neighbours(start, calls, hints), most))
        for varied in chance.sample(options, min(4, len(options))):
            if _key(varied) not in found:
                far.setdefault(_key(varied), varied)

    signs = {sign for call in calls for sign in _signs(call)}
    ranked = [*sorted(near, key=_size), *sorted(far.values(), key=_size)]
    # Where the checks never pass zero or a negative number, the contract may not allow one.
    return sorted(ranked, key=lambda call: len(_signs(call) - signs))


def _neighbours(call: Call, calls: Sequence[Call], constants: list[Any]) -> Iterator[Call]:
    """Yield the calls that differ from this one in one argument."""
    own = [leaf for leaf in _leaves(call.slots) if type(leaf) in (*_NUMBERS, str)]
    hints = [*list(dict.fromkeys(own))[:_HINTS], *constants[:_HINTS]]
    for slot, value in call.slots.items():
        borrowed = [other.slots[slot] for other in calls if slot in other.slots]
        for varied in (*borrowed, *_vary(value, hints)):
            yield call.having(slot, varied)


def _vary(value: Any, hints: list[Any]) -> Iterator[Any]:
    kind = type(value)
    if kind is bool:
        yield not value
    elif kind in _NUMBERS:
        yield from _vary_number(value, hints)
    elif kind is str:
        yield from _vary_text(value, hints)
    elif kind is bytes:
        yield from (text.encode("latin-1", "ignore") for text in _vary(value.decode("latin-1"), []))
    elif kind in (list, tuple):
        yield from map(kind, _vary_items(list(value), hints))
    elif kind in (set, frozenset):
        yield from map(kind, _vary_items(sorted(value, key=repr), hints))
    elif kind is dict:
        for key in list(value)[:_PLACES]:
            yield {other: item for other, item in value.items() if other != key}
            yield from ({**value, key: item} for item in _vary(value[key], hints))
    elif kind is Fields:
        for name, field in dict.items(value):
            for varied in _vary(field, hints):
                yield Fields(value.__type_name__, {**dict(dict.items(value)), name: varied})
    elif kind in (datetime.date, datetime.datetime, datetime.timedelta):
        yield from _vary_time(value)


def _vary_number(value: Any, hints: list[Any]) -> Iterator[Any]:
    kind = type(value)
    if kind in (float, Decimal) and not math.isfinite(value):
        return
    yield from (value + 1, value - 1, value * 2, value // 2 if kind is int else value / 2, -value)
    for hint in (0, *hints):
        if type(hint) in (int, kind) and abs(hint) < 1 << 63:
            yield from (kind(hint), kind(hint + 1), kind(hint - 1))
    if kind is not int:
        yield from (value + kind(1) / 4, value - kind(1) / 4)


def _vary_text(text: str, hints: list[Any]) -> Iterator[str]:
    yield from ("", text.swapcase(), f" {text}", f"{text} ", text * 2, text[:-1], text[::-1])
    yield from (text[:length] for length in range(1, min(len(text), _PLACES)))
    for match in islice(_DIGITS.finditer(text), _PLACES):
        for varied in _vary_number(int(match[0]), hints):
            width = len(match[0]) if match[0][0] == "0" else 1
            if varied >= 0:
                yield f"{text[: match.start()]}{varied:0{width}}{text[match.end() :]}"
    for index in range(min(len(text), _PLACES)):
        yield from (text[:index] + text[index + 1 :], text[: index + 1] + text[index:])
    texts = [hint for hint in hints if type(hint) is str]
    for hint in texts:
        yield from (hint, hint + text, text + hint)
    words = list(islice(_WORDS.finditer(text), _PLACES))
    for index, word in enumerate(words):
        before, after = text[: word.start()], text[word.end() :]
        yield before + after.removeprefix(" ")
        yield from (before + other + after for other in (words[index - 1][0], *texts))


def _vary_items(items: list[Any], hints: list[Any]) -> Iterator[list[Any]]:
    yield from ([], items[::-1], items[:1], items + items[:1])
    if not items:  # nothing here shows what it should hold
        for hint in hints[:_PLACES]:
            yield from ([item] for item in (hint, *_vary(hint, [])))
    for index in sorted({*range(len(items))[: _PLACES - 1], *range(len(items))[-1:]}):
        before, item, after = items[:index], items[index], items[index + 1 :]
        yield from ([*before, *after], [*before, item, item, *after])
        for varied in (items[index - 1], *_vary(item, hints)):
            yield [*before, varied, *after]


def _vary_time(value: Any) -> Iterator[Any]:
    steps = [datetime.timedelta(days) for days in (1, 7, 30, 365)]
    if type(value) is not datetime.date:
        steps += [datetime.timedelta(seconds=seconds) for seconds in (1, 3600)]
    for step in (*steps, *(-step for step in steps)):
        try:
            yield value + step
        except OverflowError:
            continue


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        value = list(dict.values(value))
    elif isinstance(value, set | frozenset):
        value = sorted(value, key=repr)
    if isinstance(value, list | tuple):
        yield from (leaf for item in value for leaf in _leaves(item))
    else:
        yield value


def _signs(call: Call) -> set[tuple[int | str, bool, bool]]:
    """For each argument, whether it holds positive numbers, negative ones or zero."""
    return {
        (slot, leaf > 0, leaf < 0)
        for slot, value in call.slots.items()
        for leaf in _leaves(value)
        if type(leaf) in _NUMBERS and leaf == leaf
    }


def _key(call: Call) -> str:
    return repr(call[:2])


def _size(call: Call) -> int:
    return len(_key(call))
