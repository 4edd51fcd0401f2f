import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from pytest_failuremap._kinds.case.scoring.bulk.results_file import Results
from pytest_failuremap._model.errors import InputError

SAMPLES = [f"def solve(x): return {n % 3} * x  # {n}" for n in range(6)]


@pytest.fixture
def first_run(write_case, write_samples, score):
    write_case()
    write_samples(SAMPLES)
    assert score().code == 0
    return Path("results.jsonl").read_bytes()


def test_results_are_replaced_only_on_request(first_run, write_samples, score, results):
    write_samples(SAMPLES[:1])
    ran = score()
    assert (ran.code, Path("results.jsonl").read_bytes()) == (2, first_run)
    assert "--resume" in ran.err
    assert score("--overwrite").code == 0
    assert len(results()) == 1


def test_a_cut_off_line_is_judged_again(first_run, score):
    lines = first_run.splitlines(keepends=True)
    for cut in (1, 40, len(lines[2]) - 1):
        Path("results.jsonl").write_bytes(b"".join(lines[:2]) + lines[2][:cut])
        assert "2 of them reused" in score("--resume").out
        assert Path("results.jsonl").read_bytes() == first_run


def test_samples_may_be_changed_moved_added_and_dropped(first_run, write_samples, score, results):
    samples = [SAMPLES[0], "def solve(x): return x + x", SAMPLES[5], SAMPLES[3], SAMPLES[3]]
    write_samples(samples)
    assert "3 of them reused.\nDropped 3 earlier results" in score("--resume").out
    assert [(r["solution"], r["passed"]) for r in results()] == [
        *zip(samples, [False, True, True, False, False], strict=True)
    ]
    write_samples(samples[:2])
    assert "2 of them reused" in score("--resume").out
    assert len(results()) == 2
    assert not [name for name in os.listdir() if name.startswith(".results")]


@pytest.mark.parametrize("option", ["--timeout=4", "--variants", "--no-seal"])
def test_other_limits_reuse_nothing(first_run, score, option):
    assert " 0 of them reused" in score("--resume", option).out


def test_another_case_or_version_reuses_nothing(first_run, write_case, score, monkeypatch):
    write_case(checks="check('two', solve(2), 0)")
    assert " 0 of them reused" in score("--resume").out
    monkeypatch.setattr(
        "pytest_failuremap._kinds.case.scoring.bulk.resume_key.versions", lambda: "later"
    )
    assert " 0 of them reused" in score("--resume").out


@pytest.mark.parametrize("content", ["notes\n", '{"a": 1}', '{"a": 1}\n'])
def test_a_file_that_is_not_results_is_left_alone(tmp_path, content):
    path = tmp_path / "notes"
    path.write_text(content)
    with pytest.raises(InputError, match="notes:1: this is not a result"):
        Results(path, "notes", resume=True, overwrite=False)
    assert path.read_text() == content


def test_two_runs_cannot_share_a_file(tmp_path, sandbox):
    def start():
        return Results(tmp_path / "results", "results", resume=True, overwrite=False)

    with start(), pytest.raises(InputError, match="another run"):
        start()


@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_killed_and_resumed(write_case, write_samples, score, results, tmp_path, how):
    write_case()
    samples = [f"import time; time.sleep(0.01)\n{SAMPLES[n % 6]} {n}" for n in range(90)]
    write_samples(samples)
    output = Path("results.jsonl")
    command = ["score", "cases", "samples.jsonl", f"--output={output}", "--jobs=1"]
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [sys.executable, "-m", "pytest_failuremap", *command],
        env=environment,
        stderr=subprocess.PIPE,
        # A shell's background job inherits SIGINT as ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while run.poll() is None and not (output.exists() and output.stat().st_size):
            time.sleep(0.01)
        run.send_signal(getattr(signal, how))
        assert (b"add --resume" in run.stderr.read()) == (how == "SIGINT")
    assert 0 < output.read_bytes().count(b"\n") < 90
    assert score("--resume").code == 0
    assert [(r["solution"], r["passed"]) for r in results()] == [
        (sample, n % 3 == 2) for n, sample in enumerate(samples)
    ]
    for _ in range(100):  # the killed run's servers clear up by themselves
        time.sleep(0.1 * bool(os.listdir(tmp_path)))
    assert os.listdir(tmp_path) == []


def test_a_summary_never_replaces_results(write_case, write_samples, score, pytester):
    write_case()
    write_samples(["def solve(x): return 2 * x"])
    score()
    earlier = (pytester.path / "results.jsonl").rename("earlier.jsonl")
    before = earlier.read_bytes()
    assert score("--summary=earlier.jsonl").code == 2
    assert earlier.read_bytes() == before
