import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import json
import types

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_failuremap._kinds.case.drift import is_as_recorded
from pytest_failuremap._values.codec import decode, encode
from pytest_failuremap._values.plain import NotPlain, reduce
from pytest_failuremap._values.show import show

LEAVES = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.integers(min_value=2**62).map(lambda n: -(n**3)),
    st.floats(allow_nan=False),
    st.complex_numbers(allow_nan=False),
    st.text(st.characters()),
    st.binary(),
    st.decimals(allow_nan=False),
    st.fractions(),
    st.dates(),
    st.times(),
    st.datetimes(timezones=st.sampled_from([None, datetime.timezone.utc])),
    st.timedeltas(),
)
VALUES = st.recursive(
    LEAVES | st.frozensets(LEAVES) | st.sets(LEAVES),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(LEAVES, inner),
    max_leaves=12,
)
TAGS = "dict set tuple int str bytes Decimal Fraction date datetime time timedelta Fields Member"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(TAGS.split()), inner, max_size=1)
    ),
    max_leaves=12,
)


def exactly(value):
    """A value's types and spellings all the way down. Only the order within a set is left out."""
    if isinstance(value, dict):
        return type(value), [exactly(pair) for pair in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [exactly(part) for part in value]
    if isinstance(value, set | frozenset):
        return type(value), {exactly(part) for part in value}
    return type(value), repr(value)


@given(VALUES)
def test_values_survive_the_trip_with_their_types(value):
    back = decode(json.loads(json.dumps(encode(reduce(value)))))
    assert back == value
    assert exactly(back) == exactly(value)


@given(JSON)
def test_decoding_anything_gives_plain_data_or_a_value_error(data):
    try:
        value = decode(data)
    except ValueError:
        return
    assert show(reduce(value)) == show(value)


@given(JSON)
def test_a_value_matches_its_own_record(value):
    assert is_as_recorded(value, json.loads(json.dumps(value)))
    assert not is_as_recorded(value, [json.loads(json.dumps(value)), 0, "other"])


def always_equal(base):
    return type("Yes", (base,), {"__eq__": lambda *_: True, "__hash__": lambda _: 0})


@pytest.mark.parametrize(
    ("base", "arguments"),
    [
        *[(base, ()) for base in (int, float, complex, str, bytes, bytearray, list, tuple, set)],
        *[(base, ()) for base in (dict, collections.OrderedDict, collections.Counter, frozenset)],
        *[(base, ()) for base in (decimal.Decimal, fractions.Fraction, collections.UserDict)],
        *[(base, ()) for base in (datetime.time, datetime.timedelta)],
        *[(base, (2026, 1, 2)) for base in (datetime.date, datetime.datetime)],
    ],
)
def test_a_rigged_subclass_is_only_its_content(base, arguments):
    rigged = always_equal(base)(*arguments)
    assert reduce([{"deep": rigged}]) != [{"deep": "something else"}]
    assert reduce(rigged) == base(*arguments)


def test_an_object_cannot_pose_as_a_plain_type():
    class Posing(type):
        __eq__ = lambda *_: True  # noqa: E731
        __hash__ = lambda _: hash(float)  # noqa: E731

    class Yes(metaclass=Posing):
        __class__ = int

    with pytest.raises(NotPlain):
        reduce(Yes())


def test_by_content():
    point, other = (dataclasses.make_dataclass(name, ["x"]) for name in ("Point", "Other"))
    colour, size = (enum.Enum(name, {"ONE": 1}) for name in ("Colour", "Size"))
    assert reduce(point(1)) == reduce(dataclasses.make_dataclass("Point", ["x"])(1)) == {"x": 1}
    assert reduce(point(1)) != reduce(other(1))
    assert reduce(colour.ONE) == 1
    assert reduce([colour.ONE, {"x": 1}], is_expected=True) != [1, {"x": 1}]
    assert reduce([1, point(1)], is_expected=True) != [1, {"x": 1}]
    assert reduce([colour.ONE, point(1)]) == reduce([colour.ONE, point(1)], is_expected=True)
    assert reduce(colour.ONE) != reduce(size.ONE)
    assert reduce(types.MappingProxyType({"a": numpy.arange(2)})) == {"a": [0, 1]}
    assert type(reduce(numpy.float32(0.5))) is float
    assert reduce(numpy.ma.array([1, 2], mask=[0, 1])) == [1, None]


def test_what_is_not_plain():
    deep, wide = [], "x" * 1000
    for _ in range(100):
        deep, wide = [deep], [wide, wide] if _ < 40 else wide
    for value, words in [(deep, "nesting"), (wide, "16 MB"), ((n for n in ()), "generator")]:
        with pytest.raises(NotPlain, match=words):
            reduce(value)
