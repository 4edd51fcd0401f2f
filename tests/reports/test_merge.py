"""`failuremap report`."""

import json
import subprocess
from dataclasses import replace

import pytest

from pytest_failuremap._model.gate_result import GateVerdict
from pytest_failuremap._project.settings import Settings
from pytest_failuremap._project.shard import Shard
from pytest_failuremap._reports.formats import write_report
from pytest_failuremap._reports.input_digest import corpus_digest
from pytest_failuremap._reports.report import Report, Scope


@pytest.fixture
def shards(pytester, verdict):
    """Writes 1.json to 3.json, with any changes made to the last."""

    def shards(**changes):
        for n in (1, 2, 3):
            report = Report([verdict(f"C{n}", "passed")], shard=Shard(n, 3), seconds=n)
            write_report(replace(report, **changes if n == 3 else {}), pytester.path / f"{n}.json")
        return ["1.json", "2.json", "3.json"]

    return shards


def test_shards_that_pass_make_a_run_that_passed(pytester, cli, shards):
    ran = cli("report", *shards(), "--output=all.json", "--output=all.html")
    assert ran.code == 0
    assert ran.out.endswith("Passed. No check failed in 3 contracts.\n")
    assert json.loads((pytester.path / "all.json").read_text())["timings"]["seconds"] == 6
    assert ">Passed</h1>" in (pytester.path / "all.html").read_text("utf-8")


@pytest.mark.parametrize("field", ["faults", "omissions", "other_failures"])
def test_what_went_wrong_in_one_shard_is_kept(cli, shards, field):
    ran = cli("report", *shards(**{field: ["something"]}))
    assert ran.code == 1
    assert "Passed" not in ran.out


@pytest.mark.parametrize(
    ("names", "changes", "words"),
    [
        ("1 3", {}, "shard 2/3 is missing"),
        ("2", {}, "shards 1/3, 3/3 are missing"),
        ("1 2 2 3", {}, "shard 2/3 is given twice"),
        ("3 3", {"shard": Shard()}, "a whole run is given twice"),
        ("1 2 3", {"shard": Shard(4, 3)}, "3.json: there is no shard 4/3"),
        ("1 2 3", {"shard": Shard(3, 4)}, "in its number of shards: `4`, against `3`"),
        ("1 2 3", {"scope": Scope(commit="abc")}, "in its commit: `abc`, against none"),
        (
            "1 2 3",
            {"scope": Scope(paths=("cases/a",))},
            "3.json: does not match 1.json in its path",
        ),
        ("1 2 3", {"scope": Scope(variants=True)}, "in its variants"),
        ("1 2 3", {"gate": GateVerdict("main", "abc", [])}, "in its gate"),
        ("1 2 4", {}, "4.json: cannot be read"),
    ],
)
def test_only_one_whole_run_is_merged(pytester, cli, shards, names, changes, words):
    shards(**changes)
    ran = cli("report", *(f"{name}.json" for name in names.split()), "--output=all.md")
    assert ran.code == 2
    assert words in ran.err
    assert not (pytester.path / "all.md").exists()


def test_a_contract_in_two_shards_is_an_error(cli, shards, verdict):
    ran = cli("report", *shards(verdicts=[verdict("C1", "passed")]))
    assert (ran.code, "3.json: C1 is also in 1.json" in ran.err) == (2, True)


def test_shards_of_different_contracts_are_not_merged(pytester, add_case, run, cli):
    path = add_case("A")
    run("--failuremap-shard=1/2", to="cases/1.json")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    path.with_name("coverage.json").write_text('{"lines": 3}')
    run("--failuremap-shard=2/2", to="cases/2.json")
    assert cli("report", "cases/1.json", "cases/2.json").code == 0
    add_case("B")
    run("--failuremap-shard=2/2", to="cases/2.json")
    ran = cli("report", "cases/1.json", "cases/2.json")
    assert (ran.code, "in its contract files" in ran.err) == (2, True)


def test_a_named_file_of_any_suffix_is_part_of_the_corpus(cases):
    page = cases.write("FA-1.html", "<p>one case</p>")
    before = corpus_digest([page], Settings(cases.root))
    page.write_text("<p>another case</p>")
    assert corpus_digest([page], Settings(cases.root)) != before


def test_a_bad_suffix_is_refused_before_anything_is_written(pytester, cli, shards):
    ran = cli("report", *shards(), "--output=all.md", "--output=all.pdf")
    assert (ran.code, "`all.pdf` does not name a report format" in ran.err) == (2, True)
    assert not (pytester.path / "all.md").exists()


def test_on_github_the_merged_verdict_is_the_step_summary(pytester, cli, shards, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary")
    cli("report", *shards(), "--output=all.md")
    assert (pytester.path / "summary").read_bytes() == (pytester.path / "all.md").read_bytes()


@pytest.mark.parametrize("is_weakened", [False, True])
def test_the_merged_report_equals_the_unsharded_one(pytester, add_case, run, cli, is_weakened):
    paths = [add_case(id_) for id_ in "ABC"]
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in (["init", "-b", "main"], ["add", "cases"], [*identity, "commit", "-m", "Base"]):
        subprocess.run(["git", *words], check=True, capture_output=True)
    add_case("D")
    if is_weakened:
        paths[0].unlink()
        paths[1].write_text(paths[1].read_text().replace("solve(11, 10)", "solve(12, 10)"))
        add_case("C", holds=False)
        paths[2].with_name("bad.yaml").write_text("a: [")
    gate = "--failuremap-gate=main"
    whole = run(gate, "--failuremap-report=whole.md").report
    parts = [run(gate, f"--failuremap-shard={n}/5", to=f"{n}.json").report for n in range(1, 6)]
    names = [f"{n}.json" for n in range(5, 0, -1)]
    ran = cli("report", *names, "--output=all.json", "--output=all.md")

    assert any(not part["contracts"] for part in parts)
    found = {(finding["effect"], finding["id"]) for finding in whole["gate"]["findings"]}
    assert found >= {("good", "D"), *(("fails", id_) for id_ in "ABC" if is_weakened)}
    assert ran.code == is_weakened
    merged = json.loads((pytester.path / "all.json").read_text())
    assert {**merged, "timings": 0} == {**whole, "timings": 0}
    assert (pytester.path / "all.md").read_bytes() == (pytester.path / "whole.md").read_bytes()
