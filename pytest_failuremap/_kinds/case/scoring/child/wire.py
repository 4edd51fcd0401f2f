"""Packs and unpacks the objects of one call between the checks and a repair, with aliasing kept.

A number or an ASCII text travels as it is, any other scalar as `codec` spells it, and the rest as
`[tag, head, *items]`. The tag names the type, and the head holds what else it takes to make one,
such as a deque's `maxlen`. Both sides number each object as it first passes, and it is then
`["seen", number]`. So with `row = [1]`, `(row, row)` is:

    ["tuple", None, ["list", None, 1], ["seen", 1]]

Whatever is given to `unpack`, it builds only plain data, stand-ins and instances of the classes
that both sides share.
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
# The built-in containers, by tag.
_MUTABLE: dict[str, Any] = {
    kind.__name__: kind for kind in (list, set, deque, bytearray, *_MAPPINGS)
}
_FROZEN: dict[str, Any] = {"tuple": tuple, "frozenset": frozenset}
_TAGS = {kind: tag for tag, kind in (_MUTABLE | _FROZEN).items()}
# The factories with which a defaultdict can travel.
_FACTORIES = {kind.__name__: kind for kind in (int, float, bool, str, list, tuple, set, dict)}
# Holds the place of an immutable object while its items are being unpacked.
_UNFINISHED = object()
# Recorded as the contents of an object whose contents were not seen, so that it counts as changed.
_UNKNOWN = object()


class Unserializable(Exception):
    """A value cannot travel. The message says what it is: `a value over the limit of 16 MB`."""


class Wire:
    """One side's record of the objects that have passed in one call, by their numbers."""

    def __init__(
        self,
        classes: dict[str, Any],
        export: Callable[["Wire", Any, int], Any],
        stand_in: Callable[[Any], Any],
        sent: Iterable[Any] = (),
    ) -> None:
        """Start the record of a call.

        `classes` are those that both sides share, by name. `export` packs an object of a type that
        this module cannot, and `stand_in` unpacks the head of what `pack_stand_in` made. `sent`
        holds arguments that went by `wire_fast_path`. They are numbered so that a reply can refer
        to them, and each list and dict among them counts as changed.
        """
        self._classes = classes
        self._export = export
        self._stand_in = stand_in
        self._objects: list[Any] = []
        self._numbers: dict[int, int] = {}
        """Each object's index in `_objects`, by its `id`."""
        self._contents_as_passed: dict[int, list[Any]] = {}
        """What each object that can be changed in place held as it passed."""
        self._being_packed: set[int] = set()
        """The immutable objects that `pack` is inside. The other side could not refer to one."""
        self._items_left = _MOST_ITEMS
        for value in sent:
            if id(value) not in self._numbers and type(value) in (list, dict):
                self._contents_as_passed[len(self._objects)] = [_UNKNOWN]
            self._register(value)

    def pack(self, value: Any, depth: int = 0) -> Any:
        """Turn a value into data for JSON. Raises Unserializable if it cannot travel."""
        kind = type(value)
        if kind is int:
            if -_LARGEST_JSON_INTEGER < value < _LARGEST_JSON_INTEGER:
                return value
        elif value is None or kind is bool or (kind is float and value == value):
            return value  # but a NaN is numbered, as a list compares it by identity
        number = self._numbers.get(id(value))
        if number is not None:
            if number in self._being_packed:
                raise Unserializable(f"a {kind.__name__} that holds itself")
            return ["seen", number]
        if kind is str and value.isascii():
            self._register(value)
            return value
        if depth > NESTING:
            raise Unserializable(f"a value over the nesting limit of {NESTING}")
        tag = _TAGS.get(kind)
        head = None
        if tag is None or kind is deque or kind is defaultdict:
            tag, head = self._tag_and_head(value, kind)
        if tag is None:
            return self._pack_scalar(value, kind, depth)
        number = self._register(value)
        if tag in _MUTABLE or tag == "object":
            items = self._contents_as_passed[number] = _contents(value)
            return [tag, head, *self._pack_each(items, depth)]
        if tag in ("member", "range"):  # the head says all
            return [tag, head]
        self._being_packed.add(number)
        packed = [tag, head, *self._pack_each(value, depth)]
        self._being_packed.remove(number)
        return packed

    def pack_stand_in(self, value: Any, head: Any) -> Any:
        """Pack an object that stays with the repair. `head` says which one it is."""
        self._register(value)
        return ["stand-in", head]

    def pack_changes(self) -> list[Any]:
        """Return `[number, packed contents]` for each object that has changed since it passed."""
        changes = []
        for number, before in list(self._contents_as_passed.items()):
            now = _contents(self._objects[number])
            # `map` keeps this in C, as an argument may have a million items.
            is_unchanged = len(now) == len(before) and all(map(is_, now, before))
            if not is_unchanged:
                changes.append([number, self._pack_each(now, 0)])
        return changes

    def unpack(self, data: Any, depth: int = 0) -> Any:
        """Build the value that `pack` described. This may raise anything for forged data."""
        kind = type(data)
        if kind is not list:
            if kind is dict:
                data = _unpack_scalar(data)
                self._register(data)
            elif kind is str:
                self._register(data)
            return data
        tag, head, *packed = data
        if tag == "seen":
            if head < 0 or self._objects[head] is _UNFINISHED:
                raise ValueError(head)
            return self._objects[head]
        if depth > NESTING:
            raise ValueError(depth)
        if tag in _MUTABLE or tag == "object":
            value = self._make_empty(tag, head)
            number = self._register(value)
            _fill(value, [self.unpack(item, depth + 1) for item in packed])
            self._contents_as_passed[number] = _contents(value)
            return value
        number = len(self._objects)
        self._objects.append(_UNFINISHED)
        value = self._make_frozen(tag, head, [self.unpack(item, depth + 1) for item in packed])
        self._objects[number] = value
        self._numbers[id(value)] = number
        return value

    def unpack_changes(self, changes: Any) -> None:
        """Make the changes that the other side's `pack_changes` found, to this side's objects."""
        for number, packed in changes:
            if number not in self._contents_as_passed:
                raise ValueError(number)
            _fill(self._objects[number], [self.unpack(item, 1) for item in packed])

    def _register(self, value: Any) -> int:
        """Give an object the next number, and return that."""
        number = self._numbers[id(value)] = len(self._objects)
        self._objects.append(value)
        return number

    def _pack_each(self, items: Any, depth: int) -> list[Any]:
        self._items_left -= len(items)
        if self._items_left < 0:
            raise Unserializable(f"a value over the limit of {VALUE_BYTES >> 20} MB")
        return [self.pack(item, depth + 1) for item in items]

    def _tag_and_head(self, value: Any, kind: Any) -> tuple[str | None, Any]:
        """Return the tag and head of a value whose type is not enough to make it again.

        A deque, say, needs its `maxlen`. The tag is None for a scalar or any unknown type.
        """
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
        """Pack a value as `codec` spells it, if that keeps its type. Any other goes to `export`."""
        try:
            if kind is type or kind is defaultdict:
                return self._export(self, value, depth)
            plain = reduce(value)
            if type(plain) is not kind:
                return self._export(self, value, depth)
        except NotPlain as error:
            if kind is str or kind is bytes or kind is int:  # which can only be too large
                raise Unserializable(str(error)) from None
            return self._export(self, value, depth)
        self._register(value)
        if kind is float:  # only a NaN gets here
            return {"float": "nan"}
        return encode(plain)

    def _make_empty(self, tag: str, head: Any) -> Any:
        """Make an empty mutable object. Its items may refer to it, so they come afterwards."""
        if tag == "object":
            if not _is_only_attributes(self._classes[head]):
                raise ValueError(head)
            return object.__new__(self._classes[head])
        if tag == "defaultdict":
            return defaultdict(_FACTORIES[head])
        if tag == "deque":
            return deque(maxlen=head)
        return _MUTABLE[tag]()

    def _make_frozen(self, tag: str, head: Any, items: list[Any]) -> Any:
        """Make an object that cannot be changed in place, from its unpacked items."""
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
    """List what a mutable object holds. A mapping, or an instance, has keys and values in turn."""
    kind = type(value)
    if kind in _MAPPINGS:
        return list(chain.from_iterable(value.items()))
    if kind is bytearray:
        return [bytes(value)]
    if kind in _TAGS:
        return list(value)
    return _contents(vars(value))


def _fill(value: Any, items: list[Any]) -> None:
    """Replace what a mutable object holds with `items`, which are as `_contents` lists them."""
    kind = type(value)
    if kind not in _TAGS:
        _fill(vars(value), items)
        return
    value.clear()
    if kind in _MAPPINGS:
        for key, item in zip(items[::2], items[1::2], strict=True):
            value[key] = item
    elif kind is set:
        value.update(items)
    elif kind is bytearray:
        value.extend(b"".join(items))
    else:
        value.extend(items)
