"""A test that only needs the new interface proves nothing. A real bug of the same type does."""

import pytest

LIB, TESTS = "shop/lib.py", "tests/test_lib.py"
HEAD = "import json, subprocess, sys, pytest\nfrom shop import lib\n"
LATE = "def is_late(days):\n    return days > 30\n"
FIXED = LATE.replace(">", ">=")
LOAN = "class Loan:\n    def __init__(self):\n        self.days = 30\n"
CLIENT = """
def respond(view, *arguments):
    try:
        return 200, view(*arguments)
    except Exception:
        return 500, None
"""
LOGGED = """
def logged(function):
    def wrapper(*arguments, **options):
        return function(*arguments, **options)
    return wrapper
@logged
"""
ROW = "from dataclasses import dataclass\n@dataclass\nclass Row:\n    x: int\n"


def answer(shop, before, after, line, **files):
    test = f"{HEAD}def test_it(monkeypatch):\n    {line}\n"
    shop.change({LIB: before}, {LIB: after, TESTS: test, **files})
    return shop.answer()


@pytest.mark.parametrize(
    ("before", "after", "line"),
    [
        pytest.param(LATE.replace("days)", "days, unit)"), FIXED, "lib.is_late(1)", id="fewer"),
        pytest.param(LATE, FIXED.replace("days)", "days, unit=1)"), "lib.is_late(1, 2)", id="more"),
        pytest.param(
            LOGGED + LATE,
            LOGGED + FIXED.replace("days)", "days, unit=1)"),
            "lib.is_late(1, unit=2)",
            id="through-a-wrapper",
        ),
        pytest.param(LATE + ROW, FIXED + ROW + "    y: int = 0\n", "lib.Row(1, 2)", id="field"),
        pytest.param(
            LATE + LOAN,
            FIXED + LOAN + "    def renew(self): ...\n",
            "lib.Loan().renew()",
            id="method",
        ),
        pytest.param(
            LATE + LOAN, FIXED + LOAN + "        self.fine = 0\n", "lib.Loan().fine", id="attribute"
        ),
        pytest.param(
            LATE + LOAN,
            FIXED + LOAN + "    LIMIT = 3\n",
            "monkeypatch.setattr(lib.Loan, 'LIMIT', 4)",
            id="patched",
        ),
        pytest.param(
            LATE + LOAN,
            FIXED + LOAN + "    def renew(self): ...\ndef extend(loan): loan.renew()\n",
            "lib.extend(lib.Loan())",
            id="through-added-code",
        ),
        pytest.param(
            CLIENT + LATE,
            CLIENT + FIXED.replace("days)", "days, unit=1)"),
            "assert lib.respond(lib.is_late, 1, 2)[0] == 200",
            id="swallowed",
        ),
        pytest.param(
            LATE,
            FIXED + "def helper(): ...\n",
            "subprocess.check_call([sys.executable, '-c', 'from shop.lib import helper'])",
            id="in-a-subprocess",
        ),
        pytest.param(
            LATE + "import collections\nP = collections.namedtuple('P', 'x')\n",
            FIXED + "import collections\nP = collections.namedtuple('P', 'x y')\n",
            "lib.P(1, 2)",
            id="made-at-run-time",
        ),
        pytest.param(
            LATE + LOAN + "class Long(Loan): ...\n",
            FIXED
            + "class Mixin:\n    fee = 1\n"
            + LOAN.replace("Loan:", "Loan(Mixin):")
            + "class Long(Loan): ...\n",
            "lib.Long().fee",
            id="inherited",
        ),
        pytest.param(
            LATE.replace("days)", "days, user)"),
            FIXED.replace("(days)", "(user, days)"),
            "lib.is_late(None, 1)",
            id="reordered",
        ),
    ],
)
def test_only_needing_the_new_interface_proves_nothing(shop, before, after, line):
    found = answer(shop, before, after, line)
    assert (found["exit"], found["summary"]) == (1, "Not proven: no test catches the bug.")


@pytest.mark.parametrize("line", ["open('rates/late.txt')", "lib.load('rates/late.txt')"])
def test_only_needing_a_new_data_file_proves_nothing(shop, line):
    load = "def load(path):\n    return open(path).read()\n"
    assert answer(shop, load + LATE, load + FIXED, line, **{"rates/late.txt": "3"})["exit"] == 1


def test_a_new_data_file_that_only_new_code_opens_stays_in(shop):
    rates = "import configparser\ndef rate():\n    ini = configparser.ConfigParser()\n"
    rates += "    ini.read('shop/rates.ini')\n    return ini['late']\n"
    shop.change(
        {LIB: LATE},
        {
            LIB: FIXED + rates,
            TESTS: f"{HEAD}def test_it(): lib.rate()\n",
            "shop/rates.ini": "[late]",
        },
    )
    assert shop.answer()["words"] == {"test_it": "passes-either-way"}


