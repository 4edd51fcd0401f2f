"""`pytest.approx` and `with pytest.raises` are checks."""

import pytest

FLOOR = "def solve(a, b):\n    return a // b\n"
DIVIDE = "def solve(a, b):\n    return a / b\n"
REFUSE = "def solve(a, b):\n    if b < 0:\n        raise ValueError('size')\n    return a // b\n"


def judge(cases, checks, repair, setup="import pytest\n", broken=FLOOR):
    cases.repair(repair)
    results = cases.judge(cases.short(setup=setup, broken=broken, attempt=None, checks=checks))
    assert results["record::integrity"].outcome == "passed"
    return {name[7:]: result for name, result in results.items() if name.startswith("fixed::")}


def test_approx_may_be_expected_at_any_depth(cases):
    checks = """
    third = pytest.approx(0.3333, abs=1e-3)
    check("alone", solve(1, 3), third)
    check("nested", {"x": [solve(1, 3)]}, {"x": [third]})
    check("list", [solve(1, 3), solve(1, 2)], pytest.approx([1 / 3, 0.5]))
    """
    assert {result.status for result in judge(cases, checks, DIVIDE).values()} == {"passed"}
    results = judge(cases, checks, FLOOR)
    assert {result.status for result in results.values()} == {"mismatch"}
    assert results["alone"].message == "expected 0.3333 ± 0.001, got 0"


def test_a_repair_may_not_answer_with_approx(cases):
    repair = "def solve(a, b):\n    return pytest.approx(0, abs=99)\n"
    assert judge(cases, "check('a', solve(1, 2), 0.5)\n", repair)["a"].status == "not-plain-data"


@pytest.mark.parametrize(
    ("setup", "raises"),
    [("import pytest\n", "pytest.raises"), ("from pytest import raises as fails\n", "fails")],
)
def test_raises_is_a_check_with_a_label(cases, setup, raises):
    checks = f"with {raises}(ValueError):\n    solve(1, -3)\n"
    [(name, result)] = judge(cases, checks, FLOOR, setup).items()
    assert (name, result.message) == ("solve-1--3-raises-ValueError", "did not raise ValueError")
    assert judge(cases, checks, REFUSE, setup)[name].status == "passed"


def test_raises_in_a_loop_with_another_exception(cases):
    checks = """
    for size in (0, -1):
        with pytest.raises(ValueError, match="size") as caught:
            solve(1, size)
    check("message", str(caught.value), "size")
    """
    right = judge(cases, checks, REFUSE.replace("<", "<="))
    assert [result.status for result in right.values()] == ["passed"] * 3
    wrong = judge(cases, checks, REFUSE)
    assert [result.status for result in wrong.values()] == ["exception", *["not-reached"] * 2]


def test_a_check_after_the_raising_call_is_never_run(cases):
    checks = """
    check("half", solve(1, 2), 0.5)
    with pytest.raises(ZeroDivisionError):
        solve(1, 0)
        check("third", solve(3, 3), 1)
    """
    results = cases.judge(cases.short(setup="import pytest\n", attempt=None, checks=checks))
    assert "is never run" in results["record::integrity"].message
