"""Which edits to a case are free, without git or a run."""

import json
from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_failuremap._kinds.case.code_diff import check_changes
from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._model.document import Document
from pytest_failuremap._project.context import Context
from pytest_failuremap._project.settings import Settings

ROWS = "rows = [1]\n"
A, B = "check('a', solve(rows), 1)\n", "check('b', solve([N]), 2)\n"
C = A.replace("'a'", "'c'")


def weakenings(changes):
    return [change.text for change in changes if change.weakens]


@pytest.fixture
def terms(tmp_path):
    def terms(data, ledger=""):
        (tmp_path / "failuremap.yaml").write_text(ledger)
        document = Document({"id": "X", **data}, tmp_path / "x.json", "x.json")
        return Case(document, Context(Settings(tmp_path))).terms()

    return terms


@pytest.fixture
def record(shared):
    return json.loads((shared / "published/FA-98381.json").read_text())


@pytest.mark.parametrize(
    "new",
    [
        f'"""Notes."""\nrows=[1,]  # one\n\n{A}{B}',
        f"{ROWS}{A}{B}check('c', solve(rows.pop()), len(rows))\n",
        f"{ROWS}{A}{B}for n in range(3):\n    check(f'c{{n}}', solve([n]), n)\n",
        f"check(f'c{{N}}', solve([-N] * 2, k={{'a': (1,)}})[0], solve([]) + 1)\n{ROWS}{A}{B}",
        f"{ROWS}{A}{B}{B}",
        ROWS + A + B.replace("'b'", "u'b'"),
        ROWS + A.replace("'a'", "'b'") + B.replace("'b'", "f'{N} rows'"),
    ],
)
def test_free_edits(new):
    assert weakenings(check_changes(ROWS + A + B, new, "solve")) == []


@pytest.mark.parametrize(
    ("new", "text"),
    [
        (ROWS + A, 'the check "b" is gone'),
        (ROWS + A + "# " + B, 'the check "b" is gone'),
        (ROWS + A + "if N < 0:\n    " + B, 'the check "b" is gone'),
        (ROWS + B + A, "was moved"),
        (ROWS + A + B.replace("2)", "2.0)"), 'expected value of the check "b" changed from `2` to'),
        (ROWS + A.replace("1)", "True)") + B, "expected value"),
        (ROWS + A + B.replace("[N]", "[1]"), 'input of the check "b"'),
        (ROWS + A + B.replace("'b'", "f'{rows.pop()}'"), 'label of the check "b"'),
        (ROWS + A + B.replace("'b'", "'c'").replace("2)", "3)"), 'the check "b" is gone'),
        (ROWS + A + B.replace("2)", "2, 0.5)"), 'the check "b" changed'),
        ("rows = []\n" + A + B, "`checks` changed: `rows = [1]` is now `rows = []`"),
        (ROWS + "check('c', solve(rows), 1)\n" + A + B, "could alter"),
        (ROWS + "check('c', (N := 0), 0)\n" + A + B, "could alter"),
        (ROWS + "check('c', exit(), 0)\n" + A + B, "could alter"),
        (ROWS + "check('c', solve.cache_clear(), None)\n" + A + B, "could alter"),
        (ROWS + "check('c', solve(lambda: 0), 0)\n" + A + B, "could alter"),
        (ROWS + "for N in [0]:\n    check('c', N, 0)\n" + A + B, "could alter"),
        (ROWS + A + B + "observations.clear()\n", "not a check"),
        (ROWS + A + B + "def solve(x): return 0\n", "not a check"),
        (ROWS + A + B + "for solve in [0]:\n    check('c', 0, 0)\n", "not a check"),
        (ROWS + A + B + "check(\n", "does not parse"),
    ],
)
def test_weakening_edits(new, text):
    assert text in " ".join(weakenings(check_changes(ROWS + A + B, new, "solve")))


def test_a_last_statement_of_the_short_form_counts_whatever_it_says():
    assert weakenings(check_changes(f"{A}print(observations)", A, "solve"))


@given(st.lists(st.integers(0, 4), max_size=6), st.lists(st.integers(0, 4), max_size=6))
def test_a_free_edit_keeps_every_old_check_in_order(old, new):
    sources = ("".join(f"check('c', solve({n}), {n})\n" for n in each) for each in (old, new))
    is_free = not weakenings(check_changes(*sources, "solve"))
    remaining = iter(new)
    assert is_free == all(number in remaining for number in old)


def test_a_published_record_may_gain_a_check_above_its_closing_lines(terms, record):
    grown = deepcopy(record)
    for name, stage in grown["implementations"].items():
        line = "check('new', solve(dict(), [], 1), {})\n"
        stage["source"] = stage["source"].replace("print(json", line + "print(json")
        seen = {"check": "new", "actual": {}, "expected": {}, "passed": True}
        grown["verification"][name]["observations"].append(seen)
        grown["verification"][name]["elapsed_ms"] = 1
    changes = Case.compare(terms(record), terms(grown))
    assert [(change.text, change.weakens) for change in changes] == [('a new check, "new"', False)]
    assert weakenings(Case.compare(terms(grown), terms(record))) == ['the check "new" is gone']


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        ("actual == expected", "True", "changed, in the function `check`"),
        ("N = 1", "N = 0", "changed: `N = 1` is now `N = 0`"),
        ("seen=set(history)", "seen=()", "changed, in the function `solve`"),
    ],
)
def test_a_published_script_may_not_change(terms, record, old, new, text):
    before, stage = terms(record), record["implementations"]["broken"]
    stage["source"] = stage["source"].replace(old, new)
    assert weakenings(Case.compare(before, terms(record))) == [
        f"the known-bad stage `broken` {text}"
    ]


