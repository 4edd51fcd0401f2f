"""A case's own `check` either returns its verdict, or passes by not raising."""

import functools
import re

import pytest

from pytest_failuremap._kinds.case.child.return_style import returns_verdict


def function(body):
    namespace = {"re": re}
    exec(f"def check(label, a, b):\n    {body}\n", namespace)
    return namespace["check"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("assert a\n    return re.fullmatch(b, a)", True),
        ("return a == b or None", True),
        ("return True if a == b else None", True),
        ("if a != b:\n        return False", True),
        ("with a:\n        return b", True),
        ("assert a == b", False),
        ("if a is None:\n        return\n    a.assertEqual(a, b)", False),
        ("def inner():\n        return 1\n    assert inner()", False),
        ("try:\n        assert a\n    finally:\n        b()", False),
        ("for x in a:\n        with b:\n            assert x\n    return None", False),
    ],
)
def test_whether_it_returns_a_verdict(body, expected):
    check = function(body)
    wrapped = functools.wraps(check)(lambda *args: check(*args))
    callable_object = type("Check", (), {"__call__": check})()
    for form in (check, wrapped, functools.partial(check), callable_object):
        assert returns_verdict(form) is expected


@pytest.mark.parametrize(
    ("setup", "status"),
    [
        ("def check(label, a, b):\n    assert a\n    return re.fullmatch(b, a)", "mismatch"),
        ("def check(label, a, b):\n    unittest.TestCase().assertRegex(a, b)", "exception"),
    ],
    ids=["returns", "raises"],
)
def test_a_repair_is_judged_either_way(cases, setup, status):
    path = cases.short(
        setup=f"import re, unittest\n{setup}\n",
        broken="def solve(n):\n    return str(n)\n",
        attempt=None,
        checks="check('four digits', solve(7), '[0-9]{4}')\n",
    )
    cases.repair("def solve(n):\n    return f'{n:04}'\n")
    assert cases.statuses(path) == ["passed"]
    cases.repair("def solve(n):\n    return 'garbage'\n")
    assert cases.statuses(path) == [status]
