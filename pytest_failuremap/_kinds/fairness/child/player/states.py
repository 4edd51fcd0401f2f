"""A player's states: checks that they are plain data, and makes keys and copies of them."""

import copy
import dataclasses
import enum
import math
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

from pytest_failuremap._kinds.fairness.child.sources.python_values import as_number
from pytest_failuremap._kinds.fairness.engine.js_numbers import js_number

_SCALARS = frozenset({int, str, bool, type(None)})


class BadState(Exception):
    """A state holds a value that is not plain data, which `what` describes.

    `path` leads from the state to that value, and grows as the exception passes outwards.
    """

    def __init__(self, what: str) -> None:
        self.what = what
        self.path: list[str] = []

    def __str__(self) -> str:
        if not self.path:
            return self.what
        return f"a state whose `{''.join(self.path).removeprefix('.')}` is {self.what}"


def key_of(state: Any) -> Any:
    """Return a hashable value that equal states share. Raises BadState if it is not plain data.

    For a plain value or a flat tuple, the key is the state itself. So `key_of(state) is state`
    tells the caller that the state cannot be changed, and needs no copy.
    """
    kind = type(state)
    if kind in _SCALARS or (kind is float and math.isfinite(state)):
        return state
    if isinstance(state, tuple) and _is_flat(state):
        return state
    if kind is list and _is_flat(state):
        return tuple(state)
    if kind is dict and _is_flat(state.values()):
        return frozenset(state.items())
    if isinstance(state, set | frozenset):
        return frozenset([key_of(member) for member in state])
    parts = _parts_of(state)
    if parts is None:
        return _scalar(state)
    keys = []
    for label, part in parts:
        try:
            keys.append((label, key_of(part)))
        except BadState as error:
            error.path.insert(0, label)
            raise
    return frozenset(keys)


def copy_of(state: Any) -> Any:
    """Copy a state, so that the user's code may change it in place."""
    kind = type(state)
    if kind in _SCALARS or kind is float:
        return state
    if kind is dict:
        if _is_flat(state.values()):
            return state.copy()
        return {name: copy_of(part) for name, part in state.items()}
    if kind is list:
        if _is_flat(state):
            return state.copy()
        return [copy_of(part) for part in state]
    if kind is tuple:
        return tuple([copy_of(part) for part in state])
    return copy.deepcopy(state)


def as_json(state: Any) -> Any:
    """Turn a state into the JSON data that reports show."""
    if state is None:
        return None
    is_named_tuple = hasattr(state, "_fields")
    if isinstance(state, list | tuple | set | frozenset) and not is_named_tuple:
        return [as_json(part) for part in state]
    parts = _parts_of(state)
    if parts is not None:
        return {label.removeprefix("."): as_json(part) for label, part in parts}
    scalar = _scalar(state)
    return scalar.name if isinstance(scalar, enum.Enum) else scalar


def _parts_of(state: Any) -> Iterable[tuple[str, Any]] | None:
    """Return a container's parts, each labelled as in a path: `.y` or `[1]`. Else return None."""
    if isinstance(state, Mapping):
        parts = []
        for key, part in state.items():
            label = f".{key}" if isinstance(key, str) else f"[{key!r}]"
            parts.append((label, part))
        return parts
    if isinstance(state, tuple) and hasattr(state, "_fields"):
        return [(f".{name}", part) for name, part in zip(state._fields, state, strict=True)]
    if isinstance(state, list | tuple):
        return [(f"[{index}]", part) for index, part in enumerate(state)]
    if dataclasses.is_dataclass(state) and not isinstance(state, type):
        return [(f".{f.name}", getattr(state, f.name)) for f in dataclasses.fields(state)]
    return None


def _is_flat(parts: Iterable[Any]) -> bool:
    """Tell quickly whether all are finite numbers, text, booleans or None, as most states are."""
    for part in parts:
        kind = type(part)
        # Only a finite number minus itself is 0.
        if kind not in _SCALARS and not (kind is float and part - part == 0):
            return False
    return True


def _scalar(value: Any) -> Any:
    """Return a single value as plain data. Raises BadState if it is not that, or is not finite."""
    if getattr(value, "shape", None) == ():  # one of NumPy's scalars
        value = value.item()
    if isinstance(value, bool | int | str | enum.Enum):
        return value
    number = as_number(value)
    if number is None:
        raise BadState(f"{reprlib.repr(value)}, which is not plain data")
    if not math.isfinite(number):
        raise BadState(js_number(number))
    return number
