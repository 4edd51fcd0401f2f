"""A case's own `check` must be able to fail, even if the bug only ever raises."""

import pytest

RAISES = "def solve(total, size):\n    return -(-total // size)\n"
FIXED = "def solve(total, size):\n    return -(-total // size) if size else 0\n"
CHECKS = "check('exact', solve(10, 10), 1)\ncheck('no size', solve(1, 0), 0)\n"
COLLECTS = "if actual != expected:\n        failures.append(label)"
CANNOT_FAIL = {
    "tuple": "return actual == expected, 'differs'",
    "tuple with a tolerance": "return abs(actual - expected) < 0.1, label",
    "list": "return [actual == expected]",
    "words": "return 'ok' if actual == expected else 'FAIL'",
    "always true": "print(label, actual)\n    return True",
    "prints": "if actual != expected:\n        print(label, 'differs')",
    "collects": COLLECTS,
}
CAN_FAIL = {
    "returns": ("return actual == expected", ""),
    "asserts": ("assert actual == expected", ""),
    "raises": ("if actual != expected:\n        raise ValueError(label)", ""),
    "tolerance": ("return abs(actual - expected) < 0.1", ""),
    "lower bound": ("return actual >= expected", ""),
    "type": ("return isinstance(actual, int)", ""),
    "collects for an assert": (COLLECTS, "assert not failures\n"),
    "collects for an exit": (COLLECTS, "raise SystemExit(len(failures))\n"),
}
with_and_without_a_repair = pytest.mark.parametrize("fixed", [FIXED, None], ids=["fixed", "open"])


def integrity(cases, body, fixed, checks=CHECKS, broken=RAISES):
    setup = f"failures = []\ndef check(label, actual, expected):\n    {body}\n"
    path = cases.short(setup=setup, broken=broken, attempt=None, checks=checks, fixed=fixed)
    return cases.judge(path)["record::integrity"]


@with_and_without_a_repair
@pytest.mark.parametrize("name", CANNOT_FAIL)
def test_a_check_that_cannot_fail_is_refused(cases, name, fixed):
    result = integrity(cases, CANNOT_FAIL[name], fixed)
    assert result.outcome == "failed"
    assert result.message.endswith("this `check` passes whatever value it is given")


@with_and_without_a_repair
@pytest.mark.parametrize("name", CAN_FAIL)
def test_a_check_that_can_fail_is_sound(cases, name, fixed):
    body, closing = CAN_FAIL[name]
    result = integrity(cases, body, fixed, CHECKS + closing)
    assert (result.outcome, result.message) == ("passed", "")


@with_and_without_a_repair
def test_a_closing_assert_may_be_all_that_the_bug_fails(cases, fixed):
    broken = "def solve(total, size):\n    return 1\n"
    checks = CHECKS + "assert not failures\ncheck('done', 1, 1)\n"
    result = integrity(cases, COLLECTS, fixed, checks, broken)
    assert (result.outcome, result.message) == ("passed", "")


def test_values_given_by_name_are_changed_too(cases):
    checks = "check(label='no size', actual=solve(1, 0), expected=0)\n"
    assert integrity(cases, CANNOT_FAIL["tuple"], FIXED, checks).outcome == "failed"
    assert integrity(cases, "return actual == expected", FIXED, checks).outcome == "passed"


def test_a_check_that_takes_a_function_is_left_alone(cases):
    checks = "check('no size', lambda: solve(1, 0), 0)\n"
    assert integrity(cases, "return actual() == expected", FIXED, checks).outcome == "passed"


VALUES = """\
import dataclasses, enum, json
from datetime import datetime, timedelta, timezone
from decimal import Decimal
Stock = dataclasses.make_dataclass("Stock", ["count"])
Size = enum.Enum("Size", "SMALL LARGE")
NOON = datetime(2024, 2, 29, 12, tzinfo=timezone.utc)
"""
# The answer, and a comparison that looks into it.
LOOKS_INSIDE = {
    "key": ("{'total': 1}", "actual['total'] == 1"),
    "index": ("[1, 2]", "actual[0] == 1"),
    "inner length": ("{'a': {'b': [1, 2]}}", "len(actual['a']['b']) == 2"),
    "inner text": ("[('abc', 1)]", "actual[0][0].startswith('a')"),
    "number in text": ("'1.50'", "float(actual) >= 1"),
    "JSON": ("'[1]'", "json.loads(actual) == [1]"),
    "decimal": ("Decimal('1.5')", "actual.quantize(Decimal(1)) == 2"),
    "time": ("NOON", "abs(actual - NOON) <= timedelta(seconds=1)"),
    "duration": ("timedelta(1)", "actual.days == 1"),
    "dataclass": ("Stock(1)", "actual.count == 1"),
    "enum": ("Size.SMALL", "actual.name == 'SMALL'"),
}


@with_and_without_a_repair
@pytest.mark.parametrize(("slip", "outcome"), [("", "passed"), (", label", "failed")])
@pytest.mark.parametrize("name", LOOKS_INSIDE)
def test_a_check_that_looks_into_the_answer(cases, name, slip, outcome, fixed):
    answer, comparison = LOOKS_INSIDE[name]
    path = cases.short(
        setup=f"{VALUES}def check(label, actual, expected):\n    return {comparison}{slip}\n",
        broken=f"def solve(size):\n    1 / size\n    return {answer}\n",
        attempt=None,
        fixed=fixed and f"def solve(size):\n    return {answer}\n",
        checks=f"check('one', solve(1), {answer})\ncheck('zero', solve(0), {answer})\n",
    )
    result = cases.judge(path)["record::integrity"]
    assert result.outcome == outcome
    assert ("passes whatever value" in result.message) == bool(slip)


def test_a_check_that_no_wrong_value_fits_is_not_accused(cases):
    body = "return {1: 'one', 0: 'none'}[actual] == {1: 'one', 0: 'none'}[expected]"
    assert integrity(cases, body, FIXED).outcome == "passed"
