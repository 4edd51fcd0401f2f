"""Reduces values to plain data, so that comparing them runs none of the repair's own code.

Plain data is None, the built-in numbers, texts and containers, the standard library's numbers and
times, and the stand-ins defined here. A subclass is copied to its base type, so an object whose
`__eq__` always says yes cannot pass a check.
"""

import sys
from collections import Counter, OrderedDict
from collections.abc import Iterable, Mapping, Set
from enum import Enum
from operator import is_
from typing import Any

# The limits on one value: its size, and how deep its containers may go.
VALUE_BYTES = 16 << 20
NESTING = 100

# What each part of a value counts towards the size limit, besides its text or digits.
_NODE_BYTES = 4
_FIXED_SIZE_TYPES = frozenset({type(None), bool, float, complex})
_DATE_FIELDS = ("year", "month", "day")
_TIME_FIELDS = ("hour", "minute", "second", "microsecond", "tzinfo", "fold")


def _copy_bytes(value: bytes) -> bytes:
    return bytes(memoryview(value))


def _copy_bytearray(value: bytearray) -> bytearray:
    return bytearray(memoryview(value))


def _copy_complex(value: complex) -> complex:
    return complex(*complex.__getnewargs__(value))  # type: ignore[attr-defined]


# How to copy an instance of a subclass to its base type, whatever the subclass overrides.
_EXACT_COPIES: tuple[tuple[type, Any], ...] = (
    (int, int.__int__),
    (float, float.__float__),
    (str, str.__str__),
    (bytes, _copy_bytes),
    (bytearray, _copy_bytearray),
    (complex, _copy_complex),
)


class NotPlain(Exception):
    """A value cannot be reduced. The message says what was found: `an object of type Yes`."""


class Fields(dict[str, Any]):
    """Stands in for a dataclass instance, as its class's name and a dict of its fields.

    Two are equal if they have the same name and fields. A result `Point(x=1)` also equals an
    expected `{"x": 1}`. But an expected `Point(x=1)`, on which `reduce` sets `__is_expected__`,
    does not equal a result that is a plain dict.
    """

    __is_expected__ = False

    def __init__(self, type_name: str, fields: Any) -> None:
        super().__init__(fields)
        self.__dict__.update(self)  # so that `point.x` works as well as `point["x"]`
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
    """Stands in for an enum member, as the names of its enum and itself, and its value.

    Two are equal if all three are the same. A result `Colour.RED` also equals an expected `1`, if
    that is its value. But an expected `Colour.RED`, on which `reduce` sets `__is_expected__`, does
    not equal a result of `1`.
    """

    __is_expected__ = False

    def __init__(self, type_name: str, name: str, value: Any) -> None:
        self.type_name = type_name
        self.name = name
        self.value = value

    def __eq__(self, other: object) -> bool:
        if type(other) is Member:
            return repr(self) == repr(other) and bool(self.value == other.value)
        return not self.__is_expected__ and bool(self.value == other)

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return f"{self.type_name}.{self.name}"


class Approximate:
    """Wraps a `pytest.approx` in an expected value. No other object keeps its own `==`."""

    def __init__(self, approx: Any) -> None:
        self.approx = approx

    def __eq__(self, other: object) -> bool:
        return bool(self.approx == other)

    def __repr__(self) -> str:
        return repr(self.approx)


