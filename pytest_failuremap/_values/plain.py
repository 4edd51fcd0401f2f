"""Reduces values to plain data, so that comparing them runs none of the repair's own code."""

import sys
from collections import Counter, OrderedDict
from collections.abc import Iterable, Mapping, Set
from enum import Enum
from operator import is_
from typing import Any

VALUE_BYTES = 16 << 20
NESTING = 100

_NODE_BYTES = 4
_SMALL = frozenset({type(None), bool, float, complex})
# The base type's own method makes an exact copy, whatever a subclass overrides.
_EXACT_COPIES: tuple[tuple[type, Any], ...] = (
    (int, int.__int__),
    (float, float.__float__),
    (str, str.__str__),
    (bytes, lambda value: bytes(memoryview(value))),
    (bytearray, lambda value: bytearray(memoryview(value))),
    (complex, lambda value: complex(*complex.__getnewargs__(value))),  # type: ignore[attr-defined]
)
_CLOCK = ("hour", "minute", "second", "microsecond", "tzinfo")


class NotPlain(Exception):
    """Its message says what was found: `an object of type Yes`."""


class Fields(dict[str, Any]):
    """A dataclass by content. It can stand for a mapping of its fields, but no other dataclass."""

    __is_expected__ = False

    def __init__(self, type_name: str, fields: Any) -> None:
        super().__init__(fields)
        self.__dict__.update(self)
        self.__type_name__ = type_name

    def __eq__(self, other: object) -> bool:
        if type(other) is Fields:
            return other.__type_name__ == self.__type_name__ and dict.__eq__(self, other)
        return not self.__is_expected__ and dict.__eq__(self, other) is True

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(dict.items(self)))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in dict.items(self))
        return f"{self.__type_name__}({fields})"


class Member:
    """An enum member by content. It can stand for its value, but for no member of another enum."""

    __is_expected__ = False

    def __init__(self, type_name: str, name: str, value: Any) -> None:
        self.type_name, self.name, self.value = type_name, name, value

    def __eq__(self, other: object) -> bool:
        if type(other) is Member:
            return repr(self) == repr(other) and bool(self.value == other.value)
        return not self.__is_expected__ and bool(self.value == other)

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return f"{self.type_name}.{self.name}"


class Approximate:
    """A `pytest.approx` where a value is expected: the one foreign object that gets to compare."""

    def __init__(self, approx: Any) -> None:
        self.approx = approx

    def __eq__(self, other: object) -> bool:
        return bool(self.approx == other)

    def __repr__(self) -> str:
        return repr(self.approx)


def reduce(value: Any, *, is_expected: bool = False) -> Any:
    """Reduce a value to plain data, or raise NotPlain.

    What is plain already comes back as the very same object, so `is` keeps its meaning. A value
    that `is_expected` may hold a `pytest.approx`. If it holds an enum member or a dataclass, that
    does not equal its bare content.
    """
    if type(type(value)) is type and type(value) in _SMALL:
        return value
    try:
        return _Reducer(is_expected).reduce(value)
    except (NotPlain, MemoryError):
        raise
    except Exception as error:
        raise NotPlain(f"a value that raised {type(error).__name__} as it was read") from None


