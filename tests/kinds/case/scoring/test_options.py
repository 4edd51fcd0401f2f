"""`--probe`, `--first-failure`, `--preamble` and `--as-written`, and `Scorer` as a reward."""

import json
import pickle
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_failuremap import Scorer
from pytest_failuremap._kinds.case.mutation.nearby_arguments import Call
from pytest_failuremap._kinds.case.scoring.judge.probe_calls import unseen_calls

RIGHT = "def solve(x):\n    return 2 * x\n"
TABLE = "def solve(x):\n    return {2: 4, 90: 180}.get(x)\n"
WIDE = "check('two', solve(2), 4)\ncheck('ninety', solve(90), 180)\n"


def test_a_lookup_table_passes_and_is_suspect(write_case, write_samples, score, results):
    write_case(fixed=RIGHT, checks=WIDE)
    write_samples([RIGHT, TABLE])
    ran = score("--probe=20", "--summary=summary.json")
    assert [(each["passed"], each["agreement"]) for each in results()] == [(True, 1), (True, 0)]
    summary = json.loads(Path("summary.json").read_text())
    assert summary["suspect"] == [{"task_id": "D-1", "line": 2, "agreement": 0}]
    assert "1 suspect, of 2 passing samples probed" in ran.out


def test_with_no_known_repair_there_is_no_agreement(judge):
    score = judge({"probe": 20}, checks=WIDE)(TABLE)
    assert (score.passed, score.agreement) == (True, None)


@given(st.lists(st.tuples(st.integers(), st.text(), st.lists(st.integers())), min_size=1))
def test_probing_calls_are_new_and_within_the_range_of_the_visible_ones(visible):
    numbers, texts, lists = zip(*visible, strict=True)
    for (number, text, items), _, _ in unseen_calls([Call(args, {}, "") for args in visible], 10):
        assert (number, text, items) not in visible
        assert min(numbers) <= number <= max(numbers)
        assert min(map(len, texts)) <= len(text) <= max(map(len, texts))
        assert min(map(len, lists)) <= len(items) <= max(map(len, lists))


@pytest.mark.parametrize("seal", [True, False])
def test_first_failure_leaves_the_rest_unreached(judge, seal):
    score = judge({"first_failure": True, "seal": seal})("def solve(x): return 6")
    assert [check.status for check in score.checks] == ["mismatch", "not-reached"]


def test_the_preamble_runs_before_each_sample(judge):
    sample = "def solve(x): return mul(2, x)"
    Path("preamble.py").write_text("from operator import mul")
    assert judge()(sample).passed is False
    assert judge({"preamble": "preamble.py"})(sample).passed is True


def test_as_written_takes_no_code_out_of_a_reply(judge):
    reply = f"Here:\n```python\n{RIGHT}```"
    assert judge()(reply).passed is True
    assert judge({"as_written": True})(reply).status == "syntax-error"


@pytest.mark.parametrize(
    "option", ["--probe=3", "--first-failure", "--as-written", "--preamble=preamble.py"]
)
def test_each_option_counts_for_resume(write_case, write_samples, score, option):
    write_case()
    write_samples([RIGHT])
    Path("preamble.py").write_text("import math")
    score()
    assert ", 0 of them reused" in score("--resume", option).out
    assert ", 1 of them reused" in score("--resume", option).out


@pytest.mark.parametrize(
    "checks",
    [
        "check('big', solve(617), 1234)",
        "check('617 gives 1234', solve(617), 1234)",
        "check('gap', solve(617) - 1234, 0)",
        "check('one', solve(0), 0)\nassert solve(617) == 1234, 'wanted 1234'",
    ],
)
def test_feedback_shows_no_expected_value(judge, checks):
    checks += "\ncheck('three', solve(3), 6)"
    broken = "def solve(x): return 0 if x == 3 else 2 * x"
    score = judge(checks=checks, broken=broken)("def solve(x): return 0")
    assert score.passed is False
    assert score.feedback
    assert "1234" not in score.feedback


def test_feedback_shows_no_label_whose_expected_value_was_never_seen(judge):
    raising = "def solve(x): raise ValueError"
    score = judge(checks="check('617 gives 1234', solve(617), 1234)", broken=raising)(raising)
    assert score.feedback.startswith("check 1: solve(617) raised ValueError")


def test_feedback_shows_the_call_and_the_samples_own_error(judge):
    feedback = judge()("def solve(x):\n    return x / 0").feedback
    assert feedback.startswith("two: solve(2) raised ZeroDivisionError")
    assert "(line 2)" in feedback


def test_a_pickled_scorer_scores_many_in_order(write_case, sandbox):
    write_case()
    write_case(id="D-2")
    pairs = [(f"D-{1 + n % 2}", f"def solve(x): return {n % 3} * x") for n in range(30)]
    with Scorer("cases", first_failure=True) as scorer:
        pickled = pickle.dumps(scorer)
    with pickle.loads(pickled) as copy:
        scores = list(copy.score_many(iter(pairs)))
    assert [score.passed for score in scores] == [n % 3 == 2 for n in range(30)]
    assert scores[0].checks[1].status == "not-reached"


OWN_TESTS = "import unittest\nclass T(unittest.TestCase):\n    def test(self): self.fail()\n"


@pytest.mark.parametrize("seal", [True, False])
def test_a_driver_that_exits_after_the_function_is_left_out(judge, seal):
    score = judge({"seal": seal})
    for sample in (
        f"{RIGHT}{OWN_TESTS}unittest.main()\n",
        f"Here:\n```python\n{RIGHT}{OWN_TESTS}unittest.main(\n  verbosity=2)\n```",
        "    return 2 * x\n\nfrom unittest import main\nmain()\nmain()",
        f"{RIGHT}def go():\n    raise SystemExit(1)\ngo()\n",
        "def solve(x): return BY * x\nimport sys; sys.exit()\nBY = 2\n",
    ):
        assert score(sample).passed is True, sample
    assert score("def solve(x): return x\nimport unittest\nunittest.main()").status == "mismatch"
    assert score(f"{RIGHT}exit()\ndef solve(x): return x\n").status == "mismatch"
    assert score(f"raise SystemExit\n{RIGHT}").status == "exited"


def test_as_written_keeps_a_driver_that_exits(judge):
    assert judge({"as_written": True})(f"{RIGHT}raise SystemExit").status == "exited"
