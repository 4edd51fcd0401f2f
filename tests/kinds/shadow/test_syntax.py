"""The fingerprints by which the gate holds shadow and fairness contracts to their code."""

import pytest

from pytest_failuremap._source.digests.python import Module

SOURCE = """
import functools, math, laws
LIMIT = 1
TWICE = LIMIT * 2

@functools.singledispatch
def size(value): return 0

def rule(state): return math.floor(size(state)) < TWICE and laws.holds(state)
def engine(state): return helper(state)
def helper(state): return state
"""
PATCH = "def patch(): math.floor = round\npatch()"
DISPATCH = "HANDLERS = {}\nHANDLERS['move'] = helper"
REGISTERED = "@size.register\ndef _(value: int): return 1"
CACHED = "@functools.cache\ndef table(): return 1"


def fingerprint(more, old="", new=""):
    assert old in SOURCE + more
    return Module((SOURCE + more).replace(old, new)).fingerprint("rule", {"engine"})


@pytest.mark.parametrize(
    "added",
    [
        "math.floor = round",
        "setattr(math, 'floor', round)",
        "globals()['LIMIT'] = 9",
        "for name in ['LIMIT']:\n    globals().update({name: 9})",
        "if __name__ == '__main__': pass\nelse: TWICE = 9",
        "@laws.register\ndef lenient(state): return True",
        REGISTERED,
    ],
)
def test_what_may_alter_a_function_as_its_module_loads_counts(added):
    assert fingerprint(added) != fingerprint("")


@pytest.mark.parametrize(
    ("more", "old", "new"),
    [
        (PATCH, "round", "abs"),
        (REGISTERED, "value: int", "value: str"),
        ("LIMIT = 5", "TWICE = LIMIT * 2\n", "LIMIT = 5\nTWICE = LIMIT * 2\n"),
        ("def broken(:", "return state", "return 0"),
    ],
)
def test_edits_that_count(more, old, new):
    assert fingerprint(more, old, new) != fingerprint(more)


def test_the_order_of_statements_counts_once_a_value_can_change():
    one, other = "A = 1\nB = A\nA = 2\n", "A = 1\nA = 2\nB = A\n"
    assert Module(one).fingerprint("B") != Module(other).fingerprint("B")


@pytest.mark.parametrize(
    ("more", "old", "new"),
    [
        (DISPATCH, "def helper(state): return state", "def helper(state): return 0"),
        (CACHED, "return 1", "return 2"),
        ("", "def rule(state)", "def rule(state: int) -> bool"),
        ("", "import functools, math, laws", "import laws, os\nimport math, functools"),
        ("def broken(:", "\n", "\r\n"),
    ],
)
def test_edits_that_are_free(more, old, new):
    assert fingerprint(more, old, new) == fingerprint(more)


@pytest.mark.filterwarnings("error")
def test_a_warning_in_the_source_changes_nothing():
    assert fingerprint("def other(x): return x is 1 or '\\d'") == fingerprint("")


@pytest.mark.parametrize(
    "source",
    [
        "def rule():\n    found: other = 1",
        "rule = {other: [other for other in ()] for other in ()}",
        "class rule:\n    cells = [other for other in ()]",
    ],
)
def test_names_on_which_symbol_tables_disagree_between_pythons_are_left_out(source):
    assert list(Module(f"other = 1\n{source}").fingerprint("rule")) == ["rule"]


def test_a_fingerprint_is_the_same_in_every_python():
    source = b"""
class Rule:
    def holds(self, cells, *, most=3):
        for x, y in [(x, y) for x, y in cells if x]:
            yield f"{x!r:>{most}} {y['a']}", lambda: u"\\u00e9"
"""
    assert Module(source).fingerprint("Rule") == {"Rule": "d99c1cfa777da33ecdee5911e0c75ad1"}
