"""--failuremap-report, as a user meets it."""

import json

import jsonschema
import pytest

from pytest_failuremap._reports.json_report import SCHEMA_PATH


def in_second_case(action):
    return (
        f"import os, pytest\ndef pytest_runtest_call(item):\n if '::B::' in item.nodeid: {action}"
    )


def test_each_format_is_written(pytester, add_case, run):
    add_case("B")
    add_case("A")
    result = run("--failuremap-report=out/r.md", "--failuremap-report=r.HTML")
    assert result.ret == 0
    result.stdout.fnmatch_lines(["failuremap: wrote out/report.json", "*out/r.md", "*r.HTML"])
    jsonschema.validate(result.report, json.loads(SCHEMA_PATH.read_text()))
    assert result.report["status"] == "passed"
    assert [contract["id"] for contract in result.report["contracts"]] == ["A", "B"]
    assert "2 contracts: 2 expected-pass" in (pytester.path / "out/r.md").read_text("utf-8")
    assert "The division rounds down." in (pytester.path / "r.HTML").read_text("utf-8")


@pytest.mark.parametrize("option", ["-n2", "--failuremap-items=contract", "--ff"])
def test_the_report_does_not_depend_on_how_the_run_went(add_case, run, option):
    add_case("A")
    add_case("B", holds=False)
    first, second = run().report, run(option).report
    assert first["reasons"] == ["1 check failed in 1 contract"]
    if "items" in option:  # each reruns the failure by its own node id
        for report in (first, second):
            assert report["contracts"][1]["checks"][-1]["details"].pop()[0] == "rerun"
    assert json.dumps({**first, "timings": 0}) == json.dumps({**second, "timings": 0})


def test_a_bad_suffix_stops_the_run_before_it_starts(add_case, run):
    add_case("A")
    result = run(to="report.xml")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(
        ["*`report.xml` does not name a report format*.json, .md or .html*"]
    )
    result.stdout.no_fnmatch_line("*collected*")


def test_a_report_that_cannot_be_written_fails_the_run(pytester, add_case, run):
    add_case("A")
    (pytester.path / "taken.html").mkdir()
    result = run("--failuremap-report=taken.html", "--no-summary")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stdout.fnmatch_lines(["ERROR: failuremap: taken.html: cannot be written*"])
    assert result.report["reasons"] == ["pytest exited with code 4"]


def test_a_contract_is_never_overwritten(pytester, add_case, run):
    source = "def solve(): return 1\ncheck('one', solve(), 2)\n"
    record = {"id": "R", "implementations": {"broken": {"source": source}}}
    add_case("A").with_name("R.json").write_text(json.dumps(record))
    result = run(to="cases/R.json")
    assert result.ret != 0
    result.stdout.fnmatch_lines(["*cases/R.json: holds a contract. Write the report elsewhere."])
    assert result.report == record


def test_a_report_among_the_cases_is_passed_over(add_case, run):
    add_case("A")
    run(to="cases/report.json")
    for result in (run(), run(to="cases/report.json")):
        assert (result.ret, result.report["run"]["passed_over"]) == (0, 1)


@pytest.mark.parametrize("option", ["--collect-only", "--setup-plan", "--fixtures"])
def test_a_listing_leaves_the_last_report(add_case, run, option):
    add_case("A")
    assert run().report == run(option).report


