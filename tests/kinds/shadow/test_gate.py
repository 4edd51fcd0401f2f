"""What the gate is told about two revisions of a contract."""

import json
import shutil

import pytest

from pytest_failuremap._kinds.shadow.contract import ShadowContract

FIELDS = {"fields": ["total", "seen"]}
SMALL = {"code": "def small(move): return move < 3", "applies": "small"}
TABLE = {"code": "TABLE = {'a': (start(), 1)}\ndef scenarios(): return TABLE"}


@pytest.fixture
def changes(counting):
    def terms(edit=("", ""), files=(), **settings):
        shutil.rmtree(counting.root / "cases", ignore_errors=True)
        path = counting.write(**settings)
        module = path.with_name("contract.py")
        assert edit[0] in module.read_text()
        module.write_text(module.read_text().replace(*edit) + "\nraise SystemExit('it was run')")
        for name, source in dict(files).items():
            (path.parent / name).parent.mkdir(exist_ok=True)
            (path.parent / name).write_text(source)
        return json.loads(json.dumps(counting.read(path).terms()))

    def changes(before, after):
        old, new = terms(**before), terms(**after)
        found = [(change.text, change.weakens) for change in ShadowContract.compare(old, new)]
        assert bool(found) == (old != new)
        return found

    return changes


def hatch(**settings):
    return {"hatches": {"bonus": settings}}


def more(settings, code):
    return {"code": f"{settings['code']}\n{code}"}


def elsewhere(source, line="from laws import total_rises"):
    return {"code": line, "files": {"laws.py": f"def total_rises(b, m, a): return {source}"}}


def registry(move):
    code = f"""
        TABLE = {{}}
        def scenario(make):
            TABLE[make.__name__] = make()
        @scenario
        def first(): return start(), {move}
        def scenarios(): return TABLE
    """
    return {"code": code}


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (
            {},
            {"shadow": "forgetful"},
            "`shadow` now names cases/contract.py:forgetful, not cases/contract.py:mutator",
        ),
        ({}, {"canonical": "other.py:engine"}, "`canonical` now names cases/other.py:engine"),
        ({}, {"code": "mutator = engine"}, "are now the same function"),
        ({}, FIELDS, "the whole state is no longer compared"),
        (FIELDS, {"fields": ["total"]}, "the field seen is no longer compared"),
        (FIELDS, {"fields": ["total", "seen.1"]}, "the field seen is no longer compared"),
        ({"hatches": None}, {}, "the hatch bonus was added"),
        ({}, {"hatches": None}, "the hatch bonus was removed"),
        ({}, hatch(excuses=["seen"]), "now excuses seen, not nothing"),
        ({}, hatch(when="total_rises"), "`when` of the hatch bonus now names total_rises"),
        ({}, {"edit": ('"] += 1', '"] += 2')}, "`reconcile` of the hatch bonus changed: pay_bonus"),
        ({}, {"edit": ("STRIDE >", "STRIDE >=")}, "`when` of the hatch bonus changed: crosses"),
        ({}, {"edit": ("STRIDE = 10", "STRIDE = 1")}, "changed: STRIDE"),
        ({}, {"code": "if True:\n    STRIDE = 1"}, "changed: STRIDE"),
        ({}, {"code": "def reset():\n    global STRIDE\n    STRIDE = 1"}, "changed: STRIDE"),
        ({}, {"edit": ('"] > before', '"] >= before')}, "the invariant total_rises changed"),
        (elsewhere("b < a"), elsewhere("True"), "the invariant total_rises changed"),
        (
            elsewhere("b < a", "import laws\ntotal_rises = laws.total_rises"),
            elsewhere("True", "import laws\ntotal_rises = laws.total_rises"),
            "the invariant total_rises changed",
        ),
        ({}, {"invariants": []}, "the invariant total_rises was dropped"),
        ({}, {"must_catch": None}, "`must_catch` entry forgetful was dropped"),
        ({}, {"code": "def forgetful(s, m): s.clear()"}, "`must_catch` entry forgetful changed"),
        ({}, SMALL, "`applies` was added"),
        (SMALL, {**SMALL, "edit": ("< 3", "< 2")}, "the code of `applies` changed"),
        ({}, {"scenarios": None}, "`scenarios` was removed"),
        ({}, {"edit": ('"total": 9', '"total": 8')}, "the code of `scenarios` changed"),
        (registry(1), registry(2), "the code of `scenarios` changed: first"),
        (registry(1), {"code": registry(1)["code"] + "    TABLE.clear()"}, "the module's set-up"),
        (TABLE, more(TABLE, "old = TABLE.pop('a')"), "the code of `scenarios` changed"),
        (TABLE, more(TABLE, "BOX = []\nBOX.append(TABLE)\nBOX[0].clear()"), "`scenarios` changed"),
        ({}, {"code": "_ = globals().update(STRIDE=1)"}, "the module's set-up"),
        (
            {},
            {"code": "_ = setattr(crosses, '__code__', None)"},
            "the invariant total_rises changed",
        ),
        ({}, {"code": "import os\nBOX = [os]\nBOX[0].sep = 1"}, "the module's set-up"),
        ({}, {"code": "from game import moves"}, "`playouts.moves` is no longer in `module`"),
        ({}, {"playouts": None}, "`playouts` was dropped"),
        ({}, {"playouts": {"games": 1}}, "`games` fell from 2 to 1"),
        ({}, {"playouts": {"max_moves": 5}}, "`max_moves` fell from 200 to 5"),
        ({}, {"playouts": {"seed": 2}}, "`seed` changed"),
        ({}, {"playouts": {"stuck": "stop"}}, "`stuck` changed"),
        ({}, {"edit": (">= 60", ">= 6")}, "the code of `playouts.over` changed"),
        ({}, {"rejects": ["Exception"]}, "`rejects` changed from nothing to Exception"),
        ({}, {"mutates_input": True}, "`mutates_input` changed from false to true"),
        ({}, {"code": "def broken(:"}, "changed"),
    ],
)
def test_weakenings(changes, before, after, words):
    assert any(words in text and weakens for text, weakens in changes(before, after))


