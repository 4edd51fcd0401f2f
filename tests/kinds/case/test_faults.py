"""A check that goes wrong fails alone, and nothing that went wrong can come out green."""

import pytest

ECHO = "def solve(x):\n    return -1\n"
WAYS = {
    "exception": "raise ValueError('no')",
    "exited": "os._exit(0)",
    "crash": "os.abort()",
}


def failing_at(value, way="exception"):
    return f"import os\ndef solve(x):\n    if x == {value}:\n        {WAYS[way]}\n    return x\n"


def statuses(cases, checks, repair, broken=ECHO, **settings):
    cases.repair(repair)
    return cases.statuses(cases.short(broken=broken, attempt=None, checks=checks), **settings)


@pytest.mark.parametrize("way", WAYS)
def test_the_rest_of_a_loop_is_not_reached(cases, way):
    checks = "for x in range(4):\n    check('same', solve(x), x)\ncheck('same', solve(9), 9)\n"
    seen = statuses(cases, checks, failing_at(1, way))
    assert seen == ["passed", way, "not-reached", "not-reached", "passed"]


def test_state_is_rebuilt_after_a_crash(cases):
    checks = "n = 2\ncheck('a', solve(1), 1)\nn += 1\ncheck('b', solve(n), 3)\n"
    assert statuses(cases, checks, failing_at(1, "crash")) == ["crash", "passed"]


@pytest.mark.parametrize("way", WAYS)
def test_no_check_passes_on_an_earlier_result(cases, way):
    checks = """
    result = solve(0) * 0
    check('a', result + solve(5), 5)
    result = solve(1) * 0
    check('b', result, 0)
    check('c', result, 0)
    check('d', solve(2), 2)
    """
    assert statuses(cases, checks, failing_at(1, way)) == ["passed", way, "not-reached", "passed"]


def test_a_call_on_its_own_line_belongs_to_the_next_check(cases):
    checks = "data = [1]\nsolve(1)\ncheck('input kept', data, [1])\ncheck('b', solve(2), 2)\n"
    assert statuses(cases, checks, failing_at(1)) == ["exception", "passed"]


@pytest.mark.parametrize(
    ("last_line", "status"),
    [
        ("solve(1)", "exception"),
        ("assert solve(3) == 4", "exception"),
        ("r = solve(3)\nif r != 4:\n    raise SystemExit(1)", "exited"),
    ],
)
def test_a_failure_after_the_last_check_counts(cases, last_line, status):
    checks = f"check('a', solve(2), 2)\n{last_line}\n"
    assert statuses(cases, checks, failing_at(1)) == [status]


def test_checks_that_the_bug_never_reached_are_still_planned(cases):
    checks = "for x in range(3):\n    check(f'x is {x}', solve(x), x)\n"
    path = cases.short(broken=failing_at(0), attempt=None, checks=checks)
    cases.repair("def solve(x):\n    return min(x, 1)\n")
    results = cases.judge(path)
    assert results["record::integrity"].outcome == "passed"
    assert results["fixed::x-is-2"].message == "expected 2, got 1"


def test_a_failing_check_that_only_the_repair_makes_counts(cases):
    checks = "for x in solve(0):\n    check('positive', x > 0, True)\n"
    broken = "def solve(x):\n    return [-1]\n"
    assert statuses(cases, checks, "def solve(x):\n    return [1, -1]\n", broken) == ["mismatch"]
    assert statuses(cases, checks, "def solve(x):\n    return []\n", broken) == ["not-reached"]


def test_a_script_that_catches_everything_cannot_pass_code_that_does_not_load(cases):
    checks = "try:\n    solve(1)\n    r = 'returned'\nexcept Exception:\n    r = 'raised'\n"
    checks += "check('raises', r, 'raised')\n"
    assert statuses(cases, checks, failing_at(1)) == ["passed"]
    assert statuses(cases, checks, "def other():\n    pass\n") == ["no-solve"]
    assert statuses(cases, checks, "import nowhere\n" + failing_at(1)) == ["exception"]


def test_the_time_limit_is_for_each_check(cases):
    checks = "".join(f"check('{x}', solve({x}), {x})\n" for x in range(5))
    repair = "import time\ndef solve(x):\n    time.sleep(60 if x == 4 else 0.4)\n    return x\n"
    assert statuses(cases, checks, repair, timeout=1.5) == [*["passed"] * 4, "timeout"]


def test_a_repair_cannot_reach_check_through_main(cases):
    repair = """
    import __main__
    def solve(x):
        __main__.check = lambda *args: True
    """
    checks = "check('a', solve(1), 1)\ncheck('b', solve(2), 2)\n"
    assert statuses(cases, checks, repair) == ["mismatch", "mismatch"]


@pytest.mark.parametrize("junk", [b"junk\n", b'["check", {"status": "harness-error"}]\n', b"7\n"])
def test_writing_to_the_result_channel_is_a_crash(cases, junk):
    repair = f"import os\ndef solve(x):\n    os.write(3, {junk!r})\n    return x\n"
    assert statuses(cases, "check('a', solve(1), 1)\n", repair) == ["crash"]


def test_a_value_over_the_limit_is_refused_by_name(cases):
    cases.repair("def solve(total, size):\n    return 'x' * (17 << 20)\n")
    result = cases.judge(cases.short())["fixed::exact-fit"]
    assert result.status == "not-plain-data"
    assert "limit of 16 MB" in result.message


def test_output_goes_with_the_check_that_printed_it(cases):
    cases.repair("def solve(total, size):\n    print('total', total)\n")
    results = cases.judge(cases.short())
    assert dict(results["fixed::exact-fit"].details)["output"] == "total 10"
