"""Tasks in the form of HumanEval+ and MBPP+: inputs, and a canonical solution to answer them."""

import json
import math
from contextlib import ExitStack
from pathlib import Path

import pytest

from pytest_failuremap import Scorer
from pytest_failuremap._kinds.case.formats.child.agreement import agrees, comparable
from pytest_failuremap._kinds.case.scoring.bulk import progress

RIGHT = "def f(x):\n    return 2 * x\n"


def task(canonical="return 2 * x", **fields):
    return {
        "task_id": "T/0",
        "entry_point": "f",
        "prompt": 'import time\ndef f(x):\n    """Do it."""\n',
        "canonical_solution": f"    {canonical}\n",
        "base_input": [[1]],
        "plus_input": [[2], [3]],
        "atol": 0,
        **fields,
    }


def write_tasks(*tasks):
    Path("tasks.jsonl").write_text("".join(json.dumps(each) + "\n" for each in tasks))


@pytest.fixture
def judge_task(pytester, sandbox):
    with ExitStack() as stack:

        def judge_task(task, **options):
            write_tasks(task)
            scorer = stack.enter_context(Scorer("tasks.jsonl", **options))
            return lambda source: scorer.score(task["task_id"], source)

        yield judge_task


@pytest.fixture
def score_tasks(cli, sandbox):
    return lambda *more: cli(
        "score", "tasks.jsonl", "samples.jsonl", "--output=results.jsonl", *more
    )


def statuses(score):
    return [check.status for check in score.checks]


@pytest.mark.parametrize(
    ("actual", "expected", "atol", "verdict"),
    [
        (1, 1.0, 0, True),
        (1, 1 + 1e-9, 0, False),
        (1.0, 1 + 1e-9, 0, True),
        (1.0, 1.001, 0, False),
        (1.0, 1.001, 0.01, True),
        (1e12 + 1, 1e12, 0, True),
        (10**12 + 1, 10**12, 1e-6, False),
        ([10**12 + 1], [10**12], 1e-6, False),
        ([1 + 1e-8, 0.5], [1, 0.5], 1e-6, True),
        ([1 + 1e-8, 0.5], [1, 0.5], 0, False),
        ([1, 0.5], [1 + 1e-8, 0.5], 0, True),
        ((1.0,), [1.0], 1e-6, False),
        ([1.0], [1.0, 1.0], 1e-6, False),
        ([[1.0]], [[1 + 1e-8]], 0, False),
        ([[1.0]], [[1 + 1e-8]], 1e-6, True),
        ([[1.0]], [1.0], 1e-6, False),
        ({"a": 1.0}, {"a": 1 + 1e-8}, 1e-6, False),
        ("a", "b", 1e-6, False),
        ([10**400], [1.0], 0, False),
        (1e308, math.inf, 0, False),
        (math.nan, 1.0, 0, False),
        (float("nan"), math.nan, 0, True),
        (1j + 1e-9, 1j, 1e-6, True),
    ],
)
def test_values_are_compared_by_the_rules_of_evalplus(actual, expected, atol, verdict):
    assert agrees(actual, expected, [], "value", atol) is verdict


@pytest.mark.parametrize(
    ("rule", "arguments", "expected", "right", "wrong"),
    [
        ("set", [], (1, 2), [2, 1, 2], [1]),
        ("match", [], object(), True, None),
        ("match", [], None, False, object()),
        ("root", [[-4, 0, 1]], 2.0, -2.0, 1.9),
        ("root", [[-4, 0, 1]], 2.0, 2, None),
        ("pyramid", [6, 4], 84, 96, 95),
        ("digit-distance", [9, 12], 8, 8, 7),
        ("digit-distance", [1, 12], 0, 2, 1),
    ],
)
def test_special_rules(rule, arguments, expected, right, wrong):
    expected = comparable(expected, rule)
    assert agrees(comparable(right, rule), expected, arguments, rule, 0)
    assert not agrees(comparable(wrong, rule), expected, arguments, rule, 0)


