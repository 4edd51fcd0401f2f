import contextlib
import datetime
import json
import marshal
import math
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_failuremap._kinds.case.scoring.child.repair_process import RepairProcess
from pytest_failuremap._kinds.case.scoring.child.wire import Unserializable, Wire
from pytest_failuremap._kinds.case.scoring.child.wire_fast_path import parts_of, survives_json
from pytest_failuremap._values.plain import reduce

SCALARS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False),
    st.text(st.characters()),
    st.binary(),
    st.fractions(),
    st.dates(),
)
KEYS = SCALARS | st.tuples(SCALARS, SCALARS)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(KEYS, inner),
    max_leaves=15,
)
TAGS = st.sampled_from(["seen", "list", "dict", "set", "tuple", "deque", "bytearray", "range"])
FORGED = st.recursive(
    st.none() | st.integers(-2, 5) | st.text(max_size=2) | st.fixed_dictionaries({"int": TAGS}),
    lambda inner: st.builds(lambda tag, rest: [tag, *rest], TAGS, st.lists(inner, max_size=4)),
)


def refuse(wire, value, depth):
    raise Unserializable(type(value).__name__)


def new_wire(sent=()):
    return Wire({}, refuse, None, sent)


def sent_over(value):
    return new_wire().unpack(json.loads(json.dumps(new_wire().pack(value))))


@given(VALUES)
def test_values_arrive_with_their_types(value):
    assert repr(sent_over(value)) == repr(value)


@pytest.mark.parametrize(
    "value",
    [
        Counter("aab"),
        OrderedDict(b=1, a=2),
        defaultdict(list, a=[1]),
        deque([1, 2], maxlen=3),
        bytearray(b"ab"),
        range(1, 9, 2),
        namedtuple("Point", "x y")(1, [2]),
        {frozenset({1})},
        Decimal("1.50"),
        Fraction(1, 3),
        datetime.timedelta(days=1),
        "\ud83d\ude00",
        -0.0,
        math.inf,
        1j,
    ],
    ids=ascii,
)
def test_library_types_arrive_as_they_left(value):
    assert repr(sent_over(value)) == repr(value)


def test_sharing_and_cycles_are_kept():
    row = [math.nan]
    table = [row, row, row[0]]
    table.append(table)
    got = sent_over(table)
    assert got[0] is got[1]
    assert got[2] is got[0][0]
    assert got[3] is got


def test_changes_come_back_into_the_very_same_objects():
    inner = [3, 1]
    argument = {"rows": inner}
    ours, theirs = new_wire(), new_wire()
    copy = theirs.unpack(ours.pack(argument))
    copy["rows"].sort()
    copy["again"] = copy.pop("rows")
    ours.unpack_changes(theirs.pack_changes())
    assert ours.unpack(theirs.pack(copy)) is argument
    assert argument == {"again": [1, 3]}
    assert argument["again"] is inner


def test_limits():
    deep = []
    for _ in range(200):
        deep = [deep]
    with pytest.raises(Unserializable, match="nesting limit of 100"):
        new_wire().pack(deep)
    with pytest.raises(Unserializable, match="limit of 16 MB"):
        new_wire().pack([0] * 5_000_000)


def test_only_what_is_mutable_can_be_changed():
    argument = ("a",)
    wire = new_wire()
    wire.pack(argument)
    with pytest.raises(ValueError, match="0"):
        wire.unpack_changes([[0, []]])


@given(FORGED)
def test_forged_data_never_builds_more_than_plain_data(data):
    value = None
    with contextlib.suppress(Exception):
        value = new_wire().unpack(data)
    assert type(value).__module__ in ("builtins", "collections")
    assert type(value) is not object


@given(VALUES)
def test_the_short_cut_takes_only_what_it_cannot_change(value):
    if parts_of([value]) is not None:
        assert reduce(value) is value
    if survives_json(value, []):
        assert repr(json.loads(json.dumps(value))) == repr(value)


@pytest.mark.parametrize(
    ("body", "form"),
    [
        ("return {'n': len(rows)}", "plain"),
        ("return rows", "value"),
        ("return [rows[0]]", "value"),
        ("return [[]] * 2", "value"),
        ("rows[0] = list(rows[0])", "value"),
        ("rows[0][0] = 1.0", "value"),
        ("rows.append(b'')", "value"),
    ],
)
def test_the_short_cut_is_left_at_any_aliasing_or_change(body, form):
    def ask(*request):
        return json.loads(candidate.answer(marshal.dumps(request)))

    candidate, rows = RepairProcess(), [[1]]
    code = compile(f"def solve(rows): {body}", "<sample>", "exec")
    ask("load", ([], [], code, "solve"))
    assert ask("quick", ((rows,), {}, parts_of([rows])))[0] == form
