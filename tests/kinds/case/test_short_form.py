"""The fields of the short form become one script, and lose nothing on the way."""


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
