"""What a user of pytest sees."""

import shlex
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

REPAIRS = Path(__file__).parents[2] / "examples/published/repairs"
MARKED = "--failuremap-expect-pass=all"


@pytest.fixture
def run(pytester):
    return lambda *args: pytester.runpytest("--failuremap", *args)


def test_published_records_without_repairs(run, shared):
    result = run(shared / "published", "-p", "no:cacheprovider")
    result.assert_outcomes(passed=17, xfailed=9, skipped=12)
    result.stdout.fnmatch_lines(["2 cases: 2 open, 0 draft, 0 ready to mark, 0 expected-pass"])


@pytest.mark.parametrize(
    "option",
    [
        "-n2",
        "-Werror",
        *(f"--failuremap-isolation={level}" for level in ("sandbox", "process", "none")),
    ],
)
def test_published_records_with_our_repairs(pytester, shared, option, request):
    if "sandbox" in option:
        request.getfixturevalue("needs_sandbox")
    args = [shared / "published", f"--failuremap-repairs={REPAIRS}", MARKED, option]
    result = pytester.runpytest_subprocess("--failuremap", "-p", "no:cacheprovider", *args)
    result.assert_outcomes(passed=29, xfailed=9)


def test_a_failure_reads_well_and_its_command_repeats_it(cases, run, pytester):
    cases.short()
    cases.repair(cases.ATTEMPT)
    result = run("cases", MARKED)
    command = f"pytest --failuremap {MARKED} cases/PG-001.yaml::PG-001::fixed::exact-fit"
    lines = [
        'PG-001 fixed "exact fit": expected 1, got 2',
        "  call      solve(10, 10)",
        "  contract  Count the pages.",
        "  note      the known unsuccessful fix gives the same answer",
        "  repair    cases/repairs/PG-001.py:1",
        f"  rerun     {command}",
    ]
    result.stdout.fnmatch_lines(lines, consecutive=True)
    pytester.runpytest(*shlex.split(command)[1:]).assert_outcomes(failed=1)


def test_a_traceback_and_output_stay_text(cases, run):
    cases.short()
    cases.repair(
        """\
        def solve(total, size):
            print("one\\n::error::two ##[error]")
            raise ValueError("\\x1b[2J \\ud800")
        """
    )
    result = run("cases", MARKED, "-k", "exact")
    result.stdout.fnmatch_lines(
        [
            r"*raised ValueError: \x1b?2J \ud800",
            "  traceback  | cases/repairs/PG-001.py:3 in solve",
            "             |   raise ValueError(*",
            "  output     | one",
            "             | ::error::two ##\\?error]",
        ]
    )
    assert "\x1b[2J" not in result.stdout.str()


def test_the_summary(cases, run):
    for id, repair in {"A": None, "B": cases.BROKEN, "C": cases.FIXED, "D": cases.FIXED}.items():
        cases.short(id)
        if repair:
            cases.repair(repair, id=id)
    cases.write("cases/failuremap.yaml", "expect_pass: [D]")
    cases.write("cases/settings.json", "{}")
    result = run("cases", "-rs")
    lines = [
        "4 cases: 1 open, 1 draft, 1 ready to mark, 1 expected-pass",
        "B is a draft that fails 1 of 3 checks:",
        '  fixed "partial page": expected 2, got 1',
        "C is ready to mark: failuremap mark C",
        "  broken is caught: expected 2, got 1",
        "  attempt is caught: expected 1, got 2",
        "passed over 1 file with no contract",
    ]
    result.stdout.fnmatch_lines(lines, consecutive=True)
    result.stdout.fnmatch_lines(["SKIPPED ?3? cases/A.yaml:1: no repair yet.*failuremap repair A"])


def test_a_partly_run_draft_is_not_ready(cases, run):
    cases.short()
    cases.repair(cases.BROKEN)
    run("cases", "-k", "exact").stdout.fnmatch_lines(["*1 draft, 0 ready to mark*"])


def test_selection(cases, run):
    cases.short("A", category="Paging rules", fixed=cases.FIXED)
    cases.short("B", family="rounding")
    run("cases", "-k", "paging and broken").assert_outcomes(passed=2, xfailed=1, deselected=17)
    run("cases", "-k", "rounding and integrity").assert_outcomes(passed=1, deselected=19)
    run("cases", "-m", "expected_pass").assert_outcomes(passed=3, deselected=17)
    run("cases", "-m", "not failuremap").assert_outcomes(deselected=20)
    run("cases/B.yaml::B::attempt").assert_outcomes(passed=1, xfailed=2)
    assert run("cases/A.yaml", "cases").ret == 0  # the same file twice is no duplicate


def test_exit_first_and_last_failed(cases, run):
    cases.short("A", fixed=cases.ATTEMPT, checks=cases.CHECKS.replace("exact fit", "fit[1]::x"))
    cases.short("B")
    run("cases", "-x").assert_outcomes(passed=5, xfailed=3, failed=1)
    run("cases")
    assert run("cases", "--lf").parseoutcomes()["failed"] == 2


def test_other_plugins_never_see_an_xfail_as_a_pass(cases, run):
    cases.short()
    cases.write(
        "conftest.py",
        "import pytest\n"
        "@pytest.hookimpl(wrapper=True, trylast=True)\n"
        "def pytest_runtest_makereport(item):\n"
        "    report = yield\n"
        "    if hasattr(report, 'wasxfail'):\n"
        "        print('SAW', report.outcome, report.wasxfail)\n"
        "    return report\n",
    )
    assert run("cases", "-s").stdout.str().count("SAW skipped expected") == 3


