"""Copies any state as a snapshot: plain data, so that no `__eq__` of its own decides what agrees.

A snapshot is a single value, such as a number, or a Container whose parts are snapshots.
"""

from __future__ import annotations

import dataclasses
import datetime
import numbers
import types
from collections import OrderedDict, deque
from collections.abc import Hashable, Iterable
from enum import Enum
from functools import cached_property
from pathlib import PurePath
from typing import Any, Literal, NamedTuple
from uuid import UUID


class Container(NamedTuple):
    """One level of a collection or an object, with its parts by key, index or attribute."""

    shape: Literal["dict", "list", "tuple", "set", "object"]
    name: str
    """An object's class. Empty for an ordinary collection."""
    parts: dict[Hashable, Any]

    def is_like(self, other: Any) -> bool:
        """Whether `other` is a Container of the same type, whatever it holds."""
        return isinstance(other, Container) and (self.shape, self.name) == (other.shape, other.name)


@dataclasses.dataclass(frozen=True)
class Placeholder:
    """Stands for what cannot be compared or hashed as it is."""

    text: str

    def __repr__(self) -> str:
        return self.text


MISSING = Placeholder("nothing")
"""Stands for a value that is not there, where None could be a real one."""
# The value of each key in a set's Container. It reads "canonical has it, shadow has nothing".
_MEMBER = Placeholder("it")
_NAN = Placeholder("nan")  # which, unlike NaN, equals itself

_SCALARS = frozenset({str, int, bool, bytes, type(None)})
_COMPARED_WHOLE = (
    *(str, bytes, Enum, numbers.Number, range, PurePath, UUID),
    *(datetime.date, datetime.time, datetime.timedelta),
    *(type, types.FunctionType, types.BuiltinFunctionType, types.ModuleType),
)
# Attributes that attrs and `typing` put on an instance, and that are no part of its state.
_BOOKKEEPING = frozenset({"_attrs_cached_hash", "__orig_class__"})
_BRACKETS = {"dict": "{}", "set": "{}", "list": "[]", "tuple": "()", "object": "()"}
_SHORT_TUPLE = 4

_Route = tuple["_Route", Hashable] | None
"""The way to a part of a state: None for the state itself, or else its parent's route and a key."""


def snapshot(value: Any) -> Any:
    """Copy the content of any value into Containers and scalars, which `==` compares exactly."""
    return _SnapshotTaker().visit(value, None)


class _SnapshotTaker:
    """Takes one snapshot. A reference back to an enclosing object becomes a Placeholder."""

    def __init__(self) -> None:
        # By id, the objects that become a Placeholder if they are met again: those that are being
        # visited, and those that were found to hold one. Each is kept so that its id is not reused.
        self._open: dict[int, tuple[Any, _Route]] = {}
        self._back_references = 0

    def visit(self, value: Any, route: _Route) -> Any:
        """Return the snapshot of the value that `route` leads to."""
        if _is_scalar(value):
            return value
        if id(value) in self._open:
            self._back_references += 1
            _, first_route = self._open[id(value)]
            return Placeholder(f"<the object at {_spell_route(first_route)}>")
        container = unfold(value)
        if not isinstance(container, Container):
            return container
        back_references_before = self._back_references
        self._open[id(value)] = (value, route)
        parts = container.parts
        for key, part in parts.items():
            if type(part) not in _SCALARS:
                parts[key] = self.visit(part, (route, key))
        if self._back_references == back_references_before:  # it holds no cycle
            del self._open[id(value)]
        return container


def _spell_route(route: _Route) -> str:
    """Write a route as Python would index the state: `state['players'][0]`."""
    if route is None:
        return "state"
    parent, key = route
    return f"{_spell_route(parent)}[{key!r}]"


