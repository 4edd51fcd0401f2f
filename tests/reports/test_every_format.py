"""What must show in every report: the command that reruns a failure, and warnings."""

import json
from dataclasses import replace

import pytest

from pytest_failuremap import Code, Result
from pytest_failuremap._model.gate_result import Finding, GateVerdict
from pytest_failuremap._reports import github, markdown
from pytest_failuremap._reports.formats import write_report
from pytest_failuremap._reports.json_report import read_reports
from pytest_failuremap._reports.report import Report

RERUN = "pytest --failuremap cases/A.yaml::A::fixed::exact-fit"


def with_results(verdict, *results):
    return replace(verdict, results=dict(zip(verdict.info.check_ids, results, strict=True)))


def test_json_and_markdown_give_the_rerun_command(run, add_case, pytester):
    add_case("A", holds=False)
    report = run("--failuremap-report=r.md").report
    [failed] = [c for c in report["contracts"][0]["checks"] if c["outcome"] == "failed"]
    assert dict(failed["details"])["rerun"] == RERUN
    assert RERUN in (pytester.path / "r.md").read_text()


def test_a_long_failure_keeps_its_rerun_command(verdict):
    result = Result("failed", details=[("output", "line\n" * 40), ("rerun", RERUN)])
    assert RERUN in "".join(markdown.render(Report([with_results(verdict("A", "failed"), result)])))


@pytest.mark.parametrize("is_gated", [False, True])
def test_a_warning_is_in_every_report_once(verdict, tmp_path, is_gated):
    stale = Result("skipped", warning="its diff is stale", reads=["a"], imports=["b.py"])
    found = with_results(verdict("A", "passed", "skipped"), Result("passed"), stale)
    finding = Finding("warning", "A", stale.warning, "", "cases/A.yaml", 3)
    report = Report([found], GateVerdict("main", "abc", [finding]) if is_gated else None)
    write_report(report, tmp_path / "r.json")
    [(_, report)] = read_reports([tmp_path / "r.json"])
    assert report.status == "passed"
    assert "".join(markdown.render(report)).count("`A`: its diff is stale") == 1
    [line] = github.annotation_lines(report, tmp_path)
    assert line.startswith("::warning ")
    assert line.endswith("::its diff is stale")


def test_markdown_ranks_what_the_gate_rejects_with_the_failures(verdict):
    gate = GateVerdict("main", "abc", [Finding("fails", "B", "its mark is gone")])
    text = "".join(markdown.render(Report([verdict(id_, "passed") for id_ in "AB"], gate)))
    assert text.index("| failing the gate | `B`") < text.index("| holds | `A`")


def test_code_from_a_report_without_line_numbers_starts_at_one(verdict, tmp_path):
    path = tmp_path / "r.json"
    write_report(Report([verdict("A", "passed", exhibits=[Code("C", "x", "python", 9)])]), path)
    assert read_reports([path])[0][1].verdicts[0].info.exhibits[0].first_line == 9
    data = json.loads(path.read_text())
    del data["contracts"][0]["exhibits"][0]["first_line"]
    path.write_text(json.dumps(data))
    assert read_reports([path])[0][1].verdicts[0].info.exhibits[0].first_line == 1
