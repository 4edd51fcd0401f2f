import re
from pathlib import Path
from urllib.parse import unquote

import pytest

from pytest_failuremap import InputError
from pytest_failuremap._model.gate_result import Finding, GateVerdict
from pytest_failuremap._reports.github import add_step_summary, annotation_lines
from pytest_failuremap._reports.report import Report


@pytest.fixture
def summary(monkeypatch, pytester):
    """On GitHub Actions, with the project in a subfolder. Gives the step summary's path."""
    path = pytester.path / "summary.txt"
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(pytester.path.parent))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(path))
    return path


def parse(line):
    level, properties, message = re.fullmatch(r"::(\w+) ([^:]*)::(.*)", line).groups()
    pairs = (pair.split("=", 1) for pair in properties.split(","))
    return {"level": level, "message": unquote(message), **{k: unquote(v) for k, v in pairs}}


def annotations(report):
    return [parse(line) for line in annotation_lines(report, Path.cwd())]


@pytest.mark.parametrize("options", [[], ["-n2"], ["-qq", "--no-summary"]], ids=" ".join)
def test_a_failure_is_annotated_once_on_its_file(pytester, add_case, summary, options):
    add_case("A")
    add_case("B", holds=False)
    summary.write_text("earlier")
    result = pytester.runpytest("--failuremap", "cases", *options)
    (note,) = [parse(line) for line in result.outlines if line.startswith("::")]
    assert (note["level"], note["line"]) == ("error", "1")
    assert note["file"] == f"{pytester.path.name}/cases/B.yaml"
    assert note["message"].startswith('B fixed "exact fit": expected 1, got 2\n')
    text = summary.read_text("utf-8")
    assert text.startswith("earlier\n## ❌ Failure map: failed")
    assert text.count("Failure map") == 1


def test_a_pass_has_a_summary_and_no_annotation(pytester, add_case, summary):
    add_case("A")
    result = pytester.runpytest("--failuremap", "cases")
    result.stdout.no_fnmatch_line("::*")
    assert summary.read_text("utf-8").startswith("## ✅ Failure map: passed")


def test_nothing_is_published_elsewhere(add_case, run, summary, monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS")
    add_case("A", holds=False)
    run().stdout.no_fnmatch_line("::*")
    assert not summary.exists()


def test_a_summary_that_cannot_be_written_is_only_a_warning(add_case, run, summary):
    add_case("A")
    summary.mkdir()
    result = run()
    assert result.ret == 0
    result.stdout.fnmatch_lines(["*warning: GITHUB_STEP_SUMMARY: cannot be written*"])


def test_the_summary_is_never_pushed_past_the_limit(verdict, summary):
    report = Report([verdict(f"C{n}", "failed", title="t" * 400) for n in range(200)])
    summary.write_text("x" * (2**20 - 20_000))
    add_step_summary(report)
    assert 2**20 - 20_000 < summary.stat().st_size <= 2**20
    with pytest.raises(InputError, match="limit of 1 MiB"):
        add_step_summary(report)


def test_hostile_text_stays_inside_its_annotation(report_of, hostile, summary):
    lines = annotation_lines(report_of(hostile), Path.cwd())
    assert [parse(line)["level"] for line in lines] == ["error", "error", "warning"]
    assert all(line.isprintable() and "##[" not in line for line in lines)
    note = parse(lines[0])
    assert note.keys() == {"level", "file", "line", "title", "message"}
    assert "%0A, {{ 7 * 7 }}" in note["message"]
    assert not re.search(r"^\s*::", note["message"], re.MULTILINE)


def test_what_is_past_the_tenth_is_counted(verdict, summary):
    notes = annotations(Report([verdict(f"C{n:02}", *["failed"] * 200) for n in range(25)]))
    assert [note["title"] for note in notes] == [*(f"C{n:02}" for n in range(9)), "16 more"]
    assert notes[-1]["message"].endswith("C24")
    assert all(len(note["message"]) <= 4096 for note in notes)


def test_a_contract_gets_one_error_and_a_waiver_a_warning(verdict, summary):
    findings = [
        Finding("fails", "A", "lost a check", "Undo it.", "cases/A.yaml", 3),
        Finding("waived", "B", "is gone", "Obsolete.", "../../outside.yaml"),
        Finding("good", "C", "is new"),
    ]
    error, warning = annotations(Report([verdict("A", "failed")], GateVerdict("m", "", findings)))
    assert error["message"] == 'lost a check\nUndo it.\nA group "check 0": it failed'
    assert warning == {"level": "warning", "title": "Waived: B", "message": "is gone\nObsolete."}


def test_a_failure_of_the_run_itself_is_annotated(verdict, summary):
    (note,) = annotations(Report([verdict("A", "passed")], faults=["the run was interrupted"]))
    assert note["message"] == "Failed. The run was interrupted."
