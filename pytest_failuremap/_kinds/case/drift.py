"""Whether a stage still does what its record says that it did."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from typing import Any

from pytest_failuremap._values.codec import Opaque
from pytest_failuremap._values.plain import Fields, Member
from pytest_failuremap._values.show import first_difference, show

from .run.observation import Observation, Values

_BRIEF = 50


def drift(seen: Observation, recorded: Mapping[str, Any]) -> str:
    """How they differ, or nothing."""
    if seen.label is None:
        return f"the record has a result, but now it {seen.message}"
    if seen.label != str(recorded["check"]):
        return f'the script now labels this check "{seen.label}"'
    if seen.values and (difference := value_drift(seen.values, recorded)):
        return difference
    if seen.passed != recorded["passed"]:
        then, now = ("passed", "fails") if recorded["passed"] else ("failed", "passes")
        return f"the record says that it {then}, but now it {now}"
    return ""


def value_drift(values: Values, recorded: Mapping[str, Any]) -> str:
    for name, value in zip(values._fields, values, strict=True):
        if name in recorded and not is_as_recorded(value, recorded[name]):
            path, then = "", recorded[name]
            if max(len(show(value)), len(show(then))) > _BRIEF:
                path, value, then = first_difference(_as_json(value), then)
            then, now = show(then, _BRIEF), show(value, _BRIEF)
            return f"{name}{path} was recorded as {then}, but is now {now}"
    return ""


def is_as_recorded(value: Any, recorded: Any) -> bool:
    """Compared as if `value` had been through JSON too."""
    if value is None or isinstance(value, bool | str):
        return type(value) is type(recorded) and value == recorded
    if isinstance(value, int | float):
        if isinstance(value, float) and math.isnan(value):
            return isinstance(recorded, float) and math.isnan(recorded)
        return type(recorded) in (int, float) and value == recorded
    if isinstance(value, list | tuple):
        is_alike = isinstance(recorded, list) and len(value) == len(recorded)
        return is_alike and all(map(is_as_recorded, value, recorded))
    if isinstance(value, dict) and isinstance(recorded, dict):
        pairs = {_json_key(key): item for key, item in dict.items(value)}
        return pairs.keys() == recorded.keys() and all(
            is_as_recorded(pairs[k], recorded[k]) for k in pairs
        )
    return _is_spelt_as(value, recorded)


def _is_spelt_as(value: Any, recorded: Any) -> bool:
    """JSON has no such type, so the script chose a spelling: try the usual `default=` ones."""
    if isinstance(value, set | frozenset):
        if isinstance(recorded, str):  # a dict's view, or a set in another hash seed's order
            return recorded.startswith("dict_") or sorted(recorded) == sorted(repr(value))
        if not isinstance(recorded, list) or len(value) != len(recorded):
            return False
        return sorted(map(_canonical, value)) == sorted(map(_canonical, recorded))
    if isinstance(value, Member):
        return is_as_recorded(value.value, recorded) or value.name in str(recorded)
    if isinstance(value, Fields | Opaque):  # its own `__str__` stayed in the other process
        return isinstance(recorded, str | list | dict)
    spellings = [str(value), show(value), getattr(value, "isoformat", value.__repr__)()]
    if isinstance(value, bytes | bytearray):
        spellings += [value.hex(), list(value), value.decode("utf-8", "replace")]
    return recorded in spellings or (type(recorded) is float and _as_float(value) == recorded)


def _as_float(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def _as_json(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, dict):
        return {_json_key(key): _as_json(item) for key, item in dict.items(value)}
    return value


def _canonical(value: Any) -> str:
    return show(_as_json(value))


def _json_key(key: Any) -> str:
    if isinstance(key, str):
        return key
    return json.dumps(key) if key is None or isinstance(key, bool | float) else show(key)
