"""What the gate is told about each change to a contract."""

import json
import shutil

import pytest

from pytest_failuremap._kinds.fairness.contract import Fairness
from pytest_failuremap._project.context import Context
from pytest_failuremap._project.settings import Settings

EDGE = {"when": "previous_y <= low + 1", "holds": "delta_y >= 0"}
BASE = {
    "rules": {"edge": EDGE},
    "sweep": {"height": [480, 1080]},
    "must_catch": {"bad": "unfair.py:no_guard"},
    "extremes": True,
    "evidence": "evidence/",
}


@pytest.fixture
def change(game):
    """The weakenings and the good news. `params` is merged, and `edit` runs in between."""

    game.context = Context(Settings(game.folder))

    def terms(**changes):
        params = {**game.contract().data["params"], **changes.pop("params", {})}
        return json.loads(
            json.dumps(game.contract(params=params, **changes).terms(), allow_nan=False)
        )

    def change(edit=lambda: None, base=BASE, **changes):
        before = terms(**base)
        edit()
        found = list(Fairness.compare(before, terms(**{**base, **changes})))
        return [c.text for c in found if c.weakens], [c.text for c in found if not c.weakens]

    return change


def replace_in(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"transitions": 1999}, "transitions fell from 2,000 to 1,999"),
        ({"params": {"tame": 1}}, "the generator is given a new param, `tame`"),
        ({"seed": 1}, "`seed` changed"),
        ({"start": 300}, "`start` changed"),
        ({"params": {"height": 701}}, "`height` changed from 700 to 701"),
        ({"params": {"gap": "175 * scale"}}, "`gap` changed"),
        ({"params": {"step": "151 * scale"}}, "the maximum step was loosened"),
        ({"params": {"low": "gap / 2 + 41"}}, "the rule `edge` reads `low`"),
        ({"max_step": 150}, "the maximum step was loosened from 120 to 150 at `height-480`"),
        ({"max_step": "step + 1e-12"}, "the maximum step was loosened"),
        ({"bounds": ["low - 1", "high"]}, "the lower bound was loosened"),
        ({"bounds": ["low", "high + 1"]}, "the upper bound was loosened"),
        ({"continuation": {"after": 0.79, "limit": 0.55}}, "severe move was loosened"),
        ({"continuation": {"after": 0.78, "limit": 0.56}}, "continuation limit was loosened"),
        ({"tolerance": 1e-6}, "the tolerance was loosened"),
        ({"large_move": 0.7}, "`large_move` changed from 0.65 to 0.7"),
        ({"draws": 3}, "`draws` changed from 2 to 3"),
        ({"draws": None}, "the rule `draws` was dropped"),
        ({"bounds": None}, "the rule `bounds` was dropped"),
        ({"continuation": None}, "the rule `continuation` was dropped"),
        ({"rules": None}, "the rule `edge` was dropped"),
        ({"rules": {"edge": {**EDGE, "when": "previous_y <= low"}}}, "the rule `edge` changed"),
        ({"sweep": {"height": [1080, 1200]}}, "the sweep point `height-480` was dropped"),
        ({"sweep": {"height": [480, 1080], "seed": [1]}}, "`height-480` was dropped"),
        ({"extremes": False}, "extreme draws was turned off"),
        ({"evidence": None}, "evidence was turned off"),
        ({"must_catch": None}, "the `must_catch` entry `bad` was dropped"),
        ({"must_catch": {"bad": "unfair.py:extra_draw"}}, "the `must_catch` entry `bad` changed"),
        ({"generator": "obstacle_path.py:other"}, "it now judges `obstacle_path.py:other`"),
        ({"generator": "unfair.py:next_center"}, "it now judges `unfair.py:next_center`"),
        ({"generator": None, "trace": "t.csv", "sweep": None}, "it now judges `t.csv`"),
    ],
)
def test_weakenings(change, changes, words):
    assert words in "\n".join(change(**changes)[0])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"transitions": 2001}, "transitions rose"),
        ({"max_step": "step - 1"}, "the maximum step was tightened"),
        ({"params": {"step": "140 * scale"}}, "the maximum step was tightened"),
        ({"bounds": ["low + 1", "high"]}, "the lower bound was tightened"),
        ({"continuation": {"after": 0.7, "limit": 0.5}}, "continuation limit was tightened"),
        ({"params": {"a": 1, "b": "a"}, "max_step": "step - b"}, "the maximum step was tightened"),
        ({"tolerance": 0}, "the tolerance was tightened"),
        ({"rules": {"edge": EDGE, "more": {"holds": "next_y > 0"}}}, "the rule `more` is new"),
        ({"sweep": {"height": [1080, 600, 480]}}, "the sweep gained 1 point"),
        ({"sweep": {"seed": [1, 20260726], "height": [480, 1080]}}, "the sweep gained 2 points"),
        ({"must_catch": {**BASE["must_catch"], "more": "unfair.py:extra_draw"}}, "`more` is new"),
    ],
)
def test_good_news(change, changes, words):
    weakenings, news = change(**changes)
    assert weakenings == []
    assert words in "\n".join(news)


