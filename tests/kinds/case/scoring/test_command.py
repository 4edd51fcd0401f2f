import gzip
import json
import os
from pathlib import Path

import psutil
import pytest

from pytest_failuremap._kinds.case.scoring.judge.case_judge import CaseJudge
from pytest_failuremap._model.errors import HarnessError

RIGHT = "def solve(x):\n    return 2 * x\n"
WRONG = "def solve(x):\n    return x + 2\n"


def test_results_and_summary(write_case, write_samples, score, results):
    write_case()
    write_case(id="D-2", category="\x1b[2Jother")
    write_case(id="D-3")
    other = {"task_id": "D-2", "completion": "    return 2 * x", "model": "m"}
    write_samples([RIGHT, other, WRONG, WRONG, WRONG])
    ran = score("--k=1,2", "--summary=summary.json")
    assert ran.code == 0
    assert "2 of 3 cases attempted, with 5 samples: 3 mismatch, 2 passed" in ran.out
    assert "pass@1  0.6250\npass@2 is unavailable: D-2 has fewer than 2 samples" in ran.out
    assert "\x1b" not in ran.out
    assert [result["passed"] for result in results()] == [True, True, False, False, False]
    assert results()[1].items() >= {**other, "code_run": RIGHT.rstrip()}.items()
    assert results()[2]["checks"][1] == {
        "label": "three",
        "passed": False,
        "status": "mismatch",
        "message": "expected 6, got 5",
        "call": "solve(3)",
        "line": None,
    }
    summary = json.loads(Path("summary.json").read_text())
    assert summary["pass_at_k"] == {"1": 0.625, "2": None}
    assert summary["by_category"]["sums"]["pass_at_k"] == {"1": 0.25, "2": 0.5}


def test_every_fault_in_the_samples_is_named_before_any_runs(write_case, write_samples, score):
    write_case()
    write_samples([RIGHT, {"task_id": "D-11", "solution": ""}, {"task_id": "D-1"}, [1]])
    with open("samples.jsonl", "a") as stream:
        stream.write('{"task_id": "D-1", "solu')
    ran = score()
    assert ran.code == 2
    assert [line.split(". ")[0] for line in ran.err.splitlines()] == [
        "error: samples.jsonl:2: there is no case `D-11`",
        "error: samples.jsonl:3: this sample has no `solution` or `completion` as text",
        "error: samples.jsonl:4: a sample must be an object",
        "error: samples.jsonl:5: the JSON is cut off",
    ]
    assert not Path("results.jsonl").exists()


@pytest.mark.parametrize(
    "save", [lambda t: t.encode("utf-16"), lambda t: gzip.compress(t.encode())]
)
def test_samples_saved_another_way(write_case, write_samples, score, results, save):
    write_case()
    write_samples([RIGHT, WRONG])
    path = Path("samples.jsonl")
    path.write_bytes(save(path.read_text().replace("\n", "\r\n\r\n")))
    score()
    assert [result["passed"] for result in results()] == [True, False]


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--k=0", "--k: `0` is not a count"),
        ("--k=1,", "--k: `` is not a count"),
        ("--jobs=x", "--jobs: `x` is not a count"),
        ("--isolation=none", "never run without isolation"),
        ("--output=samples.jsonl", "another of this run's files"),
        ("--summary=results.jsonl", "another of this run's files"),
        ("--summary=cases/D-1.json", "another of this run's files"),
        ("--output=cases", "is a folder"),
    ],
)
def test_bad_options(write_case, write_samples, score, option, words):
    write_case()
    write_samples([RIGHT])
    ran = score(option, "--overwrite")
    assert ran.code == 2
    assert words in ran.err


def test_it_refuses_to_go_without_the_sandbox_unasked(
    write_case, write_samples, score, monkeypatch
):
    monkeypatch.setattr("pytest_failuremap._isolation.levels.kernel_support", lambda: (0, True))
    write_case()
    write_samples([RIGHT])
    assert "the sandbox cannot be had" in score().err
    assert "isolation process" in score("--isolation=process").out


def test_an_unsealable_case_is_reported_and_not_counted(write_case, write_samples, score):
    write_case()
    write_case(id="D-2", checks="check('a', solve(len), 1)")
    write_samples([RIGHT, {"task_id": "D-2", "solution": "def solve(f): return f('a')"}])
    ran = score()
    assert ran.code == 1
    assert "pass@1  1.0000" in ran.out
    assert "1 sample could not be judged" in ran.out
    assert "D-2 unsealable" in ran.out
    assert "2 passed" in score("--no-seal", "--resume").out


def test_a_harness_error_is_no_verdict_and_is_judged_on_resuming(
    write_case, write_samples, score, results, monkeypatch
):
    def fail(*args):
        raise HarnessError("out of descriptors")

    write_case()
    write_samples([RIGHT, WRONG])
    with monkeypatch.context() as patch:
        patch.setattr(CaseJudge, "judge", fail)
        assert score().code == 1
    assert [(r["passed"], r["status"]) for r in results()] == [(None, "harness-error")] * 2
    assert score("--resume").code == 0
    assert [result["passed"] for result in results()] == [True, False]


def test_nothing_is_left_behind(write_case, write_samples, score, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    write_case()
    litter = "import os\nos.makedirs('a/b')\ndef solve(x): os.abort()\n"
    write_samples([RIGHT, litter] * 4)
    me = psutil.Process()
    before = me.num_fds(), me.children(recursive=True)
    assert score("--jobs=2").code == 0
    assert (me.num_fds(), me.children(recursive=True)) == before
    assert os.listdir(tmp_path) == []