def test_a_failure_in_another_plugin_outweighs_an_xfail(cases, run):
    cases.short()
    cases.write(
        "conftest.py",
        "import pytest\n"
        "@pytest.hookimpl(wrapper=True)\n"
        "def pytest_runtest_call():\n"
        "    yield\n"
        "    raise RuntimeError('leaked')\n",
    )
    run("cases", "-k", "attempt").assert_outcomes(failed=3, deselected=7)


def test_runxfail(cases, run):
    cases.short()
    run("cases", "--runxfail").assert_outcomes(passed=4, failed=3, skipped=3)


def test_junit(cases, run, pytester):
    cases.short(fixed=cases.BROKEN)
    run("cases", "--junitxml=out.xml")
    suite = ElementTree.parse(pytester.path / "out.xml").getroot()[0]
    assert (suite.get("tests"), suite.get("failures")) == ("10", "1")
    assert "expected 2, got 1" in suite.find("testcase/failure").get("message")


@pytest.mark.parametrize("marks", [[MARKED], []], ids=["marked", "draft"])
def test_pdb_opens_in_the_repair(cases, pytester, marks):
    cases.short()
    cases.repair("def solve(total, size):\n    secret = total * 4321\n    raise ValueError\n")
    args = ["--failuremap", "cases", "--pdb", "-k", "fixed and exact", *marks]
    result = pytester.run(sys.executable, "-m", "pytest", *args, stdin=b"p secret\nq\n")
    result.stdout.fnmatch_lines(["*isolation none*", "> *PG-001.py(3)solve()", "*43210*"])


def test_pdb_opens_where_a_wrong_value_was_returned(cases, pytester):
    wrong = "def solve(total, size):\n    secret = total * 4321\n    return total // size\n"
    cases.short(fixed=wrong)
    args = ["--failuremap", "cases", "--pdb", "-k", "fixed"]
    result = pytester.run(sys.executable, "-m", "pytest", *args, stdin=b"p secret\nup\nq\n")
    shown = ["> <fixed>(3)solve()*", "-> return total // size", "*47531*", '-> check("partial*']
    result.stdout.fnmatch_lines(shown)


def test_coverage_of_a_production_repair(cases, pytester):
    cases.short()
    cases.write("shop/__init__.py", cases.FIXED + "def unused():\n    return 1\n")
    cases.write("cases/failuremap.yaml", "repairs: {PG-001: 'shop:solve'}")
    args = ["--failuremap", "cases", "--failuremap-isolation=none", "--cov=shop"]
    pytester.runpytest_subprocess(*args).stdout.fnmatch_lines(["shop/__init__.py *4 *1 *75%"])


def test_a_repair_cannot_end_pytest_with_success_even_without_isolation(cases, pytester):
    cases.short(fixed="import os\ndef solve(total, size):\n    os._exit(0)\n")
    result = pytester.runpytest_subprocess("--failuremap", "cases", "--failuremap-isolation=none")
    result.assert_outcomes(passed=4, xfailed=3, failed=3)


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("timeout=0", "not a time limit"),
        ("memory=2GB", "not a memory limit"),
        ("isolation=docker", "Use auto, sandbox, process, none"),
        ("repairs=nowhere", "not a folder"),
        ("items=case", "Use check, contract"),
        ("shard=0/2", "I from 1 to N"),
    ],
)
def test_bad_options(run, option, words):
    result = run(f"--failuremap-{option}")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert words in result.stderr.str()


def test_an_option_without_the_flag_is_refused(pytester):
    result = pytester.runpytest("--failuremap-gate=main")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert "Add --failuremap" in result.stderr.str()


def test_items_get_the_hooks_and_keywords_of_their_own_folder(cases, pytester):
    for name in ("a", "b"):
        cases.short(name.upper(), folder=f"cases/{name}")
        cases.write(
            f"cases/{name}/conftest.py",
            f"""
            def pytest_runtest_call(item):
                item.add_marker("expected_pass")
                item.user_properties.append(("conftest", "{name}"))
            """,
        )
    reports = pytester.inline_run("--failuremap", "cases").getreports("pytest_runtest_logreport")
    calls = [report for report in reports if report.when == "call"]
    assert len(calls) == 20
    for report in calls:
        path, *names = report.nodeid.split("::")
        assert not report.failed
        assert report.user_properties == [("conftest", path.split("/")[1])]
        assert report.keywords.keys() >= {"cases", "failuremap", "expected_pass", *names}


def test_on_ci_the_short_summary_does_not_repeat_a_failure(cases, run, monkeypatch):
    monkeypatch.setenv("CI", "true")
    cases.short()
    cases.repair("def solve(total, size): return total // size")
    lines = run("cases", "--failuremap-expect-pass=all").outlines
    assert len([line for line in lines if line.startswith("  rerun")]) == 1
    assert len([line for line in lines if line.endswith("expected 2, got 1")]) == 2


def test_a_test_that_ends_the_run_chooses_its_exit_code(cases, pytester):
    cases.short()
    cases.write("a/test_it.py", "import pytest\ndef test_it(): pytest.exit('enough', 0)\n")
    assert pytester.runpytest("--failuremap", "a", "cases").ret == 0
    pytester.makeconftest("import pytest\ndef pytest_runtest_call(): pytest.exit('enough', 0)")
    assert pytester.runpytest("--failuremap", "cases").ret == 1