def _is_scalar(value: Any) -> bool:
    """Whether a value needs no unfolding. A short tuple, such as a position, reads best whole."""
    kind = type(value)
    if kind is tuple:
        return len(value) <= _SHORT_TUPLE and _SCALARS.issuperset(map(type, value))
    return kind in _SCALARS


def unfold(value: Any) -> Any:
    """Open one level of a value: a Container of its live parts, or else the value to compare."""
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        value = _from_numpy(value)
        if isinstance(value, Container):
            return value
    if isinstance(value, dict | types.MappingProxyType):
        parts = dict(zip(_comparable_keys(value), value.values(), strict=True))
        if isinstance(value, OrderedDict):
            parts[Placeholder("order")] = list(value)
        return Container("dict", "", parts | _subclass_attributes(value))
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        fields = dict(zip(value._fields, value, strict=True))
        return Container("object", type(value).__name__, fields)
    if isinstance(value, list | tuple | deque | bytearray):
        items: dict[Hashable, Any] = dict(enumerate(value))
        items |= _subclass_attributes(value)
        if isinstance(value, tuple):
            return Container("tuple", "", items)
        return Container("list", "", items)
    if isinstance(value, set | frozenset):
        members = sorted(_comparable_keys(value), key=repr)
        return Container("set", "", dict.fromkeys(members, _MEMBER))
    if value is None or isinstance(value, (*_COMPARED_WHOLE, Placeholder)):
        is_nan = value != value
        return _NAN if is_nan else value
    if isinstance(value, types.MethodType):
        return value.__func__
    return _unfold_object(value)


def _from_numpy(value: Any) -> Any:
    """Turn an array or a scalar into Python's own values, keeping what `tolist` would lose."""
    dtype = value.dtype
    if value.size == 0 and value.ndim > 1:
        return Container("list", f"shape{value.shape}", {})
    is_time = dtype.kind in "mM"  # timedelta64 or datetime64
    if not (is_time or dtype.names):
        return value.tolist()
    if value.ndim:
        return list(value.__array__())  # each element comes back here in its turn
    if dtype.names:
        return {name: value[name] for name in dtype.names}
    moment = value.tolist()
    if moment is None:
        return Placeholder("NaT")
    if isinstance(moment, int):  # Python's own types cannot hold this unit
        return Placeholder(f"{dtype.name}({moment})")
    return moment


def _unfold_object(value: Any) -> Any:
    """Open an instance by its attributes, or by what pickle would save of it."""
    name = type(value).__name__
    parts = _attributes(value)
    if _declares_fields(type(value)) or (parts and not _is_written_in_c(type(value))):
        return Container("object", name, parts)
    # An object written in C, such as a `random.Random`, shows its contents only to pickle.
    try:
        recipe = value.__reduce_ex__(4)
    except TypeError:
        return Container("object", name, parts) if parts else value
    if isinstance(recipe, str):  # the name of a global, which is pickled by reference
        return value
    # A recipe is (maker, arguments, state, list items, dict items), and may end after `arguments`.
    # If it holds nothing but the class, pickle shows no more than the attributes do.
    has_arguments = any(argument is not type(value) for argument in recipe[1])
    has_state = any(part is not None for part in recipe[2:5])
    if not (has_arguments or has_state) or isinstance(value, types.SimpleNamespace):
        return Container("object", name, parts)
    contents = list(recipe[1:3])
    for items in recipe[3:5]:
        contents.append(list(items or ()))
    return Container("object", name, {Placeholder("contents"): contents})


def _is_written_in_c(kind: type) -> bool:
    """Whether a class or one of its bases makes its instances with a `__new__` in C."""
    bases = (base for base in kind.__mro__ if base not in (object, types.SimpleNamespace))
    return any(isinstance(vars(base).get("__new__"), types.BuiltinFunctionType) for base in bases)


def _declares_fields(kind: type) -> bool:
    """Whether a class is a dataclass, an attrs class or one of pydantic's own."""
    return dataclasses.is_dataclass(kind) or hasattr(kind, "__attrs_attrs__") or _is_pydantic(kind)