@pytest.mark.parametrize(
    "changes",
    [
        {"title": "New", "description": "Words."},
        {"tolerance": "1e-9", "large_move": 0.65, "params": {"height": 700.0}},
        {"rules": {"edge": {"holds": "(delta_y>=0.0)", "when": "previous_y<=low+1"}}},
        {"generator": "./obstacle_path.py:next_center", "evidence": "elsewhere/"},
    ],
)
def test_rewording_leaves_the_terms_as_they_were(game, changes):
    params = {**game.contract().data["params"], **changes.get("params", {})}
    reworded = game.contract(**{**BASE, **changes, "params": params})
    assert json.dumps(reworded.terms(), sort_keys=True) == json.dumps(
        game.contract(**BASE).terms(), sort_keys=True
    )


def test_a_tighter_step_weakens_a_rule_that_reads_a_flag(change):
    base = {"rules": {"small": {"when": "not large_move", "holds": "next_y > 0"}}}
    assert change(base=base, max_step="step - 1")[0] == [
        "the rule `small` reads `large_move`, which changed"
    ]


def test_the_generator_is_free_to_change(game, change):
    path = game.folder / "obstacle_path.py"
    assert change(lambda: replace_in(path, "0.55", "0.5")) == ([], [])


def test_a_copy_of_the_generator_is_other_code(game, change):
    shutil.copy(game.folder / "obstacle_path.py", game.folder / "frozen.py")
    assert (
        "it now judges `frozen.py:next_center`" in change(generator="frozen.py:next_center")[0][0]
    )


def test_a_rule_is_spelt_the_same_in_every_python(game):
    terms = game.contract(rules={"r": {"holds": "-next_y < 1"}}).terms()
    assert terms["rules"]["r"]["holds"] == (
        "Compare(comparators=[1.0],left=UnaryOp(op=USub(),operand=Name(id='next_y')),ops=[Lt()])"
    )


PYTHON = '''"""Twins."""
import math
SIZE = 5
def helper(y): return y + SIZE
def bad(a, y, random, params):
    """Jumps."""
    return helper(y)
def other(a, y, random, params): return 1
'''
SCRIPT = """// Twins.
const SIZE = 5
function helper(y) { return y + SIZE + 'x'.length; }
export const bad = (a, y) => helper(y);
export function other() { return 1; }
"""


@pytest.mark.parametrize(
    ("name", "old", "new", "weakens"),
    [
        ("twins.py", "helper(y)\n", "math.nan\n", True),
        ("twins.py", "SIZE = 5", "SIZE = 500", True),
        ("twins.py", "return 1\n", "return 1\nbad = other\n", True),
        ("twins.py", "return 1\n", "return 1\nglobals().update(SIZE=9)\n", True),
        ("twins.py", "return 1", "return (", True),
        ("twins.py", "return 1", "return 2", False),
        ("twins.py", "import math", "import math, os  # more", False),
        ("twins.py", "Jumps.", "Leaps.", False),
        ("twins.py", "y + SIZE", "(y+SIZE)", False),
        ("twins.mjs", "=> helper(y)", "=> NaN", True),
        ("twins.mjs", "SIZE = 5", "SIZE = 500", True),
        ("twins.mjs", "return 1; }", "return 1; }\nhelper = other;", True),
        ("twins.mjs", "return 1; }", "return 1; }\nconst n = 1\npatch(n)", True),
        ("twins.mjs", "SIZE = 5", "SIZE = 5;", False),
        ("twins.mjs", "return 1", "return 2", False),
        ("twins.mjs", "y + SIZE + 'x'", '\n  y+SIZE /* same */ + "x"', False),
    ],
)
def test_a_known_bad_generator_is_held_with_its_helpers(game, change, name, old, new, weakens):
    game.write(name, PYTHON if name.endswith(".py") else SCRIPT)
    base = {"must_catch": {"bad": f"{name}:bad"}}
    found = change(lambda: replace_in(game.folder / name, old, new), base)[0]
    assert found == ["the `must_catch` entry `bad` changed"] * weakens


def test_a_twin_beside_the_generator_does_not_pin_it(game, change):
    game.write("twins.py", PYTHON)
    base = {"generator": "twins:helper", "must_catch": {"bad": "twins:bad"}}
    path = game.folder / "twins.py"
    assert change(lambda: replace_in(path, "y + SIZE", "y"), base) == ([], [])
    assert change(lambda: replace_in(path, "return helper(y)", "return 0"), base)[0]


@pytest.mark.parametrize(
    ("rows", "weakenings"), [("5,6\n6,7\n", []), ("1,2\n", ["transitions fell from 2 to 1"])]
)
def test_a_trace_may_be_recorded_again_but_not_shortened(game, change, rows, weakenings):
    game.write("t.csv", "previous_y,next_y\n1,2\n2,3\n")
    base = {"generator": None, "trace": "t.csv"}
    assert change(lambda: game.write("t.csv", f"previous_y,next_y\n{rows}"), base)[0] == weakenings