@pytest.mark.parametrize("bug", [None, "    return None\n"], ids=["inputs", "a case"])
@pytest.mark.parametrize(
    ("canonical", "sample", "atol", "passed"),
    [("x + 1e-9", "x", 0, False), ("[x, x / 3]", "[x + 1e-8, x / 3]", 1e-6, True)],
)
def test_a_task_with_a_bug_has_the_same_rules(judge_task, bug, canonical, sample, atol, passed):
    score = judge_task(task(f"return {canonical}", atol=atol, buggy_solution=bug))
    assert score(f"def f(x): return {sample}").passed is passed


def test_each_input_fails_alone_and_shows_its_call(judge_task):
    sample = (
        "import os\ndef f(x):\n"
        "    return [lambda: 0, lambda: 1 / 0, os.abort, lambda: iter([]), lambda: 8.0][x]()\n"
    )
    score = judge_task(task(base_input=[[1], [2]], plus_input=[[3], [4], [0]]))(sample)
    assert statuses(score) == ["exception", "crash", "not-plain-data", "passed", "passed"]
    assert [check.call for check in score.checks] == ["f(1)", "f(2)", "f(3)", "", ""]
    assert score.message == "base 1: raised ZeroDivisionError: division by zero"
    assert (score.checks[0].line, score.fail_to_pass) == (3, ("plus 2", "plus 3"))


def test_feedback_shows_no_expected_value(judge_task):
    score = judge_task(task(base_input=[[617]]), first_failure=True)("def f(x): return 0")
    assert statuses(score) == ["mismatch", "not-reached", "not-reached"]
    assert score.message == "base 1: expected 1234, got 0"
    assert score.feedback == "base 1: f(617) gave a wrong result"


@pytest.mark.parametrize(
    ("canonical", "right", "wrong"),
    [
        ("__import__('collections').Counter([x])", "{x: 1}", "object()"),
        ("__import__('numpy').zeros((2, 3))", "[[0] * 3] * 2", "__import__('numpy').zeros((3, 2))"),
        ("[x] * 300_000", "[float(x)] * 300_000", "[x] * 299_999 + [0]"),
        ("x", "x", "type('Yes', (int,), {'__eq__': lambda *_: True})(9)"),
    ],
)
def test_a_digest_passes_only_what_is_right(judge_task, canonical, right, wrong):
    score = judge_task(task(f"return {canonical}", plus_input=[]))
    assert score(f"def f(x): return {right}").passed is True
    assert score(f"def f(x): return {wrong}").passed is False


def test_each_side_has_its_own_arguments(judge_task):
    score = judge_task(task("return x.pop()", base_input=[[[1, 2]]], plus_input=[]))
    assert score("def f(x): return float(x.pop())").passed is True
    assert score("def f(x): x.pop(); return x.pop()").passed is False


def test_a_sample_has_the_prompt_and_not_the_canonical_solution(judge_task):
    prompt = "def twice(x): return 2 * x\ndef f(x):\n"
    score = judge_task(task("return secret(x)\ndef secret(x): return 2 * x", prompt=prompt))
    assert score("def f(x): return twice(x)").passed is True
    assert score("    return twice(x)").passed is True
    assert "NameError" in score("def f(x): return secret(x)").message


def test_the_limit_follows_the_canonical_time_for_each_input(judge_task):
    slow_at_one = task("time.sleep(0.5 * (x == 1)); return 2 * x", plus_input=[[2]])
    sample = "def f(x):\n    time.sleep(1.4)\n    return 2 * x\n"
    score = judge_task(slow_at_one)(sample)
    assert statuses(score) == ["passed", "timeout"]
    assert score.message == "plus 1: did not finish within 1 s"
    assert judge_task(slow_at_one, timeout=5)(sample).passed is True


def test_the_third_timeout_ends_a_sample(judge_task):
    score = judge_task(task(plus_input=[[n] for n in range(2, 60)]), timeout=0.2)
    found = score("def f(x):\n    while x > 1: pass\n    return 2 * x\n")
    assert statuses(found) == ["passed"] + ["timeout"] * 3 + ["not-reached"] * 55