def _is_pydantic(kind: type) -> bool:
    return type(kind).__module__.startswith("pydantic")


def _attributes(value: Any) -> dict[Hashable, Any]:
    """Return an instance's own data: its `__dict__` and slots, less what is only cached."""
    kind = type(value)
    attributes = dict(getattr(value, "__dict__", ()))
    for base in kind.__mro__:
        if "__slots__" not in vars(base):
            continue
        for name, slot in vars(base).items():
            is_data = isinstance(slot, types.MemberDescriptorType) and not name.startswith("__")
            if is_data and hasattr(value, name):
                attributes[name] = getattr(value, name)
    if _is_pydantic(kind):
        attributes |= getattr(value, "__pydantic_extra__", None) or {}
        attributes |= getattr(value, "__pydantic_private__", None) or {}
    for base in kind.__mro__[:-1]:
        for name in attributes.keys() & vars(base).keys():
            if isinstance(vars(base)[name], cached_property):
                del attributes[name]
    return {name: part for name, part in attributes.items() if name not in _BOOKKEEPING}


def _subclass_attributes(container: Any) -> dict[Hashable, Any]:
    """Return the attributes of a container's subclass, under keys that none of its items has."""
    if type(container).__module__ in ("builtins", "collections"):
        return {}
    extras: dict[Hashable, Any] = {}
    for name, part in _attributes(container).items():
        is_also_a_key = isinstance(container, dict) and name in container
        extras[Placeholder(f".{name}") if is_also_a_key else name] = part
    return extras


def _comparable_keys(keys: Iterable[Any]) -> list[Hashable]:
    """Make keys comparable. An object goes by its content, since its copy is another object."""
    comparable: dict[Hashable, None] = {}  # a set that keeps its order
    for key in keys:
        if not _is_scalar(key):
            key = snapshot(key)
            if isinstance(key, Container):
                key = Placeholder(format_snapshot(key))
            while key in comparable:  # two objects with the same content are still two keys
                key = Placeholder(f"{key!r}'")
        comparable[key] = None
    return list(comparable)


def format_snapshot(shot: Any) -> str:
    """Write a snapshot as text, which is the same in every process."""
    if isinstance(shot, Enum):
        return f"{type(shot).__name__}.{shot.name}"
    if isinstance(shot, types.FunctionType):
        return shot.__qualname__
    if not isinstance(shot, Container):
        return repr(shot)
    shape, name, parts = shot
    if shape == "object":
        items = [f"{key}={format_snapshot(part)}" for key, part in parts.items()]
    elif shape == "dict":
        items = [f"{format_snapshot(key)}: {format_snapshot(part)}" for key, part in parts.items()]
    elif shape == "set":
        items = [format_snapshot(member) for member in parts]
    else:
        items = [format_snapshot(part) for part in parts.values()]
    if shape == "set" and not items:
        return "set()"
    opening, closing = _BRACKETS[shape][0], _BRACKETS[shape][1]
    comma = "," if shape == "tuple" and len(items) == 1 else ""
    return f"{name}{opening}{', '.join(items)}{comma}{closing}"


def display(value: Any) -> str:
    """Write a state or a move with its author's `__str__` or `__repr__`, or as a snapshot."""
    kind = type(value)
    try:
        if _is_authored(kind.__str__):
            return str(value)
        if _is_authored(kind.__repr__) and not _declares_fields(kind):
            return repr(value)
        return format_snapshot(snapshot(value))
    except Exception as error:
        return f"<{kind.__name__}, which cannot be shown: {type(error).__name__}>"


def _is_authored(method: Any) -> bool:
    """Whether the user wrote a method, and not Python, pydantic or `namedtuple`."""
    package = str(getattr(method, "__module__", "")).partition(".")[0]
    return isinstance(method, types.FunctionType) and package not in ("pydantic", "collections")
