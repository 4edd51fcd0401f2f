from ast import literal_eval
from itertools import pairwise


def test_no_more_samples_run_at_once_than_there_are_jobs(write_case, write_samples, score, results):
    timed = (
        "import time\ndef solve(x): raise ValueError(time.time(), time.sleep(0.01), time.time())"
    )
    write_case()
    write_samples([timed] * 12)
    assert score("--jobs=1").code == 0
    spans = sorted(literal_eval(result["message"].partition("Error: ")[2]) for result in results())
    assert all(earlier[-1] < later[0] for earlier, later in pairwise(spans))
