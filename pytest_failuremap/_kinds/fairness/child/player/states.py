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
    """`path` leads from the state to the value, and grows as the exception passes outwards."""

    def __init__(self, what: str) -> None:
        self.what = what
        self.path: list[str] = []

    def __str__(self) -> str:
        if not self.path:
            return self.what
        return f"a state whose `{''.join(self.path).removeprefix('.')}` is {self.what}"


def key_of(state: Any) -> Any:
    """A hashable value that equal states share: the state itself, if that cannot be changed."""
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
        return frozenset(map(key_of, state))
    parts = parts_of(state)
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
    """A state that the user's code may change in place."""
    kind = type(state)
    if kind in _SCALARS or kind is float:
        return state
    if kind in (dict, list) and _is_flat(state.values() if kind is dict else state):
        return state.copy()
    if kind is dict:
        return {name: copy_of(part) for name, part in state.items()}
    if kind is list:
        return list(map(copy_of, state))
    if kind is tuple:
        return tuple(map(copy_of, state))
    return copy.deepcopy(state)


def as_json(state: Any) -> Any:
    """A state as reports show it."""
    if isinstance(state, list | tuple | set | frozenset) and not hasattr(state, "_fields"):
        return list(map(as_json, state))
    if (parts := parts_of(state)) is not None:
        return {label.removeprefix("."): as_json(part) for label, part in parts}
    scalar = state if state is None else _scalar(state)
    return scalar.name if isinstance(scalar, enum.Enum) else scalar


def parts_of(state: Any) -> Iterable[tuple[str, Any]] | None:
    """A container's parts, each labelled as in a path: `.y` or `[1]`. None for anything else."""
    if isinstance(state, Mapping):
        return [(f".{k}" if isinstance(k, str) else f"[{k!r}]", v) for k, v in state.items()]
    if isinstance(state, tuple) and hasattr(state, "_fields"):
        return [(f".{name}", part) for name, part in zip(state._fields, state, strict=True)]
    if isinstance(state, list | tuple):
        return [(f"[{index}]", part) for index, part in enumerate(state)]
    if dataclasses.is_dataclass(state) and not isinstance(state, type):
        return [(f".{f.name}", getattr(state, f.name)) for f in dataclasses.fields(state)]
    return None


def _is_flat(parts: Iterable[Any]) -> bool:
    """Whether all are finite numbers, text, booleans or None. Most states are, and this is fast."""
    for part in parts:
        kind = type(part)
        if kind not in _SCALARS and not (kind is float and part - part == 0):
            return False
    return True


def _scalar(value: Any) -> Any:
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
