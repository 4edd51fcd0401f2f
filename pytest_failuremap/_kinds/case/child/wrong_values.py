"""Gives a case's own `check` wrong values, to see whether it can fail at all."""

import re
from collections.abc import Callable, Iterable
from opcode import opname
from typing import Any

from pytest_failuremap._values.plain import Fields, Member, NotPlain, reduce

_FAR = 1_000_003  # odd, and beyond any usual tolerance
# What `check` may raise for a value of a shape that it does not expect.
_MISFITS = (TypeError, AttributeError, LookupError, ValueError, ArithmeticError)


class NothingToChange(Exception):
    """A call of `check` has no value to make wrong, so this run cannot tell."""


def with_wrong_values(check: Callable[..., Any], script_file: str) -> Callable[..., Any]:
    """Wrap `check`, so that each call is first made with several wrong values as `actual`.

    The wrapper raises NothingToChange for a call whose `actual` is missing or is callable.
    """

    def checked(*args: Any, **kwargs: Any) -> Any:
        named = dict(zip(("label", "actual", "expected"), args, strict=False))
        named.update(kwargs)
        if "actual" not in named or callable(named["actual"]):
            raise NothingToChange

        def gives_verdict_on(wrong: object) -> bool:
            """Call `check` with `wrong` as the actual value. False if it could not take that."""
            try:
                if len(args) > 1:
                    check(args[0], wrong, *args[2:], **kwargs)
                else:
                    check(*args, **{**kwargs, "actual": wrong})
            except _MISFITS as error:  # as from `actual[0]`, which says nothing of the comparison
                if _is_raised_on_purpose(error, script_file):
                    raise
                return False
            return True

        verdicts = [gives_verdict_on(wrong) for wrong in _wrong_values(named["actual"])]
        if any(verdicts):
            # For a `check` that wants the two to differ, the wrong value is `expected` itself.
            gives_verdict_on(named.get("expected"))
        return check(*args, **kwargs)

    return checked


def _is_raised_on_purpose(error: BaseException, script_file: str) -> bool:
    """Whether an exception comes from a `raise` statement of the script."""
    place = error.__traceback__
    assert place is not None
    while place.tb_next:
        place = place.tb_next
    code = place.tb_frame.f_code
    if code.co_filename != script_file:
        return False
    return opname[code.co_code[place.tb_lasti]] == "RAISE_VARARGS"


def _wrong_values(actual: object) -> list[Any]:
    """Return the values to try in place of `actual`."""
    try:
        return [*_others_like(reduce(actual)), None]
    except NotPlain:  # `check` is never given such a value by a repair
        return []


def _others_like(value: Any) -> list[Any]:
    """Return other values of a plain value's type. Some differ in size, some only in content."""
    match value:
        case bool():
            return [not value]
        case int() | float():
            return [value + _FAR, -value - _FAR]
        case str():
            numbers = [re.sub(r"\d", str(far), value, count=1) for far in (_FAR, -_FAR)]
            return ["", f"{value}?", *(text for text in numbers if text != value)]
        case bytes() | bytearray():
            return [value[:0], value + b"?"]
        case list() | tuple() | set() | frozenset():
            contents = [[], [*value, _FAR], *_other_contents(value)]
            return [type(value)(items) for items in contents]
        case Fields():
            others = _other_mappings(value)
            return [Fields(value.__type_name__, fields) for fields in others]
        case dict():
            return [{}, {**value, "?": _FAR}, *_other_mappings(value)]
        case Member():
            return [Member(value.type_name, "?", other) for other in _others_like(value.value)]
    return _other_amounts(value)


def _other_mappings(mapping: dict[Any, Any]) -> list[dict[Any, Any]]:
    """Return dictionaries with the same keys, and every value changed."""
    contents = _other_contents(dict.values(mapping))
    return [dict(zip(mapping, values, strict=True)) for values in contents]


def _other_contents(items: Iterable[Any]) -> list[list[Any]]:
    """Return copies of `items` as lists, with every item replaced by a wrong value.

    The first list takes the first of each item's `_others_like`, the next the second, and so on.
    """
    choices = [_others_like(item) or [_FAR] for item in items]
    most_ways = max((len(ways) for ways in choices), default=0)
    contents = []
    for turn in range(most_ways):
        contents.append([ways[turn % len(ways)] for ways in choices])
    return contents


def _other_amounts(value: Any) -> list[Any]:
    """Return other values for the rest of plain data: `Decimal` and the like, dates, and None."""
    kind = type(value)
    if kind.__module__ in ("decimal", "fractions") or kind is complex:
        return [value + _FAR, -value - _FAR]
    if kind.__module__ != "datetime":
        return [_FAR]
    zone = getattr(value, "tzinfo", None)
    if zone:  # an aware value cannot be ordered against a naive one
        return [kind.min.replace(tzinfo=zone), kind.max.replace(tzinfo=zone)]
    return [kind.min, kind.max]
