"""The objects of one call as they travel between the checks and a repair, with aliasing kept.

Both sides number each object as it first passes. A number or a short text travels as it is, any
other scalar as `codec` spells it, and the rest as `[tag, head, *items]`. Whatever is given to
`unpack`, it builds only plain data, stand-ins and instances of the classes that both sides share.
"""

from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Iterable
from enum import Enum
from itertools import chain
from operator import is_
from typing import Any

from pytest_failuremap._values.codec import decode, encode
from pytest_failuremap._values.plain import NESTING, VALUE_BYTES, NotPlain, reduce

_MOST_ITEMS = VALUE_BYTES // 4
_LARGEST_JSON_INTEGER = 1 << 63
_MAPPINGS = (dict, OrderedDict, Counter, defaultdict)
_MUTABLE: dict[str, Any] = {k.__name__: k for k in (list, set, deque, bytearray, *_MAPPINGS)}
_FROZEN: dict[str, Any] = {"tuple": tuple, "frozenset": frozenset}
_TAGS = {kind: tag for tag, kind in (_MUTABLE | _FROZEN).items()}
_FACTORIES = {kind.__name__: kind for kind in (int, float, bool, str, list, tuple, set, dict)}
_UNFINISHED = object()


class Unserializable(Exception):
    """A value cannot travel. The message says what it is: `a value over the limit of 16 MB`."""


