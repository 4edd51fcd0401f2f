import pytest

from pytest_failuremap._kinds.case.scoring.child.study.shared_state import shared_state
from pytest_failuremap._source.script import Script

CHECK = "def check(label, actual, expected):\n    observations.append(actual == expected)\n"
STORE = "class Db:\n    def bump(self): self.n = 1\n    def get(self): self.bump()\nS = Db()"
READS = "check('a', [solve(1), S], 0)"


def shared(above, body, checks, attempt="pass"):
    source = f"N = 1\nobservations = []\n{above}\ndef solve(x):\n    {body}\n{CHECK}{checks}"
    other = Script(f"def solve(x):\n    {attempt}", "<attempt>")
    return shared_state(Script(source, "<case>"), "solve", (), [other])


@pytest.mark.parametrize(
    ("above", "body", "checks"),
    [
        ("S = 0", "global S; S += 1", READS),
        ("S = [0]", "S[0] += 1", READS),
        ("S = [0]", "log = S; log.append(x)", READS),
        ("S = []", "return x", READS),
        ("S = [0]\ndef note(x): S.append(x)", "note(x)", READS),
        ("S = [0]\ndef note(log): log.append(1)", "note(S)", READS),
        ("S = [0]\ndef count(): return len(S)", "S.pop()", "check('a', count(), 0)"),
        ("import heapq\nS = [0]", "heapq.heappush(S, x)", READS),
        (STORE, "S.get()", READS),
        ("S = 1", "return S", "S = 2\ncheck('a', solve(1), 2)"),
        ("S = {1: 1}", "return S[x]", "S[1] = 2\ncheck('a', solve(1), 2)"),
        ("import random as S", "return S.random()", "S.seed(1)\ncheck('a', solve(1), 2)"),
    ],
)
def test_state_that_both_sides_use_is_found(above, body, checks):
    assert shared(above, body, checks) == ["S"]


def test_what_only_the_attempt_changes_counts():
    assert shared("S = 0", "return x", READS, "global S; S = 1") == ["S"]


@pytest.mark.parametrize(
    ("above", "body", "checks"),
    [
        ("S = {1: 2}", "return S.get(x)", READS),
        ("S = {}\nS[1] = 2", "return S[x]", READS),
        ("S = [1]", "rows = S[:]; rows.append(x)", READS),
        ("S = [1]", "S = []; S.append(x)", READS),
        ("S = [2, 1]", "x.sort()", "solve(S)\ncheck('a', S, [1, 2])"),
        ("S = []", "x.append(1)", "solve(S)\ncheck('a', S, [1])"),
        ("S = []", "return x", "check('a', solve(1), S)"),
        ("S = []\nS += [1]", "return S", READS),
        ("S = {}", "S[x] = 1", "check('a', solve(1), 2)"),
        ("S = []", "return x", "S.append(solve(1))\ncheck('a', S, [2])"),
        ("import operator as S", "return S.add(x, x)", "check('a', solve(1), S.add(1, 1))"),
    ],
)
def test_constants_arguments_and_one_sides_own_state_are_free(above, body, checks):
    assert shared(above, body, checks) == []


def test_a_script_that_keeps_state_starts_afresh_for_each_known_stage(judge):
    checks = (
        "import string\n"
        "string.runs = getattr(string, 'runs', 0) + 1\n"
        "check('first run', string.runs + solve(0), 1)\n"
        "check('three', solve(3), 6)\n"
    )
    right = "def solve(x): return 2 * x"
    assert judge(checks=checks, fixed=right)(right).status == "passed"
