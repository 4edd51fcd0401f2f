"""Showing values, and finding where two of them part."""

from __future__ import annotations

import re
import reprlib
from typing import Any

from pytest_failuremap._model.text import clip

from .plain import Fields

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+>")
_PRINTABLE_BITS = 2000
_TEXT_CONTEXT = 20


class _Missing:
    """Stands for a key or an item that only the other value has."""

    def __repr__(self) -> str:
        return "nothing"


_MISSING = _Missing()


class _Repr(reprlib.Repr):
    """Bounded in time, and with sets in a stable order."""

    def __init__(self) -> None:
        super().__init__()
        self.maxlevel = 6
        self.maxtuple = self.maxlist = self.maxdict = self.maxset = self.maxfrozenset = 40
        self.maxstring = self.maxother = self.maxlong = 600

    def repr_int(self, x: int, level: int) -> str:
        if x.bit_length() > _PRINTABLE_BITS:
            return f"<an integer of about {round(x.bit_length() * 0.30103):,} digits>"
        return super().repr_int(x, level)

    def repr_dict(self, x: dict[Any, Any], level: int) -> str:
        """In its own order, which reprlib would sort."""
        if x and level <= 0:
            return "{...}"
        pairs = zip(range(self.maxdict), x.items(), strict=False)
        parts = [f"{self.repr1(k, level - 1)}: {self.repr1(v, level - 1)}" for _, (k, v) in pairs]
        return "{" + ", ".join(parts + ["..."] * (len(x) > self.maxdict)) + "}"


_REPR = _Repr()


def show(value: Any, width: int = 600) -> str:
    if value is None or type(value) in (bool, float) or _is_small_integer(value):
        return clip(repr(value), width)
    return clip(without_addresses(_REPR.repr(value)), width)


def _is_small_integer(value: Any) -> bool:
    return type(value) is int and value.bit_length() <= 64


def without_addresses(text: str) -> str:
    return _ADDRESS.sub(">", text) if " at 0x" in text else text


def first_difference(actual: Any, expected: Any) -> tuple[str, Any, Any]:
    """The path to the first place where they differ, and the two values there."""
    path = ""
    while step := _differing_part(actual, expected):
        name, actual, expected = step
        path += name
    if (
        type(actual) is type(expected) is str
        and max(len(actual), len(expected)) > 2 * _TEXT_CONTEXT
    ):
        pairs = enumerate(zip(actual, expected, strict=False))
        index = next((i for i, (a, e) in pairs if a != e), min(len(actual), len(expected)))
        end = index + _TEXT_CONTEXT
        return f"{path}[{index}:{end}]", actual[index:end], expected[index:end]
    return path, actual, expected


def are_equal(one: Any, other: Any) -> bool:
    try:
        return bool(one == other)
    except ArithmeticError:  # a signalling NaN
        return False


def _differing_part(actual: Any, expected: Any) -> tuple[str, Any, Any] | None:
    if isinstance(actual, dict) and isinstance(expected, dict):
        for key in {**expected, **actual}:
            pair = dict.get(actual, key, _MISSING), dict.get(expected, key, _MISSING)
            if not are_equal(*pair):
                return (f".{key}" if type(expected) is Fields else f"[{show(key, 60)}]"), *pair
    elif type(actual) is type(expected) and isinstance(actual, list | tuple):
        for index in range(max(len(actual), len(expected))):
            got, wanted = (v[index] if index < len(v) else _MISSING for v in (actual, expected))
            if not are_equal(got, wanted):
                return f"[{index}]", got, wanted
    elif isinstance(actual, set | frozenset) and isinstance(expected, set | frozenset):
        for odd in sorted(actual ^ expected, key=show)[:1]:
            got, wanted = (odd if odd in side else _MISSING for side in (actual, expected))
            return "{...}", got, wanted
    return None
