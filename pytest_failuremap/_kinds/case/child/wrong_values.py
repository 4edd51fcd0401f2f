"""Gives a case's own `check` wrong values, to see whether it can fail at all."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

_FAR = 1_000_003  # odd, and beyond any usual tolerance


class NothingToChange(Exception):
    """A call of `check` has no value to make wrong, so this run cannot tell."""


def with_wrong_values(check: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `check`, so that each call is first made with several others in place of `actual`."""

    def checked(*args: Any, **kwargs: Any) -> Any:
        named = dict(zip(("label", "actual", "expected"), args, strict=False)) | kwargs
        if "actual" not in named or callable(named["actual"]):
            raise NothingToChange
        # The expected value is the wrong one for a `check` that forbids it.
        for wrong in (*_others_like(named["actual"]), None, named.get("expected")):
            with suppress(TypeError, AttributeError):  # the value does not fit, which is no verdict
                if len(args) > 1:
                    check(args[0], wrong, *args[2:], **kwargs)
                else:
                    check(*args, **{**kwargs, "actual": wrong})
        return check(*args, **kwargs)

    return checked


def _others_like(value: object) -> list[object]:
    """Values of the same type, at least one of which differs."""
    match value:
        case bool():
            return [not value]
        case int() | float():
            return [value + _FAR, -value - _FAR]
        case str():
            return ["", f"{value}?"]
        case bytes():
            return [b"", value + b"?"]
        case list():
            return [[], [*value, _FAR]]
        case tuple():
            return [(), (*value, _FAR)]
        case set() | frozenset():
            return [set(), {*value, _FAR}]
        case dict():
            return [{}, {**value, "?": _FAR}]
    return [_FAR]
