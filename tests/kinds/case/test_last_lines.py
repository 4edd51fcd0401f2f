"""A last line that judges is run, whatever words it holds."""

import pytest

PARTIAL = "check('partial', solve(11, 10), 2)\nr = solve(10, 10)\n"
LAST_LINES = [
    "import unittest\nunittest.TestCase().assertEqual(r, 1, 'pages to print')\n",
    "import sys\nsys.exit(r != 1)\n",
    "raise SystemExit(r != 1)\n",
    "assert r == 1, f'see {observations}'\n",
    "print(1 / (2 - r))\n",
]


@pytest.mark.parametrize("is_short", [True, False], ids=["short", "published"])
@pytest.mark.parametrize("last_line", LAST_LINES)
def test_a_last_line_judges_the_repair(cases, last_line, is_short):
    if is_short:
        path = cases.short(attempt=None, checks=PARTIAL + last_line)
    else:
        source = cases.script(cases.BROKEN, PARTIAL).replace(cases.CLOSING, last_line)
        path = cases.save({"id": "PG-001", "implementations": {"broken": {"source": source}}})
    cases.repair(cases.FIXED)
    assert cases.statuses(path) == ["passed"]
    cases.repair(cases.ATTEMPT)
    assert cases.statuses(path) != ["passed"]


def test_the_short_form_has_no_closing_lines(cases):
    checks = PARTIAL + "assert len(observations) == 2\n"
    cases.repair()
    assert cases.statuses(cases.short(attempt=None, checks=checks)) == ["exception"]


def test_an_exit_code_alone_can_catch_the_attempt(cases):
    results = cases.judge(cases.short(checks=PARTIAL + "raise SystemExit(r != 1)\n"))
    assert results["record::integrity"].outcome == "passed"
