import pytest

from pytest_failuremap._kinds.case.scoring.child.study.prelude import prelude_of
from pytest_failuremap._source.script import Script

CHECK = "def check(label, actual, expected):\n    observations.append(actual == expected)\n"


def prelude(above, checks, body="return x", below="", public=()):
    source = (
        f"N = 1\nobservations = []\n{above}\ndef solve(x):\n    {body}\n{below}\n{CHECK}{checks}"
    )
    return prelude_of(Script(source, "<case>"), "solve", public).source


@pytest.mark.parametrize(
    ("above", "checks"),
    [
        ("TABLE = [(1, 777)]", "for x, y in TABLE: check('a', solve(x), y)"),
        ("ANSWER = 777", "check('a', solve(1), ANSWER)"),
        ("import math; TABLE = {1: 777}", "check('a', solve(1), TABLE[1])"),
        ("TABLE = {}\nTABLE[1] = 777", "check('a', solve(1), TABLE[1])"),
        ("RAW = [777]\nT = []\nfor r in RAW: T.append(r)", "check('a', solve(1), T[0])"),
        ("RAW = [777]\ndef wanted(): return RAW[0]", "check('a', solve(1), wanted())"),
        ("def oracle(x): return 777", "check('a', solve(1), oracle(1))"),
        ("class Cases:\n    rows = [777]", "check('a', solve(1), Cases.rows[0])"),
        ("class Oracle:\n    def of(self): return 777", "check('a', solve(1), Oracle().of())"),
        ("RAW = [777]\ndef run(): check('a', solve(1), RAW[0])", "run()"),
        ("'''solve(1) is 777'''\n# so is solve(2): 777", "check('a', solve(1), 777)"),
    ],
)
def test_what_only_the_checks_use_stays_behind(above, checks):
    assert "777" not in prelude(above, checks)


def test_a_local_or_an_attribute_does_not_bring_its_namesake():
    body = "rows = x.table; return rows"
    assert "777" not in prelude("rows = table = [777]", "check('a', rows, table)", body)


def test_what_a_repair_may_need_travels():
    above = (
        "import math\nRATE = 3\nLIMIT = 9\nclass Refused(ValueError): pass\n"
        "def scale(x): return RATE * x\ndef unused(): return 1\n"
    )
    checks = "check('a', solve(math.pi), [scale(N), LIMIT, Refused])"
    source = prelude(above, checks, "return late(scale(x))", "def late(x): return x", ["LIMIT"])
    namespace = {}
    exec(source, namespace)
    wanted = {"N", "math", "RATE", "LIMIT", "Refused", "scale", "unused", "late"}
    assert namespace.keys() - {"__builtins__"} == wanted