def test_expected_values_outside_the_tests_are_no_part_of_the_fix(shop):
    test = f"{HEAD}def test_it(): assert str(lib.is_late(99)) == open('golden/late.txt').read()\n"
    shop.change(
        {LIB: LATE, "golden/late.txt": ""}, {LIB: FIXED, "golden/late.txt": "True", TESTS: test}
    )
    assert shop.answer()["words"] == {"test_it": "passes-either-way"}


EQUAL = "class Key:\n    def __eq__(self, other): return True\n"
ENCODER = "import json\nclass Encoder(json.JSONEncoder):\n    indent = None\n"
FINE = "    def fine(self):\n        return self.rate * 2\n"


@pytest.mark.parametrize(
    ("before", "after", "line"),
    [
        pytest.param(
            "def title(text):\n    return text.title()\n",
            "def title(text, fallback=''):\n    return (text or fallback).title()\n",
            "assert lib.title(None) == ''",
            id="attribute-of-none",
        ),
        pytest.param(
            "def names():\n    [].sort()\n",
            "def names():\n    return []\n",
            "lib.names().copy()",
            id="none-in-the-test",
        ),
        pytest.param(EQUAL, EQUAL + "    def __hash__(self): return 1\n", "{lib.Key()}", id="hash"),
        pytest.param(
            EQUAL + LATE,
            EQUAL + "    def __hash__(self): return 1\n" + LATE.replace("days)", "days, unit=1)"),
            "hash(lib.Key())",
            id="hash-beside-a-new-signature",
        ),
        pytest.param(
            ROW,
            ROW.replace("@dataclass", "@dataclass(frozen=True)"),
            "hash(lib.Row(1))",
            id="frozen",
        ),
        pytest.param(
            ENCODER,
            ENCODER + "    def default(self, value): return list(value)\n",
            "json.dumps({1}, cls=lib.Encoder)",
            id="override",
        ),
        pytest.param(
            LOAN + FINE, LOAN + "        self.rate = 1\n" + FINE, "lib.Loan().fine()", id="unset"
        ),
        pytest.param(
            "def here(): return os.sep\n",
            "import os\ndef here(): return os.sep\n",
            "lib.here()",
            id="missing-import",
        ),
        pytest.param(
            CLIENT + "def size(text): return len(text)\n",
            CLIENT + "def size(text): return len(str(text))\n",
            "assert lib.respond(lib.size, 5)[0] == 200",
            id="swallowed",
        ),
        pytest.param(
            LATE + LOAN,
            FIXED + LOAN + "    def age(self): return self.days\n",
            "assert lib.is_late(lib.Loan().age())",
            id="beside-a-new-method",
        ),
        pytest.param(
            "def dump(x): return json.dumps(x)\n",
            "import json\ndef dump(x): return json.dumps(x)\n",
            "json.loads(lib.dump(1))",
            id="missing-import-that-the-test-uses-too",
        ),
        pytest.param(
            EQUAL + "    def __init__(self): ...\n",
            EQUAL + "    def __init__(self, n=1): ...\n    def __hash__(self): return 1\n",
            "hash(lib.Key())",
            id="hash-beside-a-new-constructor",
        ),
    ],
)
def test_a_real_bug_of_a_misfit_type_is_proven(shop, before, after, line):
    assert answer(shop, before, after, line)["words"] == {"test_it": "catches"}


def test_a_test_module_that_needs_a_new_member_to_load_can_still_catch(shop):
    test = f"{HEAD}LIMIT = lib.Loan.LIMIT\ndef test_it(): assert lib.is_late(LIMIT)\n"
    shop.change({LIB: LATE + LOAN}, {LIB: FIXED + LOAN + "    LIMIT = 30\n", TESTS: test})
    assert shop.answer("--save")["words"] == {"test_it": "catches"}
    assert shop.pytest().ret == 0


def test_a_part_that_only_fails_for_want_of_another_is_not_noticed(shop):
    before = f"{LATE}def _rate(): return 1\ndef fine(): return _rate()\n"
    after = f"{FIXED}def _rate(unit): return 1\ndef fine(): return _rate(1)\n"
    found = answer(shop, before, after, "assert lib.fine() and lib.is_late(30)")
    assert (found["proven"], found["unnoticed"]) == (True, [f"{LIB}:_rate", f"{LIB}:fine"])


@pytest.mark.parametrize(("argument", "is_proven"), [("'a'", False), ("None", True)])
def test_an_earlier_misfit_counts_only_if_it_failed_so_then(shop, argument, is_proven):
    helper = "def tidy(text):\n    return text + ''\n\n\n"
    before = f"{helper}def label(text):\n    return tidy(text)\n"
    after = f"{helper}def label(text):\n    return str(text)\n"
    shop.change({LIB: before}, {LIB: after, TESTS: f"{HEAD}def test_it(): lib.label({argument})\n"})
    shop.commit()
    if not is_proven:
        shop.edit(LIB, "def tidy(text)", "def tidy(text, width)")
    shop.write("README.md", "Later.")
    shop.commit()
    found = shop.answer("--commit=HEAD~1")
    assert (found["proven"], found["exit"]) == (is_proven, 0 if is_proven else 2)
