"""Turns what Python code gives into positions and records, or says why it is neither."""

import dataclasses
import math
import numbers
import reprlib
from collections.abc import Collection, Iterator, Mapping
from enum import Enum
from typing import Any

from pytest_failuremap._kinds.fairness.engine.blocks.block import Record
from pytest_failuremap._kinds.fairness.engine.js_numbers import js_number
from pytest_failuremap._kinds.fairness.engine.observation import Unusable

_LARGEST_EXACT_INTEGER = 2**53
_RECORD_REMEDY = "Yield a mapping, a dataclass or a plain object of numbers, text and booleans."


def as_position(value: Any) -> float:
    """Return what a generator gave as a finite number. Raises Unusable if it is not one."""
    number = as_number(value)
    if number is None:
        raise Unusable("not-a-number", f"returned {reprlib.repr(value)}, which is not a number")
    if not math.isfinite(number):
        raise Unusable("not-finite", f"returned {js_number(number)}")
    return number


def as_number(value: Any) -> float | None:
    """Return any real number as an int or a float, and None for a boolean or anything else.

    An int up to 2 ** 53 stays one, so that the user's code can use it as an index when it gets it
    back.
    """
    if type(value) is float:
        return value
    # A `Decimal` calls itself a number, but neither a real nor a complex one.
    wanted = numbers.Real if isinstance(value, numbers.Complex) else numbers.Number
    if isinstance(value, bool) or not isinstance(value, wanted):
        return None
    number: Any = value
    if isinstance(value, numbers.Integral) and abs(int(value)) <= _LARGEST_EXACT_INTEGER:
        return int(value)
    try:
        return float(number)
    except OverflowError:
        return -math.inf if number < 0 else math.inf


def as_record(value: Any, wanted: Collection[str]) -> Record:
    """Copy the fields of what a sequence gave. Raises Unusable if it is not a record.

    A field that is None counts as absent. The `wanted` fields are read even if they are properties.
    """
    record = {}
    items = value.items() if type(value) is dict else _fields(value, wanted)
    for name, field in items:
        if not isinstance(name, str):
            problem = f"gave a record with the key {reprlib.repr(name)}, which is not text"
            raise Unusable("not-a-record", problem, _RECORD_REMEDY)
        kind = type(field)
        if kind in (str, bool) or (kind in (int, float) and abs(field) <= _LARGEST_EXACT_INTEGER):
            record[name] = field
        elif field is not None:
            record[name] = _field_value(name, field)
    return record


def _fields(value: Any, wanted: Collection[str]) -> Iterator[tuple[Any, Any]]:
    """Yield the name and value of each field of a mapping, or each public one of an object.

    Of an object, the `wanted` names are read too, unless they are methods. Raises Unusable for a
    class, or an object with no public field.
    """
    if isinstance(value, Mapping):
        yield from value.items()
        return
    if isinstance(value, tuple):
        names = list(getattr(value, "_fields", ()))
    elif dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
    else:
        names = [*getattr(value, "__dict__", ()), *_slots(type(value))]
    names = [name for name in names if not name.startswith("_")]
    if names:
        names += [name for name in wanted if not callable(getattr(value, name, None))]
    if not names or isinstance(value, type):
        problem = f"gave {reprlib.repr(value)}, which is not a record"
        raise Unusable("not-a-record", problem, _RECORD_REMEDY)
    for name in dict.fromkeys(names):
        yield name, getattr(value, name, None)


def _slots(cls: type) -> Iterator[str]:
    """Yield the names in the `__slots__` of a class and its bases."""
    for base in reversed(cls.__mro__):
        slots = vars(base).get("__slots__", ())
        if isinstance(slots, str):
            yield slots
        else:
            yield from slots


def _field_value(name: str, field: Any) -> float | str:
    """Turn a field into a finite number, text or a boolean. Raises Unusable if it is none."""
    if isinstance(field, Enum):
        is_plain = isinstance(field.value, str | int | float)
        field = field.value if is_plain else field.name
    if getattr(field, "shape", None) == ():  # one of NumPy's scalars
        field = field.item()
    if isinstance(field, bool):
        return field
    if isinstance(field, str):
        return str.__str__(field)  # plain text, even from a subclass
    number = as_number(field)
    if number is None:
        problem = f"gave a record whose `{name}` is {reprlib.repr(field)}"
        problem += ", which is not a number, text or a boolean"
        raise Unusable("not-a-record", problem, "Leave the field out, or give a plain value.")
    if not math.isfinite(number):
        raise Unusable("not-finite", f"gave a record whose `{name}` is {js_number(number)}")
    return number
