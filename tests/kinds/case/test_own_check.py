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
