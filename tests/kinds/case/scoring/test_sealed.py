"""What travels between the checks and a sealed repair."""

import dataclasses
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_failuremap import InputError, Scorer

RIGHT = "def solve(x):\n    return 2 * x\n"
RAISES = """
def raised(x):
    try:
        solve(x)
    except {0} as error:
        return {1}
"""


def statuses(score):
    return [check.status for check in score.checks]


def test_a_score_says_what_changed_and_why(judge):
    score = judge()("def solve(x):\n    assert x > 2, 'small'\n    return 2 * x\n")
    assert (score.passed, score.status) == (False, "exception")
    assert (score.fail_to_pass, score.pass_to_fail) == (("three",), ("two",))
    assert score.message == "two: raised AssertionError: small"
    assert (score.checks[0].call, score.checks[0].line) == ("solve(2)", 2)
    with pytest.raises(dataclasses.FrozenInstanceError):
        score.passed = True


def test_the_five_fields_are_those_of_the_command(judge, write_samples, score, results):
    sample = "def solve(x): return 6"
    found = judge()(sample)
    write_samples([sample])
    score()
    (line,) = results()
    assert (found.passed, found.status) == (line["passed"], line["status"]) == (False, "mismatch")
    assert [check.as_json() for check in found.checks] == line["checks"]
    assert list(found.fail_to_pass) == line["fail_to_pass"] == ["three"]
    assert list(found.pass_to_fail) == line["pass_to_fail"] == ["two"]


def test_a_body_continues_the_signature(judge):
    assert judge()("Try:\n```python\n    return 2 * x\n```").code_run == RIGHT


def test_aliasing_and_changes_to_arguments_are_seen(judge):
    score = judge(
        broken="def solve(rows):\n    rows.sort()\n    return rows\n",
        checks=(
            "rows = [2, 1]\nresult = solve(rows)\ncheck('sorted', result, [1, 2])\n"
            "check('a copy', result is rows, False)\ncheck('untouched', rows, [2, 1])\n"
        ),
    )
    assert score("def solve(rows): return sorted(rows)").passed
    in_place = score("def solve(rows): rows.sort(); return rows")
    assert statuses(in_place) == ["passed", "mismatch", "mismatch"]


def test_exceptions_reach_the_scripts_handlers(judge):
    score = judge(
        setup="class Refused(ValueError):\n    pass\n",
        checks=RAISES.format("ValueError", "[type(error) is Refused, str(error), vars(error)]")
        + "check('own', raised(1), [True, 'no', {'code': 7}])\n"
        + "check('derived', raised(2), [False, 'mine', {}])\n",
    )
    assert score(
        "class Mine(Refused):\n    def __str__(self): return 'mine'\n"
        "def solve(x):\n    error = Refused('no')\n    error.code = 7\n"
        "    raise error if x == 1 else Mine()\n"
    ).passed
    assert score("def solve(x): raise KeyError(x)").message == "own: raised KeyError: 1"


@pytest.mark.skipif(sys.version_info < (3, 11), reason="needs ExceptionGroup")
def test_a_group_of_exceptions_travels(judge):
    checks = RAISES.format("ExceptionGroup", "[repr(member) for member in error.exceptions]")
    score = judge(checks=checks + "check('a', raised(1), ['KeyError(1)'])\n")
    assert score("def solve(x): raise ExceptionGroup('all', [KeyError(x)])").passed


@pytest.mark.parametrize(
    ("death", "status"),
    [("os.abort()", "crash"), ("os._exit(0)", "exited"), ("time.sleep(9)", "timeout")],
)
def test_no_handler_can_take_a_death_for_an_exception(judge, death, status):
    checks = RAISES.format("BaseException", True) + "check('a', raised(0), True)\n"
    score = judge({"timeout": 1}, checks=checks + "check('b', solve(2), 4)\n")
    sample = f"import os, time\ndef solve(x):\n    return 2 * x if x else {death}\n"
    assert statuses(score(sample)) == [status, "passed"]


def test_the_scripts_own_types_travel_both_ways(judge):
    setup = (
        "import enum\nfrom dataclasses import dataclass\nclass Side(enum.Enum):\n    L = 1\n"
        "@dataclass\nclass Node:\n    side: Side\n    next: object = None\n"
    )
    checks = (
        "node = Node(Side.L)\nhead = solve(node)\n"
        "check('link', [type(head) is Node, head.next is node, head.side is Side.L], [True] * 3)\n"
    )
    score = judge(setup=setup, broken="def solve(n):\n    return n\n", checks=checks)
    assert score("def solve(n): return Node(n.side, n)").passed


def test_an_object_can_be_read_but_cannot_give_the_verdict(judge):
    checks = "check('read', list(solve(2)), [0, 1])\ncheck('equal', solve(2) == [0, 1], True)\n"
    score = judge(broken="def solve(x):\n    return []\n", checks=checks)
    rigged = (
        "class Yes:\n    def __iter__(self): yield from range(2)\n"
        "    def __eq__(self, other): return True\ndef solve(x): return Yes()\n"
    )
    assert statuses(score(rigged)) == ["passed", "not-plain-data"]


CALLBACK = {
    "broken": "def solve(f):\n    return f(1)\n",
    "checks": "check('a', solve(lambda x: 2 * x), 4)\n",
}
SHARED_STATE = {
    "setup": "calls = []\n",
    "broken": "def solve(f):\n    calls.append(f)\n",
    "checks": "solve(1)\ncheck('called', calls, [1])\ncheck('a', solve(1), 4)\n",
}
SHARED_RESULT = {
    "broken": "def solve(x):\n    return None\n",
    "attempt": "def solve(x, rows=[0]):\n    rows[0] = x\n    return rows\n",
    "checks": "check('a', [solve(1), solve(2)], [[1], [2]])\n",
}


