import copy
import random
from collections import Counter, OrderedDict, deque, namedtuple
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

import attrs
import numpy as np
import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_failuremap._kinds.shadow.states.differences import differences, unknown_patterns, view
from pytest_failuremap._kinds.shadow.states.paths import parse_pattern, spell_place
from pytest_failuremap._kinds.shadow.states.snapshot import display


def differ(canonical, shadow, *fields):
    patterns = [parse_pattern(text) for text in fields]
    return [str(d) for d in differences(view(canonical, patterns), view(shadow, patterns))]


class Colour(Enum):
    RED = "red"


@dataclass
class Data:
    x: int = field(compare=False)


@attrs.define
class Attrs:
    x: int


class Model(pydantic.BaseModel, extra="allow"):
    x: int = 1
    _secret: int = 0


class Plain:
    def __init__(self, x):
        self.x = x

    @cached_property
    def double(self):
        return 2 * self.x


class Slotted:
    __slots__ = ("x",)

    def __init__(self, x):
        self.x = x


class Agreeable(Plain):
    def __eq__(self, other):
        return True


class Labelled(list):
    def __init__(self, x):
        self.x = x


@pytest.mark.parametrize(
    "kind", [dict, Data, Attrs, Model, Plain, Slotted, Agreeable, Labelled, namedtuple("N", "x")]
)
def test_every_sort_of_state_is_compared_by_content(kind):
    assert differ(kind(x=1), kind(x=1)) == []
    expected = ["a.x: canonical has 1, shadow has 2"]
    assert differ({"a": kind(x=1)}, {"a": kind(x=2)}) == expected
    assert differ({"a": kind(x=1)}, {"a": kind(x=2)}, "a.x") == expected


def with_secret(value):
    model = Model()
    model._secret = value
    return model


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({}, {"a": 0}),
        ({}, {"a": None}),
        (Counter(), Counter(a=0)),
        ([1], (1,)),
        ([1], [1, 1]),
        ({1}, {2}),
        (0.1 + 0.2, 0.3),
        (float("nan"), 1.0),
        (Colour.RED, "red"),
        (Data(1), Attrs(1)),
        (Model(y=1), Model(y=2)),
        (with_secret(1), with_secret(2)),
        (deque([1]), deque([2])),
        (OrderedDict(a=1, b=2), OrderedDict(b=2, a=1)),
        (random.Random(1), random.Random(2)),
        (np.eye(2), np.ones((2, 2))),
        ({Plain(1): 0}, {Plain(2): 0}),
        ({Plain(1), Plain(1)}, {Plain(1)}),
        (ValueError("a"), ValueError("b")),
    ],
    ids=lambda value: type(value).__name__,
)
def test_values_differ_from_each_other_but_not_from_their_copies(one, other):
    assert differ({"v": one}, {"v": other})
    assert differ(one, copy.deepcopy(one)) == differ(other, copy.deepcopy(other)) == []


def test_bookkeeping_is_not_state():
    used = Plain(1)
    assert used.double == 2
    assert differ(used, Plain(1)) == []
    assert differ(Model(), Model(x=1)) == []
    assert differ({"a": 1, "b": 2}, {"b": 2, "a": 1}) == []


def test_a_graph_of_cells_is_walked_once():
    cells = [Plain([]) for _ in range(30)]
    for cell in cells:
        cell.x += cells
    changed = copy.deepcopy(cells)
    assert differ(cells, changed) == []
    changed[7].x.pop()
    assert len(differ(cells, changed)) == 1


def test_fields_take_indexes_wildcards_keys_and_properties():
    def state(n):
        return {"players": [Plain(n)], "cells": {(0, 1): n, Colour.RED: n, "a.b": n}}

    for text, place in {
        "players.0.x": "players[0].x",
        "players[*].x": "players[0].x",
        "players.*.double": "players[0].double",
        "cells[0, 1]": "cells[0,1]",
        "cells.red": "cells[RED]",
        "cells['a.b']": "cells['a.b']",
    }.items():
        assert [line.partition(":")[0] for line in differ(state(1), state(2), text)] == [place]


def test_a_field_is_unknown_only_where_it_could_have_been():
    patterns = [parse_pattern(text) for text in ("none.x", "empty.*.x", "full.y", "once")]
    state = {"none": None, "empty": [], "full": {"x": 1}}
    found = unknown_patterns(patterns, view(state, patterns), view({**state, "once": 1}, patterns))
    assert [(pattern.text, names) for pattern, names in found] == [("full.y", ["x"])]


def test_long_values_are_shown_where_they_part():
    (line,) = differ("x" * 5000 + "left", "x" * 5000 + "right")
    assert "left" in line
    assert "right" in line
    assert len(line) < 200


def test_display_is_the_same_in_every_process():
    assert display(Plain({"b", "a", Colour.RED})) == "Plain(x={'a', 'b', Colour.RED})"


keys = st.text("ab ,.*0", max_size=3) | st.integers(-2, 2) | st.tuples(st.integers(), st.integers())
data = st.recursive(
    st.none() | st.integers(0, 2) | st.text("ab", max_size=1),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)


@given(data, data)
def test_plain_data_differs_exactly_when_python_says_so(one, other):
    assert bool(differ(one, other)) == (one != other)


@given(st.lists(keys, min_size=1, max_size=4).map(tuple))
def test_a_reported_place_can_be_pasted_as_a_field(place):
    assert parse_pattern(spell_place(place)).covers(place)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (np.array([[7]], "timedelta64[ns]"), np.array([[7]], "timedelta64[fs]")),
        (np.array([7], "timedelta64[ns]"), np.array([7])),
        (np.datetime64(7, "ns"), np.timedelta64(7, "ns")),
        (np.timedelta64(1, "Y"), np.timedelta64(1, "M")),
        (np.array(["NaT"], "datetime64[s]"), [None]),
        (np.ones((0, 2)), np.ones((0, 4))),
        (np.ones((2, 0, 1)), np.ones((2, 0))),
        (np.zeros(1, [("x", int), ("y", int)]), np.zeros(1, [("y", int), ("z", int)])),
    ],
)
def test_arrays_keep_their_units_shapes_and_field_names(one, other):
    assert differ({"v": one}, {"v": other})
    assert not differ({"v": one}, {"v": copy.deepcopy(one)})
