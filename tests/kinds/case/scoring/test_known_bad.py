"""A benchmark task's bug is cut short, but is never taken for wrong where it is only slow."""

import json

import pytest

from pytest_failuremap import Scorer

HEAD = "import time\ndef double(x):\n"
RIGHT = "    return 2 * x\n"
WRONG_AT_THREE = "    return x * x\n"
SLOWLY = "    time.sleep(0.3)\n"
ENDLESS_AT_THREE = "    while x == 3:\n        pass\n" + RIGHT
TEST = """\
def check(double):
    assert double(2) == 4
    assert double(3) == 6

check(double)
"""


@pytest.fixture
def score_task(pytester, sandbox):
    def score_task(bug, repair, sample):
        task = {
            "task_id": "Python/0",
            "entry_point": "double",
            "prompt": HEAD,
            "declaration": HEAD,
            "buggy_solution": bug,
            "canonical_solution": repair,
            "test": TEST,
        }
        path = pytester.makefile(".jsonl", tasks=json.dumps(task))
        with Scorer(path) as scorer:
            return scorer.score("Python/0", HEAD + sample)

    return score_task


@pytest.mark.parametrize(
    ("bug", "repair", "sample"),
    [
        pytest.param(ENDLESS_AT_THREE, RIGHT, RIGHT, id="endless"),
        pytest.param(SLOWLY + WRONG_AT_THREE, SLOWLY + RIGHT, RIGHT, id="as slow as the repair"),
        pytest.param(SLOWLY + WRONG_AT_THREE, RIGHT, SLOWLY + RIGHT, id="as slow as the sample"),
    ],
)
def test_a_sample_gets_credit_only_where_the_bug_is_wrong(score_task, bug, repair, sample):
    score = score_task(bug, repair, sample)
    assert (score.status, score.fail_to_pass) == ("passed", ("assertion 2",))


def test_a_bug_that_is_right_and_as_slow_as_the_repair_catches_nothing(score_task):
    assert score_task(SLOWLY + RIGHT, SLOWLY + RIGHT, RIGHT).status == "harness-error"