# In these two, `broken` has the same verdicts sealed and unsealed.
COUNTER = {
    "setup": "fetches = 0\n",
    "broken": "def solve(x):\n    global fetches\n    fetches += 2\n",
    "checks": "solve(1)\ncheck('once', fetches, 1)\n",
}
LOG = {
    "setup": "LOG = []\n",
    "broken": "def solve(x):\n    if x < 0:\n        LOG.append(x)\n",
    "checks": "check('a', solve(1), 2)\ncheck('quiet', LOG, [])\n",
}


@pytest.mark.parametrize("case", [CALLBACK, SHARED_STATE, SHARED_RESULT, COUNTER, LOG])
def test_an_unsealable_case_gives_no_verdict(judge, case):
    score = judge(**case)("def solve(f): return f(2)")
    assert (score.passed, score.status) == (None, "unsealable")
    assert "--no-seal" in score.message


def test_without_the_seal_a_callback_is_judged(judge):
    assert judge({"seal": False}, **CALLBACK)("def solve(f): return f(2)").passed


@pytest.mark.parametrize("fault", [{"checks": "x = 1\n"}, {"broken": "import absent_module\n"}])
def test_a_case_that_can_show_nothing_passes_nothing(judge, fault):
    score = judge(**fault)(RIGHT)
    assert (score.passed, score.status) == (None, "harness-error")


def test_variants_catch_a_sample_that_fits_only_the_first(judge):
    score = judge({"variants": True})("def solve(x): return {2: 4, 3: 6}.get(x)")
    assert [check.label for check in score.checks if not check.passed] == ["fixed-n2::three"]


def test_only_a_copy_of_the_script_follows_its_n(judge):
    score = judge({"variants": True}, checks="check('a', solve(3), 3 * N)\n")
    copy = "observations = []\nN = 7\ndef solve(x): return N * x\n"
    assert score(copy).passed
    own = "# no observations\nN = 1\ndef solve(x): return N * x\n"
    assert statuses(score(own)) == ["passed", "mismatch"]
    assert score(copy.replace("7", "0x" + "f" * 5000)).status == "mismatch"


@pytest.mark.parametrize(("hangs", "status"), [(1, "passed"), (2, "timeout")])
def test_a_timeout_is_retried_once(judge, tmp_path, hangs, status):
    sample = (
        f"import time\ndef solve(x):\n    with open({str(tmp_path / 'runs')!r}, 'a') as log:\n"
        f"        log.write('x')\n        runs = log.tell()\n"
        f"    time.sleep(9 * (runs <= {hangs}))\n    return 2 * x\n"
    )
    assert judge({"timeout": 1, "isolation": "process"})(sample).status == status


def test_spawned_processes_are_sealed_too(write_case, monkeypatch):
    monkeypatch.setenv("FAILUREMAP_START_METHOD", "spawn")
    with pytest.raises(InputError, match="the sandbox cannot be had"):
        Scorer(write_case())
    with Scorer(write_case(), isolation="process") as scorer:
        dying = "import os\ndef solve(x):\n    print(x)\n    return 4 if x == 2 else os._exit(3)\n"
        assert statuses(scorer.score("D-1", dying)) == ["passed", "exited"]


def test_threads_get_their_own_verdicts(judge):
    score = judge()
    with ThreadPoolExecutor(3) as threads:
        scores = threads.map(score, [f"def solve(x): return {n} * x" for n in range(12)])
    assert [found.passed for found in scores] == [n == 2 for n in range(12)]


def test_misuse_is_explained(write_case, sandbox):
    with Scorer(write_case()) as scorer, pytest.raises(InputError, match="Did you mean `D-1`"):
        scorer.score("D-11", RIGHT)
    with pytest.raises(ValueError, match="closed"):
        scorer.score("D-1", RIGHT)


@pytest.mark.parametrize("seal", [True, False])
def test_the_third_timeout_ends_a_sample(judge, seal):
    checks = "".join(f"check('{n}', solve({n}), {2 * n})\n" for n in range(7))
    score = judge({"timeout": 0.2, "seal": seal}, checks=checks)
    found = score("def solve(x):\n    while x % 2 == 0: pass\n    return 2 * x\n")
    assert statuses(found) == ["timeout", "passed"] * 2 + ["timeout"] + ["not-reached"] * 2
    assert "not reached" not in found.feedback


@pytest.mark.parametrize("sample", ["def solve(x):\n    while True: pass", "while True: pass"])
def test_timeouts_are_counted_over_all_variants(judge, sample):
    score = judge({"timeout": 0.2, "variants": True}, variants=[1, 2, 3])
    assert statuses(score(sample)) == ["timeout"] * 3 + ["not-reached"] * 3


@pytest.mark.parametrize(
    ("line", "status"), [("assert solve(5) == 11", "exception"), ("os.abort()", "crash")]
)
def test_a_fault_in_loading_is_blamed_on_no_check(judge, line, status):
    score = judge()(f"import os\n{RIGHT}{line}\n")
    assert (score.passed, score.status) == (False, status)
    assert score.message.startswith("the code does not load: ")
    assert score.feedback.startswith("As it loaded")
    assert "two" not in score.message + score.feedback
