from itertools import combinations
from statistics import fmean

import pytest

from pytest_failuremap._kinds.case.scoring.bulk.tally import Counted, Tally, pass_at_k
from pytest_failuremap._kinds.case.scoring.task import ScoringTask


def summary(ks, **cases):
    tally = Tally()
    for name, statuses in cases.items():
        for status in statuses:
            task = ScoringTask(name, name[0], "", "solve", "", (), False, ())
            tally.add(task, 1, Counted(status, "why", {}, None))
    return tally.summary(ks, 10)


@pytest.mark.parametrize("passed", range(7))
@pytest.mark.parametrize("k", [1, 3, 6])
def test_pass_at_k_is_the_share_of_draws_with_a_pass(passed, k):
    draws = combinations([n < passed for n in range(6)], k)
    assert pass_at_k(6, passed, k) == pytest.approx(fmean(map(any, draws)))


def test_cases_weigh_the_same_however_many_samples_they_have():
    found = summary([1, 2], a1=["passed"], a2=["mismatch"] * 9, b1=["passed", "timeout"])
    assert found["pass_at_k"] == {"1": 0.5, "2": None}
    assert found["unavailable"] == {"2": "a1 has fewer than 2 samples (only 1)"}
    assert found["by_category"]["b"]["pass_at_k"] == {"1": 0.5, "2": 1.0}
    assert (found["cases_attempted"], found["cases"]) == (3, 10)


def test_unjudged_samples_are_not_wrong_answers():
    found = summary([1], a=["passed", "harness-error"], b=["unsealable"])
    assert found["pass_at_k"] == {"1": 1.0}
    assert (found["cases_judged"], found["samples_judged"], found["samples"]) == (1, 1, 3)
    assert found["unjudged"]["b"] == {"status": "unsealable", "message": "why", "samples": 1}
    assert summary([1], b=["unsealable"])["pass_at_k"] == {"1": None}
