"""Finds drift: where a stage no longer does what its published record says that it did."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any

from pytest_failuremap._values.codec import Opaque
from pytest_failuremap._values.plain import Fields, Member
from pytest_failuremap._values.show import first_difference, show

from .run.observation import Observation, Values

_BRIEF = 50


def drift(seen: Observation, recorded: Mapping[str, Any]) -> str:
    """Say how a check differs from its recorded observation. Empty if it does not."""
    if seen.label is None:
        return f"the record has a result, but now it {seen.message}"
    if seen.label != str(recorded["check"]):
        return f'the script now labels this check "{seen.label}"'
    difference = value_drift(seen.values, recorded) if seen.values else ""
    if difference:
        return difference
    if seen.passed == recorded["passed"]:
        return ""
    if recorded["passed"]:
        return "the record says that it passed, but now it fails"
    return "the record says that it failed, but now it passes"


def value_drift(values: Values, recorded: Mapping[str, Any]) -> str:
    """Say how the actual or the expected value differs from the record. Empty if neither does."""
    for name, now in (("actual", values.actual), ("expected", values.expected)):
        if name not in recorded or is_as_recorded(now, recorded[name]):
            continue
        then = recorded[name]
        path = ""
        if max(len(show(now)), len(show(then))) > _BRIEF:
            path, now, then = first_difference(_as_json(now), then)
        return f"{name}{path} was recorded as {show(then, _BRIEF)}, but is now {show(now, _BRIEF)}"
    return ""


def is_as_recorded(value: Any, recorded: Any) -> bool:
    """Whether a value would equal the recorded one, had it been through JSON too."""
    if value is None or isinstance(value, bool | str):
        return type(value) is type(recorded) and value == recorded
    if isinstance(value, int | float):
        if isinstance(value, float) and math.isnan(value):
            return isinstance(recorded, float) and math.isnan(recorded)
        return type(recorded) in (int, float) and value == recorded
    if isinstance(value, list | tuple):
        if not isinstance(recorded, list) or len(value) != len(recorded):
            return False
        return all(is_as_recorded(*pair) for pair in zip(value, recorded, strict=True))
    if isinstance(value, dict) and isinstance(recorded, dict):
        items = {_json_key(key): item for key, item in dict.items(value)}
        if items.keys() != recorded.keys():
            return False
        return all(is_as_recorded(items[key], recorded[key]) for key in items)
    return _is_spelt_as(value, recorded)


def _is_spelt_as(value: Any, recorded: Any) -> bool:
    """Whether the record has a usual spelling of a value that JSON has no type for.

    The script chose the spelling, as with `json.dumps(..., default=str)`.
    """
    if isinstance(value, set | frozenset):
        if isinstance(recorded, str):  # a dict's view, or a set in another hash seed's order
            return recorded.startswith("dict_") or sorted(recorded) == sorted(repr(value))
        if not isinstance(recorded, list) or len(value) != len(recorded):
            return False
        return _sorted_texts(value) == _sorted_texts(recorded)
    if isinstance(value, Member):
        return is_as_recorded(value.value, recorded) or value.name in str(recorded)
    if isinstance(value, Fields | Opaque):  # its own `__str__` stayed in the other process
        return isinstance(recorded, str | list | dict)
    spellings: list[Any] = [str(value), show(value)]
    spellings.append(value.isoformat() if hasattr(value, "isoformat") else repr(value))
    if isinstance(value, bytes | bytearray):
        spellings += [value.hex(), list(value), value.decode("utf-8", "replace")]
    return recorded in spellings or (type(recorded) is float and _as_float(value) == recorded)


def _as_float(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def _as_json(value: Any) -> Any:
    """Return a value with its tuples as lists, and the keys of its dictionaries as strings."""
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, dict):
        return {_json_key(key): _as_json(item) for key, item in dict.items(value)}
    return value


def _sorted_texts(items: Iterable[Any]) -> list[str]:
    """Spell the items of a collection, so that two can be compared whatever their order."""
    return sorted(show(_as_json(item)) for item in items)


def _json_key(key: Any) -> str:
    """Spell a dictionary's key as JSON would have."""
    if isinstance(key, str):
        return key
    if key is None or isinstance(key, bool | float):
        return json.dumps(key)
    return show(key)