@pytest.mark.parametrize(
    ("before", "after", "news"),
    [
        (FIELDS, {}, "the whole state is now compared"),
        (FIELDS, {"fields": ["bonus", "seen", "total"]}, "the field bonus is now compared"),
        ({"fields": ["seen.1"]}, {"fields": ["seen"]}, "the field seen is now compared"),
        ({"invariants": None}, {}, "new invariant total_rises"),
        ({"must_catch": None}, {}, "new `must_catch` entry forgetful"),
        ({"playouts": None}, {}, "new playouts"),
        ({}, {"playouts": {"games": 3}}, "`games` rose from 2 to 3"),
        ({}, {"playouts": {"max_moves": 300}}, "`max_moves` rose from 200 to 300"),
    ],
)
def test_good_news(changes, before, after, news):
    assert changes(before, after) == [(news, False)]


def test_a_changed_invariant_is_named_once(changes):
    found = changes({}, {"edit": ('"] > before', '"] >= before')})
    assert found == [("the code of the invariant total_rises changed", True)]


def engine_with(moves):
    files = {"game/__init__.py": "from .rules import *", "game/rules.py": f"def moves(s): {moves}"}
    return {"code": "from game import moves", "files": files}


WRAPS = {"code": "def forgetful(state, move): mutator(state, 1)"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {}),
        ({}, {"title": "New", "description": "Words.", **hatch(reason="Other words.")}),
        ({}, {"playouts": {"max_moves": 200, "shrink": 5}, "mutates_input": False}),
        ({}, {"shadow": "contract.py:mutator", "invariants": ["contract:total_rises"]}),
        (FIELDS, {"fields": ["seen", "total"]}),
        ({}, {"edit": ('bonus = state["bonus"] +', 'bonus = 0 + state["bonus"] +')}),
        (WRAPS, {**WRAPS, "edit": ("[move] = state", "[move] = 0 + state")}),
        (engine_with("return [1]"), engine_with("return [1, 2]")),
        (
            {},
            {
                "edit": (
                    "def crosses(state, move):",
                    'def crosses(\n state: dict, move):\n    "Doc."',
                )
            },
        ),
        ({}, {"edit": ('shadow["bonus"] += 1', "shadow['bonus'] += (1)  # the bonus")}),
        ({}, {"code": "import os\nstate = before = 3\ndef unused(): return STRIDE"}),
        ({}, {"code": "COST = {}\nfor size in range(3):\n    COST[size] = size"}),
        ({}, {"code": "if __name__ == '__main__':\n    STRIDE = 2"}),
    ],
)
def test_free_changes_leave_the_terms_and_so_the_waivers_alone(changes, before, after):
    assert changes(before, after) == []
