"""Writes values as short text for messages, and finds where two values first differ."""

from __future__ import annotations

import re
import reprlib
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from pytest_failuremap._model.text import clip

from .plain import Fields

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+>")
# A larger integer is shown only by its number of digits.
_PRINTABLE_BITS = 2000
_DIGITS_PER_BIT = 0.30103
# How many characters are shown of two long texts, from where they differ.
_TEXT_CONTEXT = 20


class DifferingPart(NamedTuple):
    """A place at which two values differ, and what each of them has there."""

    path: str
    """Such as `[2].name`. Empty for the values as a whole."""
    actual: Any
    expected: Any


class _Missing:
    """Stands for a key or an item that only the other value has."""

    def __repr__(self) -> str:
        return "nothing"


_MISSING = _Missing()


class _Repr(reprlib.Repr):
    """A `repr` that cuts large values short, and sorts a set whose members can be sorted.

    A set inside an object with a `repr` of its own, such as `Fields`, is left to that `repr`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.maxlevel = 6
        self.maxtuple = self.maxlist = self.maxdict = self.maxset = self.maxfrozenset = 40
        self.maxstring = self.maxother = self.maxlong = 600

    def repr_int(self, x: int, level: int) -> str:
        if x.bit_length() > _PRINTABLE_BITS:
            return f"<an integer of about {round(x.bit_length() * _DIGITS_PER_BIT):,} digits>"
        return super().repr_int(x, level)

    def repr_dict(self, x: dict[Any, Any], level: int) -> str:
        """Show a dict in its own order. reprlib would sort it."""
        if x and level <= 0:
            return "{...}"
        parts = []
        for key, value in islice(x.items(), self.maxdict):
            parts.append(f"{self.repr1(key, level - 1)}: {self.repr1(value, level - 1)}")
        if len(x) > self.maxdict:
            parts.append("...")
        return "{" + ", ".join(parts) + "}"


_REPR = _Repr()


def show(value: Any, width: int = 600) -> str:
    """Return a value's `repr`, without memory addresses, in at most `width` characters."""
    if value is None or type(value) in (bool, float) or _is_small_integer(value):
        return clip(repr(value), width)
    return clip(without_addresses(_REPR.repr(value)), width)


def _is_small_integer(value: Any) -> bool:
    return type(value) is int and value.bit_length() <= 64


def without_addresses(text: str) -> str:
    """Turn `<Cart at 0x7f3a>` into `<Cart>`, so that the text is the same in every run."""
    return _ADDRESS.sub(">", text) if " at 0x" in text else text


def first_difference(actual: Any, expected: Any) -> DifferingPart:
    """Find the innermost place at which two unequal values first differ.

    For `[1, {"a": 2}]` and `[1, {"a": 3}]`, that is the path `[1]['a']`, with 2 and 3. For long
    texts it is a short slice, from the first character that differs.
    """
    path = ""
    while True:
        part = _differing_child(actual, expected)
        if part is None:
            break
        path += part.path
        actual = part.actual
        expected = part.expected

    are_texts = type(actual) is str and type(expected) is str
    if are_texts and max(len(actual), len(expected)) > 2 * _TEXT_CONTEXT:
        start = _common_prefix_length(actual, expected)
        end = start + _TEXT_CONTEXT
        return DifferingPart(f"{path}[{start}:{end}]", actual[start:end], expected[start:end])
    return DifferingPart(path, actual, expected)


def _common_prefix_length(one: str, other: str) -> int:
    shorter = min(len(one), len(other))
    for index in range(shorter):
        if one[index] != other[index]:
            return index
    return shorter


def are_equal(one: Any, other: Any) -> bool:
    """Compare with `==`, but return False where that raises an arithmetic error."""
    try:
        return bool(one == other)
    except ArithmeticError:  # a signalling NaN
        return False


def _differing_child(actual: Any, expected: Any) -> DifferingPart | None:
    """Find the first key, index or member at which two containers differ, one level down.

    None if there is none, or if they are not containers of the same sort.
    """
    if isinstance(actual, dict) and isinstance(expected, dict):
        for key in {**expected, **actual}:
            # Not `actual.get`, which a dataclass's field of that name would hide.
            got = dict.get(actual, key, _MISSING)
            wanted = dict.get(expected, key, _MISSING)
            if are_equal(got, wanted):
                continue
            if type(expected) is Fields:
                return DifferingPart(f".{key}", got, wanted)
            return DifferingPart(f"[{show(key, 60)}]", got, wanted)
    elif type(actual) is type(expected) and isinstance(actual, list | tuple):
        for index, (got, wanted) in enumerate(zip_longest(actual, expected, fillvalue=_MISSING)):
            if not are_equal(got, wanted):
                return DifferingPart(f"[{index}]", got, wanted)
    elif isinstance(actual, set | frozenset) and isinstance(expected, set | frozenset):
        unshared = actual ^ expected
        if unshared:
            member = min(unshared, key=show)
            got = member if member in actual else _MISSING
            wanted = member if member in expected else _MISSING
            return DifferingPart("{...}", got, wanted)
    return None