@pytest.mark.parametrize(
    ("setup", "is_free"),
    [
        ("def check(name, a, e):\n    assert a == e, f'{name} is wrong'", True),
        ("def check(name, a, e):\n    observations.append({'check': name, 'passed': a})", True),
        ("def check(text, a, e):\n    return solve(text) == e", False),
        ("def check(name, a, e):\n    return a == e or name.startswith('c')", False),
        ("def check(*given):\n    return given[0] == given[1]", False),
        ("from helpers import check", False),
    ],
)
def test_a_label_is_free_only_where_check_just_shows_it(terms, setup, is_free):
    before, after = (terms({"broken": "x", "setup": setup, "checks": each}) for each in (A, C))
    assert (not weakenings(Case.compare(before, after))) == is_free


def test_a_published_label_may_be_reworded(terms, record):
    reworded = json.loads(json.dumps(record).replace("repeated token", "a token twice"))
    changes = Case.compare(terms(record), terms(reworded))
    text = 'the check "repeated token" is now called "a token twice"'
    assert [(change.text, change.weakens) for change in changes] == [(text, False)]


def test_the_variants_in_a_policy_must_stay(terms, record):
    before = terms({**record, "variant_policy": "N runs from 1 through 5."})
    reworded, narrowed = (terms({**record, "variant_policy": f"N is 1 to {n}."}) for n in (5, 4))
    assert before == reworded
    assert weakenings(Case.compare(before, narrowed)) == ["variants were dropped: N = 5"]


def test_recorded_observations_must_stay(terms, record):
    before = terms(record)
    record["verification"]["attempt"]["observations"][0]["expected"] = 0
    del record["verification"]["broken"]
    assert weakenings(Case.compare(before, terms(record))) == [
        "the recorded observations of `broken` are gone",
        'the recorded observation of "repeated token" in `attempt` changed',
    ]


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        ({}, {"attempt": "x", "fixed": "x", "variants": [1, 2], "contract": "Words."}, None),
        ({"fixed": "x"}, {"fixed": "y"}, None),
        ({"fixed": "x"}, {}, "its repair is gone"),
        ({"variants": [1, 2]}, {"variants": [2, 1]}, "the default N changed from 1 to 2"),
        ({"variants": [1, 2]}, {}, "variants were dropped: N = 2"),
        ({}, {"entry_point": "f"}, "`entry_point` changed from solve to f"),
        ({}, {"setup": "def check(*a): pass"}, "`setup` changed: the function `check` is new"),
        (
            {"setup": "from a import b\nimport c"},
            {"setup": "from z import b\nimport c"},
            "`setup` changed: the import `from a import b` is now `from z import b`",
        ),
        ({"setup": "import c"}, {}, "`setup` changed: the import `import c` is gone"),
        (
            {"checks": "for n in (1, 2):\n    check(f'a{n}', solve(n), 1)\n    " + B},
            {"checks": "for n in (1, 2):\n    check(f'a{n}', solve(n), n)\n    " + B},
            "the expected value of the check `f'a{n}'` changed from `1` to `n`",
        ),
        ({"checks": "for n in (1, 2):\n    " + A}, {"checks": "for n in (1, 2):\n    " + C}, None),
        ({}, {"fails_with": ["NameError"]}, None),
        ({"fails_with": ["KeyError", "timeout"]}, {"fails_with": ["timeout"]}, None),
        ({"fails_with": ["timeout"]}, {}, "`fails_with` is gone"),
        (
            {"fails_with": ["timeout"]},
            {"fails_with": ["timeout", "NameError"]},
            "`fails_with` now also allows NameError",
        ),
    ],
)
def test_fields_of_the_short_form(terms, old, new, text):
    before, after = (terms({"broken": "x", "checks": A, **fields}) for fields in (old, new))
    assert weakenings(Case.compare(before, after)) == ([text] if text else [])


@pytest.mark.parametrize(
    ("old", "new", "is_free"),
    [
        (None, "shop.paging:count", True),
        ("shop.paging", "shop.paging:solve", True),
        ("shop/paging.py", "./shop/paging.py", True),
        ("shop/paging.py", "shop.paging", True),
        ("shop/paging.py", "copy/paging.py", False),
        ("shop.paging:count", "shop.stub:count", False),
        ("shop.paging:count", None, False),
    ],
)
def test_where_the_ledger_points(terms, tmp_path, old, new, is_free):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/paging.py").touch()
    data = {"broken": "x", "fixed": "x", "checks": A}
    before, after = (terms(data, f"repairs: {{X: '{r}'}}" if r else "") for r in (old, new))
    assert (not weakenings(Case.compare(before, after))) == is_free