@pytest.mark.parametrize(
    ("conftest", "options", "status", "reason"),
    [
        ("", ["-k", "fixed"], "partial", "2 contracts did not run in full"),
        ("", ["-k", "no-such-thing"], "failed", "nothing was judged"),
        (in_second_case("raise KeyboardInterrupt"), [], "failed", "the run was interrupted"),
        (in_second_case("pytest.exit('', 0)"), [], "failed", "the run was interrupted"),
        (in_second_case("pytest.skip()"), [], "partial", "1 contract did not run in full"),
        (in_second_case("os._exit(0)"), ["-n1", "--max-worker-restart=0"], "failed", "1 other"),
        ("def pytest_runtest_teardown(): 1 / 0", ["-x"], "failed", "1 other test failed"),
        ("def pytest_collection_finish(): 1 / 0", [], "failed", "nothing was judged"),
        (
            "def pytest_runtest_protocol(item): return '::B::' in item.nodeid or None",
            [],
            "failed",
            "some items gave no result",
        ),
        (
            "import pytest\n@pytest.hookimpl(wrapper=True)\n"
            "def pytest_sessionfinish(session):\n yield\n session.exitstatus = 1",
            [],
            "failed",
            "pytest exited with code 1",
        ),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_run_that_went_wrong_never_reads_as_passed(
    pytester, add_case, run, cli, conftest, options, status, reason
):
    add_case("A")
    add_case("B")
    pytester.makeconftest(conftest)
    report = run(*options).report
    assert report["status"] == status
    assert reason in "; ".join(report["reasons"])
    assert cli("report", "out/report.json").code == 1


@pytest.mark.parametrize(
    ("source", "node"), [("def test(): assert 0", "test_it.py::test"), ("1 / 0", "test_it.py")]
)
def test_a_failure_outside_the_contracts_is_named(pytester, add_case, run, source, node):
    add_case("A")
    pytester.makepyfile(test_it=source)
    report = run("test_it.py").report
    assert (report["status"], report["run"]["other_failures"]) == ("failed", [node])


def test_a_run_of_the_last_failures_is_partial(add_case, run):
    add_case("A")
    add_case("B", holds=False)
    run("--failuremap-items=contract")
    add_case("B")
    result = run("--failuremap-items=contract", "--lf")
    assert (result.ret, result.report["status"]) == (0, "partial")


def test_a_killed_run_does_not_leave_the_last_pass_behind(pytester, add_case, run):
    add_case("B")
    assert run().report["status"] == "passed"
    pytester.makeconftest(in_second_case("os._exit(0)"))
    pytester.runpytest_subprocess("--failuremap", "cases", "--failuremap-report=out/report.json")
    report = json.loads((pytester.path / "out/report.json").read_text())
    assert (report["status"], report["reasons"][0]) == ("failed", "the run did not finish")


@pytest.mark.parametrize(
    ("option", "conftest"),
    [
        ("--failuremap-gate=no-such-ref", ""),
        ("--failuremap-timeout=soon", ""),
        ("--no-such-option", ""),
        ("-q", "import no_such_module"),
    ],
)
def test_a_run_that_cannot_start_leaves_no_pass_behind(pytester, add_case, run, option, conftest):
    add_case("B")
    assert run().report["status"] == "passed"
    pytester.makeconftest(conftest)
    ran = pytester.runpytest("--failuremap", "cases", "--failuremap-report=out/report.json", option)
    assert ran.ret == pytest.ExitCode.USAGE_ERROR
    report = json.loads((pytester.path / "out/report.json").read_text())
    assert (report["status"], report["reasons"][0]) == ("failed", "the run did not start")


@pytest.mark.parametrize("option", ["--help", "--markers", "--collect-only", "--setup-plan"])
def test_a_run_that_only_lists_keeps_the_last_report(pytester, add_case, run, option):
    add_case("B")
    run()
    pytester.runpytest("--failuremap", "cases", "--failuremap-report=out/report.json", option)
    assert json.loads((pytester.path / "out/report.json").read_text())["status"] == "passed"


def test_hostile_text_in_a_real_case_stays_text(pytester, run, monkeypatch):
    text = "<script>a|b `c` @name\n::error::boo\x1b[31m"
    case = {
        "failuremap": "case",
        "id": "H",
        "title": text,
        "broken": "def solve(): return 1",
        "fixed": f"def solve():\n print({text!r})\n raise ValueError({text!r})",
        "checks": f"check({text!r}, solve(), {text!r})",
    }
    (pytester.mkdir("cases") / "H.json").write_text(json.dumps(case))
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    result = run("--failuremap-report=r.md", "--failuremap-report=r.html")
    assert result.report["contracts"][0]["checks"][-1]["label"] == text
    (command,) = [line for line in result.outlines if line.lstrip().startswith("::")]
    assert command.startswith("::error file=")
    summary, page = ((pytester.path / name).read_text("utf-8") for name in ("r.md", "r.html"))
    assert "\x1b" not in result.stdout.str() + summary + page
    assert "<script>a" not in summary + page
    assert "@name" not in summary
