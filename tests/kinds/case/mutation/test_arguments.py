import datetime
from dataclasses import dataclass
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_failuremap._kinds.case.mutation.nearby_arguments import Call, varied_calls
from pytest_failuremap._kinds.case.mutation.to_source import Speller
from pytest_failuremap._model.text import one_line
from pytest_failuremap._source.script import Script
from pytest_failuremap._values.codec import Opaque
from pytest_failuremap._values.plain import reduce

ATOMS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False),
    st.text(max_size=8),
    st.binary(max_size=4),
    st.decimals(allow_nan=False),
    st.fractions(),
    st.dates(),
    st.datetimes(timezones=st.sampled_from([None, datetime.timezone.utc])),
    st.timedeltas(),
)
VALUES = st.recursive(
    ATOMS | st.sets(ATOMS, max_size=3) | st.frozensets(ATOMS, max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.tuples(inner) | st.dictionaries(ATOMS, inner, max_size=3)
    ),
    max_leaves=5,
)


def spell(value, setup=""):
    return Speller(Script(setup, "<setup>")).value(value)


def varied(*args, constants=(), most=300, **kwargs):
    return varied_calls([Call(args, kwargs, "label")], constants, most)


@given(VALUES)
def test_a_spelling_gives_the_value_back_and_is_safe_to_print(value):
    text = spell(value)
    assert eval(text) == value
    assert type(eval(text)) is type(value)
    assert one_line(text) == text


@pytest.mark.parametrize(
    ("setup", "value", "text"),
    [
        ("from datetime import date", datetime.date(2025, 1, 2), "date(2025, 1, 2)"),
        ("import datetime as dt", datetime.date(2025, 1, 2), "dt.date(2025, 1, 2)"),
        ("from decimal import Decimal as D", Decimal("1.50"), 'D("1.50")'),
        ("", "##[error]", r'"#\x23[error]"'),
    ],
)
def test_spellings(setup, value, text):
    assert spell(value, setup) == text


def test_a_dataclass_is_varied_and_spelt_by_name_where_the_case_has_it():
    @dataclass
    class Point:
        x: int

    assert "Point(x=4)" in [spell(c.args[0], "class Point: ...") for c in varied(reduce(Point(3)))]
    assert spell(reduce(Point(3))) == '{"x": 3}'


def test_a_value_with_no_spelling_is_refused():
    with pytest.raises(ValueError, match="Opaque"):
        spell([Opaque("int")])


@given(VALUES)
def test_any_plain_value_can_be_varied_within_the_limit(value):
    assert 1 <= len(varied(value, constants=[3, 0.5, "x"], most=12)) <= 12


def test_arguments_meet_each_other_and_the_repairs_constants():
    pairs = [call.args for call in varied(37, 90, constants=[500])]
    assert {(90, 90), (37, 37), (499, 90), (500, 90), (501, 90)} <= set(pairs)


def test_keywords_items_and_numbers_in_text_are_varied():
    assert {"size": 8} in [call.kwargs for call in varied(size=7)]
    assert ([4, 4],) in [call.args for call in varied([4, 9])]
    assert ("2025-03-10",) in [call.args for call in varied("2025-03-09")]


def test_words_are_replaced_and_empty_lists_are_filled():
    assert ("5h",) in [call.args for call in varied("5ms", constants=["h"])]
    assert ("day 3", ["day 4"]) in [call.args for call in varied("day 3", [])]


def test_signs_that_the_checks_never_use_come_last():
    is_positive = [min(call.args) > 0 for call in varied(5, 2)]
    assert is_positive == sorted(is_positive, reverse=True)
    assert not all(is_positive)


def test_the_same_calls_come_every_time():
    assert varied([1, 2, 3], "a b", most=50) == varied([1, 2, 3], "a b", most=50)
