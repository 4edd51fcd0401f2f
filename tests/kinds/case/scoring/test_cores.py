import os
from ast import literal_eval
from itertools import pairwise

import pytest

WHERE = "import os\ndef solve(x): raise ValueError(len(os.sched_getaffinity(0)))"


@pytest.fixture
def cores(sandbox):
    if (count := len(os.sched_getaffinity(0))) < 2:
        pytest.skip("needs two cores")
    return count


@pytest.fixture
def cores_given(write_case, write_samples, score, results):
    def cores_given(samples, jobs):
        write_case()
        write_samples([WHERE] * samples)
        assert score(f"--jobs={jobs}").code == 0
        return {int(result["message"].rpartition(" ")[2]) for result in results()}

    return cores_given


def test_a_batch_keeps_to_one_core(cores, cores_given):
    before = os.sched_getaffinity(0)
    assert cores_given(samples=4, jobs=1) == {1}
    assert os.sched_getaffinity(0) == before


def test_a_sample_after_a_batch_may_use_any_core(cores, cores_given):
    assert cores_given(samples=5, jobs=1) == {1, cores}


def test_with_no_core_to_spare_the_scheduler_chooses(cores, cores_given):
    assert cores_given(samples=4 * cores, jobs=cores) == {cores}


def test_no_more_samples_run_at_once_than_there_are_jobs(write_case, write_samples, score, results):
    timed = (
        "import time\ndef solve(x): raise ValueError(time.time(), time.sleep(0.01), time.time())"
    )
    write_case()
    write_samples([timed] * 12)
    assert score("--jobs=1").code == 0
    spans = sorted(literal_eval(result["message"].partition("Error: ")[2]) for result in results())
    assert all(earlier[-1] < later[0] for earlier, later in pairwise(spans))