class Wire:
    """`export` packs an object that has no form here, and `stand_in` unpacks what it made."""

    def __init__(
        self,
        classes: dict[str, Any],
        export: Callable[["Wire", Any, int], Any],
        stand_in: Callable[[Any], Any],
        sent: Iterable[Any] = (),
    ) -> None:
        """`sent` holds objects that have passed by other means. Any of them may have changed."""
        self._classes = classes
        self._export = export
        self._stand_in = stand_in
        self._objects: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._mutable: dict[int, list[Any]] = {}
        """What each object that can be changed in place held as it passed."""
        self._unfinished: set[int] = set()
        self._room = _MOST_ITEMS
        for value in sent:
            if id(value) not in self._numbers and type(value) in (list, dict):
                self._mutable[len(self._objects)] = [_UNFINISHED]
            self._number(value)

    def pack(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind is int:
            if -_LARGEST_JSON_INTEGER < value < _LARGEST_JSON_INTEGER:
                return value
        elif value is None or kind is bool or (kind is float and value == value):
            return value  # but a NaN is numbered, as a list compares it by identity
        number = self._numbers.get(id(value))
        if number is not None:
            if number in self._unfinished:
                raise Unserializable(f"a {kind.__name__} that holds itself")
            return ["seen", number]
        if kind is str and value.isascii():
            self._number(value)
            return value
        if depth > NESTING:
            raise Unserializable(f"a value over the nesting limit of {NESTING}")
        form = (_TAGS.get(kind), None) if kind is not deque and kind is not defaultdict else None
        tag, head = form if form and form[0] else self._form(value, kind)
        if tag is None:
            return self._pack_scalar(value, kind, depth)
        number = self._number(value)
        if tag in _MUTABLE or tag == "object":
            items = self._mutable[number] = _contents(value)
            return [tag, head, *self._pack_each(items, depth)]
        self._unfinished.add(number)
        packed = [tag, head, *self._pack_each(() if tag in ("member", "range") else value, depth)]
        self._unfinished.remove(number)
        return packed

    def pack_stand_in(self, value: Any, head: Any) -> Any:
        self._number(value)
        return ["stand-in", head]

    def pack_changes(self) -> list[Any]:
        """The new contents of each unpacked object that has since been changed in place."""
        changes = []
        for number, before in list(self._mutable.items()):
            now = _contents(self._objects[number])
            if len(now) != len(before) or not all(map(is_, now, before)):
                changes.append([number, self._pack_each(now, 0)])
        return changes

    def unpack(self, data: Any, depth: int = 0) -> Any:
        """This may raise any exception for what `pack` could not have made."""
        kind = type(data)
        if kind is not list:
            if kind is str or kind is dict:
                data = data if kind is str else _unpack_scalar(data)
                self._number(data)
            return data
        tag, head, *packed = data
        if tag == "seen":
            if head < 0 or self._objects[head] is _UNFINISHED:
                raise ValueError(head)
            return self._objects[head]
        if depth > NESTING:
            raise ValueError(depth)
        if tag in _MUTABLE or tag == "object":
            value = self._empty(tag, head)
            number = self._number(value)
            _fill(value, [self.unpack(item, depth + 1) for item in packed])
            self._mutable[number] = _contents(value)
            return value
        number = len(self._objects)
        self._objects.append(_UNFINISHED)
        value = self._frozen(tag, head, [self.unpack(item, depth + 1) for item in packed])
        self._objects[number], self._numbers[id(value)] = value, number
        return value

    def unpack_changes(self, changes: Any) -> None:
        for number, packed in changes:
            if number not in self._mutable:
                raise ValueError(number)
            _fill(self._objects[number], [self.unpack(item, 1) for item in packed])

    def _number(self, value: Any) -> int:
        number = self._numbers[id(value)] = len(self._objects)
        self._objects.append(value)
        return number

    def _pack_each(self, items: Any, depth: int) -> list[Any]:
        self._room -= len(items)
        if self._room < 0:
            raise Unserializable(f"a value over the limit of {VALUE_BYTES >> 20} MB")
        return [self.pack(item, depth + 1) for item in items]

    def _form(self, value: Any, kind: Any) -> tuple[str | None, Any]:
        if kind is deque:
            return "deque", value.maxlen
        if kind is defaultdict and value.default_factory in _FACTORIES.values():
            return "defaultdict", value.default_factory.__name__
        if kind is range:
            return "range", encode([value.start, value.stop, value.step])
        if issubclass(kind, tuple) and hasattr(kind, "_fields"):
            return "namedtuple", [kind.__name__, list(kind._fields)]
        if kind.__name__ in self._classes and self._classes[kind.__name__] is kind:
            if issubclass(kind, Enum):
                if value.name in kind.__members__:
                    return "member", [kind.__name__, value.name]
            elif _is_only_attributes(kind):
                return "object", kind.__name__
        return None, None

    def _pack_scalar(self, value: Any, kind: type, depth: int) -> Any:
        try:
            if kind is type or type(plain := reduce(value)) is not kind or kind is defaultdict:
                return self._export(self, value, depth)
        except NotPlain as error:
            if kind is str or kind is bytes or kind is int:
                raise Unserializable(str(error)) from None
            return self._export(self, value, depth)
        self._number(value)
        return {"float": "nan"} if kind is float else encode(plain)

    def _empty(self, tag: str, head: Any) -> Any:
        if tag == "object":
            if not _is_only_attributes(self._classes[head]):
                raise ValueError(head)
            return object.__new__(self._classes[head])
        if tag == "defaultdict":
            return defaultdict(_FACTORIES[head])
        return deque(maxlen=head) if tag == "deque" else _MUTABLE[tag]()

    def _frozen(self, tag: str, head: Any, items: list[Any]) -> Any:
        if tag == "stand-in":
            return self._stand_in(head)
        if tag == "range":
            return range(*decode(head))
        if tag == "member":
            return self._classes[head[0]].__members__[head[1]]
        if tag == "namedtuple":
            name, fields = head
            shared: Any = self._classes.get(name)
            is_shared = getattr(shared, "_fields", None) == tuple(fields)
            kind: Any = shared if is_shared else namedtuple(name, fields, rename=True)
            return kind._make(items)
        return _FROZEN[tag](items)


def _unpack_scalar(data: dict[str, Any]) -> Any:
    return float("nan") if "float" in data else decode(data)


def _is_only_attributes(kind: type) -> bool:
    """Whether an instance's `__dict__` is all that there is to it."""
    new: Any = kind.__new__
    has_slots = any(vars(base).get("__slots__") for base in kind.__mro__)
    return new is object.__new__ and bool(kind.__dictoffset__) and not has_slots


def _contents(value: Any) -> list[Any]:
    kind = type(value)
    if kind in _MAPPINGS:
        return list(chain.from_iterable(value.items()))
    if kind is bytearray:
        return [bytes(value)]
    return list(value) if kind in _TAGS else _contents(vars(value))


def _fill(value: Any, items: list[Any]) -> None:
    kind = type(value)
    if kind not in _TAGS:
        return _fill(vars(value), items)
    value.clear()
    if kind in _MAPPINGS:
        for key, item in zip(items[::2], items[1::2], strict=True):
            value[key] = item
    elif kind is set:
        value.update(items)
    else:
        value.extend(b"".join(items) if kind is bytearray else items)
    return None
