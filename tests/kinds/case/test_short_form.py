"""The fields of the short form become one script, and lose nothing on the way."""

import pytest


def outcomes(cases, **fields):
    results = cases.judge(cases.short(attempt=None, **fields))
    return [result.outcome for result in results.values()]


def test_text_in_a_string_is_left_alone(cases):
    text = 'TEXT = """\\\nfrom __future__ import annotations\ndef check(): pass\n"""\n'
    found = outcomes(
        cases,
        setup=text,
        broken=text + "def solve(text):\n    return 0\n",
        fixed="def solve(text):\n    return len(text.splitlines())\n",
        checks="check('lines', solve(TEXT), 2)\n",
    )
    assert found == ["passed", "xfailed", "passed"]


def test_a_future_import_may_have_several_lines(cases):
    broken = "from __future__ import (\n    annotations,\n)\ndef solve(x: Unknown):\n    return 0\n"
    assert outcomes(cases, broken=broken, checks="check('a', solve(1), 1)\n")[0] == "passed"


def test_a_check_that_setup_imports_is_the_one_that_judges(cases):
    cases.write("strict.py", "def check(label, a, b):\n    return type(a) is type(b) and a == b\n")
    found = outcomes(
        cases,
        setup="from strict import check\n",
        broken="def solve():\n    return 0\n",
        fixed="def solve():\n    return 1.0\n",
        checks="check('a whole number', solve(), 1)\n",
    )
    assert found == ["passed", "xfailed", "failed"]


def test_warnings_as_errors_change_no_verdict(cases, pytester):
    cases.short(
        variants=[1, 2],
        broken="import re\ndef solve(s):\n    return len(re.findall('\\d', s))\n",
        attempt=None,
        fixed="def solve(s):\n    return len(s.split())\n",
        checks="check('runs', solve('12 ' * N), N)\nassert '\\d'\n",
    )
    result = pytester.runpytest("--failuremap", "--failuremap-variants", "-W", "error", "cases")
    result.assert_outcomes(passed=3, xfailed=1)


@pytest.mark.parametrize(
    "broken",
    [
        "def pages(total, size):\n    return total // size\nsolve = pages\n",
        "def pages(total, size):\n    return total // size\nother = pages\nsolve = other\n",
        "solve = pages = lambda total, size: total // size\n",
        "def solve(total, size):\n    return total // size\npages = solve\n",
        "from operator import floordiv as pages\nsolve = pages\n",
    ],
)
def test_another_name_for_solve_reaches_the_repair(cases, broken):
    checks = "check('partial', solve(11, 10), 2)\ncheck('exact', pages(10, 10), 1)\n"
    cases.repair(cases.ATTEMPT)
    path = cases.short(broken=broken, attempt=None, checks=checks)
    assert cases.statuses(path) == ["passed", "mismatch"]


def test_a_builtin_that_broken_names_stays_itself(cases):
    cases.repair("def solve(x):\n    return 0\n")
    checks = "check('as round', solve(1.2), round(1.2))\ncheck('half', solve(0.5), 1)\n"
    path = cases.short(broken="solve = round\n", attempt=None, checks=checks)
    assert cases.statuses(path) == ["mismatch", "mismatch"]