def reduce(value: Any, *, is_expected: bool = False) -> Any:
    """Reduce a value to plain data, or raise NotPlain.

    Built-in values that are plain already come back as the very same object, so `is` keeps its
    meaning. Set `is_expected` for a check's expected value: it may then hold a `pytest.approx`, and
    its dataclasses and enum members compare more strictly (see `Fields` and `Member`).
    """
    # Looking a class up in a set would run its metaclass's code, so the metaclass comes first.
    if type(type(value)) is type and type(value) in _FIXED_SIZE_TYPES:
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
        self._bytes_left = VALUE_BYTES
        self._enclosing_ids: list[int] = []

    def reduce(self, value: Any) -> Any:
        """Reduce one part of the value, and hold it to the limits on size and nesting."""
        # Types are compared with `is`: a class can lie about `__class__`, and a metaclass in `==`.
        kind = type(value)
        if kind is str or kind is bytes or kind is bytearray:
            self._count_bytes(len(value))
        elif kind is int:
            self._count_bytes(value.bit_length() >> 3)
        elif value is None or kind is float or kind is bool or kind is complex or kind is type:
            self._count_bytes(0)
        else:
            if id(value) in self._enclosing_ids:
                raise NotPlain(f"a {kind.__name__} that holds itself")
            if len(self._enclosing_ids) >= NESTING:
                raise NotPlain(f"a value over the nesting limit of {NESTING}")
            self._count_bytes(0)
            self._enclosing_ids.append(id(value))
            value = self._reduce_compound(value, kind)
            self._enclosing_ids.pop()
            if self._is_expected and (type(value) is Fields or type(value) is Member):
                value.__is_expected__ = True
        return value

    def _count_bytes(self, size: int) -> None:
        """Count one part of `size` bytes, and raise NotPlain if the value is now too large."""
        self._bytes_left -= size + _NODE_BYTES
        if self._bytes_left < 0:
            raise NotPlain(f"a value over the limit of {VALUE_BYTES >> 20} MB")

    def _reduce_compound(self, value: Any, kind: type) -> Any:
        """Reduce anything but a built-in scalar.

        A built-in container is read with its base type's methods, which a subclass cannot override.
        """
        if kind is Fields:
            fields = {str(name): self.reduce(field) for name, field in dict.items(value)}
            return Fields(str(value.__type_name__), fields)
        # The first two keep their type because they compare in ways of their own.
        for base in (OrderedDict, Counter, dict):
            if type.__subclasscheck__(base, kind):
                read_as: Any = OrderedDict if base is OrderedDict else dict
                keys = self._reduce_all(read_as.keys(value))
                values = self._reduce_all(read_as.values(value))
                if (
                    kind is dict
                    and _are_same_objects(keys, value)
                    and _are_same_objects(values, value.values())
                ):
                    return value
                return base(dict(zip(keys, values, strict=True)))
        for collection in (list, tuple, set, frozenset):
            if type.__subclasscheck__(collection, kind):
                items = self._reduce_all(collection.__iter__(value))
                if kind is collection and _are_same_objects(items, value):
                    return value
                return collection(items)
        return self._reduce_object(value, kind)

    def _reduce_all(self, values: Iterable[Any]) -> list[Any]:
        return [self.reduce(value) for value in values]

    def _reduce_object(self, value: Any, kind: type) -> Any:
        """Reduce what is no built-in container, or raise NotPlain if its type is not known here."""
        for base, exact_copy in _EXACT_COPIES:
            if issubclass(kind, base):
                return self.reduce(exact_copy(value))
        number_or_time = self._reduce_number_or_time(value, kind)
        if number_or_time is not None:
            return number_or_time
        if kind is Member:
            return Member(str(value.type_name), str(value.name), self.reduce(value.value))
        if issubclass(kind, Enum):
            return Member(kind.__name__, str(value._name_), self.reduce(value._value_))
        if "dataclasses" in sys.modules and hasattr(kind, "__dataclass_fields__"):
            declared = sys.modules["dataclasses"].fields(value)
            names = [str(field.name) for field in declared if field.compare]
            fields = {name: self.reduce(getattr(value, name)) for name in names}
            return Fields(kind.__name__, fields)
        numpy = sys.modules.get("numpy")
        if numpy and issubclass(kind, numpy.ndarray | numpy.generic):
            self._count_bytes(value.size)
            return self.reduce(value.tolist())
        if self._is_expected and (kind is Approximate or _is_approx(kind)):
            return value if kind is Approximate else Approximate(value)
        if issubclass(kind, Mapping):
            return {self.reduce(key): self.reduce(value[key]) for key in value}
        if issubclass(kind, Set):
            return set(self._reduce_all(value))
        raise NotPlain(f"an object of type {kind.__name__}")

    def _reduce_number_or_time(self, value: Any, kind: type) -> Any:
        """Reduce a Decimal, a Fraction or one of the `datetime` types. None for anything else."""
        # Nothing is imported: a module that is not loaded cannot have made the value.
        decimal = sys.modules.get("decimal")
        if decimal and issubclass(kind, decimal.Decimal):
            return value if kind is decimal.Decimal else decimal.Decimal(value)
        fractions = sys.modules.get("fractions")
        if fractions and type.__subclasscheck__(fractions.Fraction, kind):
            numerator, denominator = self._reduce_all((value.numerator, value.denominator))
            return fractions.Fraction(numerator, denominator)
        datetime = sys.modules.get("datetime")
        if not datetime:
            return None
        for base, field_names in _time_types(datetime):
            if kind is base:
                return value
            if issubclass(kind, base):
                # The base type's descriptors give the true fields, whatever the subclass overrides.
                fields = {name: getattr(base, name).__get__(value) for name in field_names}
                return base(**fields)
        return None


def _is_approx(kind: type) -> bool:
    """Whether it is one of the classes that `pytest.approx` makes, which share a base."""
    pytest = sys.modules.get("pytest")
    return pytest is not None and issubclass(kind, type(pytest.approx(0)).__bases__[0])


def _time_types(datetime: Any) -> tuple[tuple[type, tuple[str, ...]], ...]:
    """Pair each type of the `datetime` module with the fields that make up one of its values."""
    return (
        (datetime.datetime, (*_DATE_FIELDS, *_TIME_FIELDS)),  # before `date`, which is its base
        (datetime.date, _DATE_FIELDS),
        (datetime.time, _TIME_FIELDS),
        (datetime.timedelta, ("days", "seconds", "microseconds")),
    )


def _are_same_objects(reduced: list[Any], originals: Iterable[Any]) -> bool:
    """Whether reducing left every item as it was, so that their container is plain already."""
    return all(map(is_, reduced, originals))  # `map` keeps this loop over every item in C
