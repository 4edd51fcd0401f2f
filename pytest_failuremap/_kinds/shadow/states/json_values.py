"""Values that cross to another language as JSON, and are compared as they arrive."""

from __future__ import annotations

import dataclasses
import json
from decimal import Decimal
from enum import Enum
from typing import Any

from .snapshot import Container, Placeholder

# To Python `False == 0`, but JSON has two types for them.
_BOOLEANS = {True: Placeholder("True"), False: Placeholder("False")}


def through_json(value: Any) -> Any:
    """Write a value as JSON, and return what is read back.

    Raises TypeError or ValueError if JSON cannot hold it.
    """
    return json.loads(_encode(value))


def json_snapshot(value: Any) -> Any:
    """Take the snapshot of a value that JSON can hold. Here `True` differs from `1`."""
    if isinstance(value, bool):
        return _BOOLEANS[value]
    if isinstance(value, dict):
        return Container("dict", "", {key: json_snapshot(part) for key, part in value.items()})
    if isinstance(value, list | tuple):
        items = [json_snapshot(item) for item in value]
        return Container("list", "", dict(enumerate(items)))
    return value


def with_doubles_of(ours: Any, recorded: Any) -> Any:
    """Return `recorded`, with each integer that spells our float at that place turned into it.

    JavaScript writes the float `2.0**60` as 1152921504606847000, which Python reads as an integer
    that is not equal to it. Only our own value shows that a float was meant.
    """
    if isinstance(ours, dict) and isinstance(recorded, dict):
        return {key: with_doubles_of(ours.get(key), part) for key, part in recorded.items()}
    if isinstance(ours, list) and isinstance(recorded, list) and len(ours) == len(recorded):
        return [with_doubles_of(own, item) for own, item in zip(ours, recorded, strict=True)]
    if type(ours) is float and type(recorded) is int and Decimal(repr(ours)) == recorded:
        return ours
    return recorded


def _simplify(value: Any) -> Any:
    """Give the encoder something that it knows, for an enum member or a dataclass."""
    if isinstance(value, Enum):
        return value.value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"JSON has no {type(value).__name__}")


_encode = json.JSONEncoder(allow_nan=False, default=_simplify).encode
