"""Makes up calls whose arguments are near those that the checks use, likeliest to be valid first.

`mutate` looks among them for a check to suggest. `score --probe` uses them to find samples that
only look up the checks' answers. A *hint* is a number or a text worth trying in an argument: one of
the call's own, or a constant of the repair. A *step* is one small change to one argument.
"""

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
"""How many hints are taken from a call, and how many from the constants."""
_FAR_CALLS_A_START = 4
"""How many further calls are made from each varied call that is picked to vary again."""


class Call(NamedTuple):
    """The arguments of one call of `solve`."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    near: str
    """The label of the check that it comes from."""

    @property
    def slots(self) -> dict[int | str, Any]:
        """The arguments, by position or by name."""
        return {**dict(enumerate(self.args)), **self.kwargs}  # type: ignore[dict-item]

    def having(self, slot: int | str, value: Any) -> Call:
        """Return this call with another value for one argument."""
        if isinstance(slot, str):
            return self._replace(kwargs={**self.kwargs, slot: value})
        return self._replace(args=(*self.args[:slot], value, *self.args[slot + 1 :]))


class _Sign(NamedTuple):
    """The sign of a number within the argument at `slot`. For zero, both flags are false."""

    slot: int | str
    is_positive: bool
    is_negative: bool


def varied_calls(calls: Sequence[Call], constants: Iterable[Any], most: int) -> list[Call]:
    """Make up to `most` calls that are like `calls`, and the same in every run.

    Up to two thirds are the given calls and those one step from them. The rest take more steps.
    `constants` are the repair's, which are tried as arguments since its boundaries lie at them.
    """
    chance = random.Random(0)
    distinct_constants = list(dict.fromkeys(constants))

    def neighbours(call: Call) -> list[Call]:
        return list(islice(_neighbours(call, calls, distinct_constants), most))

    within_a_step = {_key(call): call for call in calls}
    for call in calls:
        for varied in neighbours(call):
            within_a_step.setdefault(_key(varied), varied)

    near = list(within_a_step.values())
    room = max(1, most * 2 // 3)
    if len(near) > room:
        chosen = chance.sample(range(len(near)), room)
        near = [near[index] for index in sorted(chosen)]
    if not near:
        return []

    far: dict[str, Call] = {}
    for _ in range((most - len(near)) // _FAR_CALLS_A_START):
        start = chance.choice(near + list(far.values()))
        options = neighbours(start)
        for varied in chance.sample(options, min(_FAR_CALLS_A_START, len(options))):
            if _key(varied) not in within_a_step:
                far.setdefault(_key(varied), varied)

    # Where the checks never pass zero or a negative number, the contract may not allow one. So
    # calls that bring a new sign to an argument go last.
    usual_signs: set[_Sign] = set()
    for call in calls:
        usual_signs |= _signs(call)
    ranked = sorted(near, key=_size) + sorted(far.values(), key=_size)
    return sorted(ranked, key=lambda call: len(_signs(call) - usual_signs))


def _neighbours(call: Call, calls: Sequence[Call], constants: list[Any]) -> Iterator[Call]:
    """Yield the calls that differ from this one in one argument.

    Its new value is taken from another of `calls`, or is one step from the old value.
    """
    in_the_call = [leaf for leaf in _leaves(call.slots) if type(leaf) in (*_NUMBERS, str)]
    hints = list(dict.fromkeys(in_the_call))[:_HINTS] + constants[:_HINTS]
    for slot, value in call.slots.items():
        borrowed = [other.slots[slot] for other in calls if slot in other.slots]
        for varied in (*borrowed, *_vary(value, hints)):
            yield call.having(slot, varied)


def _vary(value: Any, hints: list[Any]) -> Iterator[Any]:
    """Yield values of the same type that are one step away. Other types than these yield none."""
    kind = type(value)
    if kind is bool:
        yield not value
    elif kind in _NUMBERS:
        yield from _vary_number(value, hints)
    elif kind is str:
        yield from _vary_text(value, hints)
    elif kind is bytes:
        for text in _vary_text(value.decode("latin-1"), hints=[]):
            yield text.encode("latin-1", "ignore")
    elif kind in (list, tuple):
        yield from (kind(items) for items in _vary_items(list(value), hints))
    elif kind in (set, frozenset):
        yield from (kind(items) for items in _vary_items(sorted(value, key=repr), hints))
    elif kind is dict:
        yield from _vary_dict(value, hints)
    elif kind is Fields:
        yield from _vary_fields(value, hints)
    elif kind in (datetime.date, datetime.datetime, datetime.timedelta):
        yield from _vary_time(value)


def _vary_dict(mapping: dict[Any, Any], hints: list[Any]) -> Iterator[dict[Any, Any]]:
    """Yield the dictionary without one key, or with one value varied."""
    for key in list(mapping)[:_PLACES]:
        yield {other: item for other, item in mapping.items() if other != key}
        for varied in _vary(mapping[key], hints):
            yield {**mapping, key: varied}


def _vary_fields(record: Fields, hints: list[Any]) -> Iterator[Fields]:
    """Yield the record with one field varied."""
    fields = dict(dict.items(record))
    for name, field in fields.items():
        for varied in _vary(field, hints):
            yield Fields(record.__type_name__, {**fields, name: varied})


def _vary_number(value: Any, hints: list[Any]) -> Iterator[Any]:
    """Yield numbers of the same type: near this one, and at and beside zero and each hint."""
    kind = type(value)
    if kind in (float, Decimal) and not math.isfinite(value):
        return
    half = value // 2 if kind is int else value / 2
    yield from (value + 1, value - 1, value * 2, half, -value)
    for hint in (0, *hints):
        if type(hint) in (int, kind) and abs(hint) < 1 << 63:
            yield from (kind(hint), kind(hint + 1), kind(hint - 1))
    if kind is not int:
        yield from (value + kind(1) / 4, value - kind(1) / 4)


def _vary_text(text: str, hints: list[Any]) -> Iterator[str]:
    """Yield the text changed as a whole, or in one number, character or word."""
    yield from ("", text.swapcase(), f" {text}", f"{text} ", text * 2, text[:-1], text[::-1])
    for length in range(1, min(len(text), _PLACES)):
        yield text[:length]
    yield from _vary_numbers_in(text, hints)
    for index in range(min(len(text), _PLACES)):
        yield text[:index] + text[index + 1 :]  # without this character
        yield text[: index + 1] + text[index:]  # with it twice
    text_hints = [hint for hint in hints if type(hint) is str]
    for hint in text_hints:
        yield from (hint, hint + text, text + hint)
    yield from _vary_words_in(text, text_hints)


def _vary_numbers_in(text: str, hints: list[Any]) -> Iterator[str]:
    """Yield the text with one run of digits varied. Leading zeros keep their width."""
    for match in islice(_DIGITS.finditer(text), _PLACES):
        digits = match[0]
        width = len(digits) if digits.startswith("0") else 1
        for varied in _vary_number(int(digits), hints):
            if varied >= 0:
                yield f"{text[: match.start()]}{varied:0{width}}{text[match.end() :]}"


def _vary_words_in(text: str, hints: list[str]) -> Iterator[str]:
    """Yield the text with one word dropped, or replaced by the word before it or by a hint."""
    words = list(islice(_WORDS.finditer(text), _PLACES))
    for index, word in enumerate(words):
        before = text[: word.start()]
        after = text[word.end() :]
        yield before + after.removeprefix(" ")
        previous_word = words[index - 1][0]
        for replacement in (previous_word, *hints):
            yield before + replacement + after


def _vary_items(items: list[Any], hints: list[Any]) -> Iterator[list[Any]]:
    """Yield the list changed as a whole, or with one item dropped, doubled or varied."""
    yield from ([], items[::-1], items[:1], items + items[:1])
    if not items:  # nothing here shows what it should hold
        for hint in hints[:_PLACES]:
            for item in (hint, *_vary(hint, hints=[])):
                yield [item]
    indexes = list(range(len(items)))
    first_few_and_last = sorted({*indexes[: _PLACES - 1], *indexes[-1:]})
    for index in first_few_and_last:
        before = items[:index]
        item = items[index]
        after = items[index + 1 :]
        yield [*before, *after]
        yield [*before, item, item, *after]
        for varied in (items[index - 1], *_vary(item, hints)):
            yield [*before, varied, *after]


def _vary_time(value: Any) -> Iterator[Any]:
    """Yield a date, a time or a duration moved either way, by a second up to a year."""
    steps = [datetime.timedelta(days) for days in (1, 7, 30, 365)]
    if type(value) is not datetime.date:
        steps += [datetime.timedelta(seconds=seconds) for seconds in (1, 3600)]
    steps += [-step for step in steps]
    for step in steps:
        try:
            yield value + step
        except OverflowError:
            continue


def _leaves(value: Any) -> Iterator[Any]:
    """Yield what a value holds at any depth that is not itself a collection. Keys are left out."""
    if isinstance(value, dict):
        value = list(dict.values(value))
    elif isinstance(value, set | frozenset):
        value = sorted(value, key=repr)
    if isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def _signs(call: Call) -> set[_Sign]:
    """Return the signs of the numbers in each argument."""
    signs = set()
    for slot, value in call.slots.items():
        for leaf in _leaves(value):
            if type(leaf) in _NUMBERS and leaf == leaf:  # a NaN has no sign
                signs.add(_Sign(slot, leaf > 0, leaf < 0))
    return signs


def _key(call: Call) -> str:
    """Return a text that is the same for calls with the same arguments."""
    return repr((call.args, call.kwargs))


def _size(call: Call) -> int:
    return len(_key(call))
