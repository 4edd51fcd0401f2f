"""Each release's evidence, reports, records and scoring results still open whole."""

import json
import shutil

import pytest


def assert_keeps(old, new, where="the file"):
    """All that `old` says, `new` says too. It may have more keys."""
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), where
        for key, value in old.items():
            assert_keeps(value, new[key], f"{where}.{key}")
    elif isinstance(old, list):
        assert len(old) == len(new), where
        for index, value in enumerate(old):
            assert_keeps(value, new[index], f"{where}[{index}]")
    else:
        assert old == new, where


def read_json(path):
    return json.loads(path.read_bytes())


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_evidence_still_matches_a_fresh_run(project):
    ran = project.failuremap("evidence", "retry-backoff", "--check")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "transitions.csv" in ran.stdout


def test_evidence_of_a_swept_sequence_still_matches_a_fresh_run(project, data):
    shutil.copytree(data / "written-0.2.0/sequence", project.root / "sequence")
    ran = project.failuremap("evidence", "sequence/contract.yaml", "--check")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "transitions.csv" in ran.stdout


@pytest.mark.parametrize("names", [["report.json"], ["shard-1.json", "shard-2.json"]], ids=" ".join)
def test_reports_still_open_merge_and_render(project, written, names):
    outputs = [f"--output=merged.{suffix}" for suffix in ("json", "md", "html")]
    ran = project.failuremap("report", *(written / name for name in names), *outputs)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    old, new = read_json(written / "report.json"), read_json(project.root / "merged.json")
    for key in ("status", "summary", "scope", "gate", "contracts"):
        assert_keeps(old[key], new[key], key)
    for page in ("merged.md", "merged.html"):
        assert "The change to counter is meant" in (project.root / page).read_text("utf-8")


def test_recorded_cases_still_pass(project, written):
    shutil.copytree(written / "records", project.root / "records")
    ran = project.pytest("records", "--failuremap-expect-pass=all")
    assert ran.returncode == 0, ran.stdout
    assert "22 passed, 10 xfailed" in ran.stdout


def test_scoring_results_still_resume(project, written):
    results = project.root / "results.jsonl"
    shutil.copy(written / "results.jsonl", results)
    inputs = ["cases/PG-001.yaml", written.parent / "samples.jsonl"]
    options = ["--isolation=process", "--k=1,2", "--summary=summary.json", "--resume"]
    ran = project.failuremap("score", *inputs, f"--output={results}", *options)
    assert ran.returncode == 0, ran.stdout + ran.stderr

    # A result is reused only by the version that wrote it.
    assert "0 of them reused" in ran.stdout
    for old, new in zip(read_lines(written / "results.jsonl"), read_lines(results), strict=True):
        del old["fingerprint"]
        assert_keeps(old, new)
    assert_keeps(read_json(written / "summary.json"), read_json(project.root / "summary.json"))