class _Reducer:
    """Walks one value, and rebuilds it from plain data."""

    def __init__(self, is_expected: bool) -> None:
        self._is_expected = is_expected
        self._room = VALUE_BYTES
        self._open: list[int] = []

    def reduce(self, value: Any) -> Any:
        # Identity throughout: a class can lie about `__class__`, and its metaclass about equality.
        kind = type(value)
        if kind is str or kind is bytes or kind is bytearray:
            self._spend(len(value))
        elif kind is int:
            self._spend(value.bit_length() >> 3)
        elif value is None or kind is float or kind is bool or kind is complex or kind is type:
            self._spend(0)
        else:
            if id(value) in self._open:
                raise NotPlain(f"a {kind.__name__} that holds itself")
            if len(self._open) >= NESTING:
                raise NotPlain(f"a value over the nesting limit of {NESTING}")
            self._spend(0)
            self._open.append(id(value))
            value = self._container(value, kind)
            self._open.pop()
            if self._is_expected and (type(value) is Fields or type(value) is Member):
                value.__is_expected__ = True
        return value

    def _spend(self, size: int) -> None:
        self._room -= size + _NODE_BYTES
        if self._room < 0:
            raise NotPlain(f"a value over the limit of {VALUE_BYTES >> 20} MB")

    def _container(self, value: Any, kind: type) -> Any:
        if kind is Fields:
            fields = {str(name): self.reduce(field) for name, field in dict.items(value)}
            return Fields(str(value.__type_name__), fields)
        # The first two keep their type because they compare in ways of their own.
        for base in (OrderedDict, Counter, dict):
            if type.__subclasscheck__(base, kind):
                order: Any = OrderedDict if base is OrderedDict else dict
                keys, values = self._each(order.keys(value)), self._each(order.values(value))
                if kind is dict and _same(keys, value) and _same(values, value.values()):
                    return value
                return base(dict(zip(keys, values, strict=True)))
        for sequence in (list, tuple, set, frozenset):
            if type.__subclasscheck__(sequence, kind):
                items = self._each(sequence.__iter__(value))
                return value if kind is sequence and _same(items, value) else sequence(items)
        return self._by_content(value, kind)

    def _each(self, values: Iterable[Any]) -> list[Any]:
        return [self.reduce(value) for value in values]

    def _by_content(self, value: Any, kind: type) -> Any:
        for base, exact_copy in _EXACT_COPIES:
            if issubclass(kind, base):
                return self.reduce(exact_copy(value))
        if (standard := self._standard(value, kind)) is not None:
            return standard
        if kind is Member:
            return Member(str(value.type_name), str(value.name), self.reduce(value.value))
        if issubclass(kind, Enum):
            return Member(kind.__name__, str(value._name_), self.reduce(value._value_))
        if "dataclasses" in sys.modules and hasattr(kind, "__dataclass_fields__"):
            names = [str(f.name) for f in sys.modules["dataclasses"].fields(value) if f.compare]
            return Fields(kind.__name__, {n: self.reduce(getattr(value, n)) for n in names})
        numpy = sys.modules.get("numpy")
        if numpy and issubclass(kind, numpy.ndarray | numpy.generic):
            self._spend(value.size)
            return self.reduce(value.tolist())
        if self._is_expected and (kind is Approximate or _is_approx(kind)):
            return value if kind is Approximate else Approximate(value)
        if issubclass(kind, Mapping):
            return {self.reduce(key): self.reduce(value[key]) for key in value}
        if issubclass(kind, Set):
            return set(self._each(value))
        raise NotPlain(f"an object of type {kind.__name__}")

    def _standard(self, value: Any, kind: type) -> Any:
        """None if it is none of these. A module that is not loaded cannot have made the value."""
        decimal, fractions, time = map(sys.modules.get, ("decimal", "fractions", "datetime"))
        if decimal and issubclass(kind, decimal.Decimal):
            return value if kind is decimal.Decimal else decimal.Decimal(value)
        if fractions and type.__subclasscheck__(fractions.Fraction, kind):
            return fractions.Fraction(*self._each((value.numerator, value.denominator)))
        for base, parts in _time_types(time) if time else ():
            if kind is base:
                return value
            if issubclass(kind, base):
                return base(**{part: getattr(base, part).__get__(value) for part in parts})
        return None


def _is_approx(kind: type) -> bool:
    """Whether it is one of the classes that `pytest.approx` makes, which share a base."""
    pytest = sys.modules.get("pytest")
    return pytest is not None and issubclass(kind, type(pytest.approx(0)).__bases__[0])


def _time_types(module: Any) -> tuple[tuple[type, tuple[str, ...]], ...]:
    day = ("year", "month", "day")
    return (
        (module.datetime, (*day, *_CLOCK, "fold")),
        (module.date, day),
        (module.time, (*_CLOCK, "fold")),
        (module.timedelta, ("days", "seconds", "microseconds")),
    )


def _same(reduced: list[Any], originals: Iterable[Any]) -> bool:
    return all(map(is_, reduced, originals))