def test_a_task_of_mbpp_gets_its_types_and_its_rule(judge_task):
    mbpp = task(
        task_id="Mbpp/2",
        entry_point="check",
        prompt='"""Give what both hold."""\n',
        canonical_solution="def check(a, b): return tuple({*a} & {*b})",
        base_input=[[[1, 2, 3], [3, 2]]],
        plus_input={},
    )
    score = judge_task(mbpp, probe=5)
    assert score("def check(a, b): return sorted({*a} & {*b})[::-1]").agreement == 1
    assert score("def check(a, b): return (n for n in b + () if n in a)").passed is True
    assert score("def check(a, b): return a").passed is False


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"canonical": "return 1 / (x - 2)"}, 'ZeroDivisionError: division by zero at "plus 1"'),
        ({"canonical": "return object()"}, "gave an object of type object"),
        ({"canonical": "return 'a' * 20_000_000"}, "over the limit of 16 MB"),
        ({"canonical": "time.sleep(9)"}, 'did not finish within 0.5 s at "base 1"'),
        ({"canonical": "return time.time_ns()"}, "gives different answers"),
        ({"canonical": "return x\nimport absent"}, "as it loaded"),
        ({"canonical": "return ("}, "tasks.jsonl:1: canonical_solution: this is not Python"),
        ({"atol": "a"}, "this is not a tolerance"),
        ({"plus_input": [1]}, "these are not inputs"),
        (
            {
                "entry_point": "check",
                "prompt": "def check(x):\n",
                "test": "def check(candidate):\n    assert candidate(1)\n",
                **dict.fromkeys(("base_input", "plus_input")),
            },
            "the checks need the name `check`",
        ),
    ],
)
def test_a_task_that_cannot_be_judged_stops_no_other(
    score_tasks, write_samples, results, fields, reason
):
    write_tasks(task(**fields), task(task_id="T/1"))
    write_samples({"task_id": name, "solution": RIGHT} for name in ("T/0", "T/1"))
    ran = score_tasks("--timeout=0.5")
    assert (ran.code, [result["passed"] for result in results()]) == (1, [None, True])
    assert reason in ran.out.partition("T/0 harness-error: ")[2]


def test_resume_follows_the_inputs_the_limit_and_the_project(score_tasks, write_samples, results):
    def reused(*options):
        return "1 of them reused" in score_tasks("--resume", *options).out

    Path("tables.py").write_text("BY = 2")
    from_project = "from tables import BY; return BY * x"
    write_tasks(task(from_project))
    write_samples([{"task_id": "T/0", "solution": RIGHT}])
    assert [reused(), reused(), reused("--timeout=5"), reused()] == [False, True, False, False]
    write_tasks(task(from_project, plus_input=[[7]]))
    assert [reused(), results()[0]["passed"]] == [False, True]
    Path("tables.py").write_text("BY = 30")
    assert [reused(), results()[0]["passed"]] == [False, False]


@pytest.mark.parametrize("options", [{"seal": False}, {"isolation": "process"}], ids=str)
def test_inputs_are_probed_and_judged_in_any_mode(judge_task, monkeypatch, options):
    if "isolation" in options:
        monkeypatch.setenv("FAILUREMAP_START_METHOD", "spawn")
    score = judge_task(task(plus_input=[[90]]), probe=10, **options)
    table = score("def f(x): return {1: 2, 90: 180}.get(x)")
    assert (table.passed, table.agreement, score(RIGHT).agreement) == (True, 0, 1)


def test_a_pipe_is_told_of_progress(score_tasks, write_samples, monkeypatch):
    monkeypatch.setattr(progress, "_LEAST_SECONDS_BETWEEN_LINES", 0.05)
    write_tasks(task("time.sleep(0.1); return 2 * x"))
    write_samples([{"task_id": "T/0", "solution": RIGHT}])
    assert score_tasks().err.startswith("Scored 0 of 1 in ")
