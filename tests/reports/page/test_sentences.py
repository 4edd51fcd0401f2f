"""The commands on the page, and the names that its sentences put in backticks."""

import shlex

import pytest
from playwright.sync_api import expect

from pytest_failuremap import Code, Result, Text
from pytest_failuremap._gate.findings import findings_of_run
from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.gate_result import Finding, GateVerdict
from pytest_failuremap._model.verdict import ContractInfo, Verdict
from pytest_failuremap._reports.report import Report

WAIVE = "failuremap waive 'A `1` b' --base=main --reason=TEXT"


def report_with(result, *findings):
    check_id = CheckId("fixed", "c", "exact fit")
    verdict = Verdict(ContractInfo("A", "toy", "a.yaml", 1, [check_id]), {check_id: result})
    return Report([verdict], GateVerdict("main", "abc", findings))


def copied(page):
    """Press the one Copy button in view, and give what it put on the clipboard."""
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("searchbox").focus()
    page.keyboard.press("ControlOrMeta+v")
    return page.get_by_role("searchbox").input_value()


@pytest.mark.parametrize(
    ("name", "sentence", "command"),
    [
        ("replay", "{}", "failuremap replay A --seed=3"),
        ("refresh", "{}", "failuremap evidence A"),
        ("remedy", "Run `{}`. If `broken` stays stale, remove it.", "failuremap refresh"),
        ("remedy", "Restore it, or start one with: {}", "failuremap repair A"),
    ],
)
def test_a_command_in_a_checks_details_can_be_copied(visit, name, sentence, command):
    result = Result("failed", details=[(name, sentence.format(command))])
    assert copied(visit(report_with(result), "#/A")) == command


@pytest.mark.parametrize("address", ["", "#/A"])
def test_the_gates_command_can_be_copied_from_the_map_and_the_contract(visit, address):
    finding = Finding("fails", "A", "its mark is gone", f"Undo this, or if it is meant: {WAIVE}")
    assert copied(visit(report_with(Result("passed"), finding), address)) == WAIVE


def test_a_failed_check_reads_well_in_the_gates_list(visit):
    remedy = "Start one with: failuremap repair A"
    result = Result("failed", "has no repair", [("remedy", remedy)])
    page = visit(report_with(result, *findings_of_run(report_with(result).verdicts)))
    expect(page.locator(".notice.fails")).to_contain_text(
        'A 1 check failed (fixed "exact fit"): has no repair'
    )
    assert copied(page) == "failuremap repair A"


def test_names_in_backticks_are_shown_as_code(visit):
    exhibits = [Code("Attempt `late`", "text")]
    result = Result("failed", "no rule caught `<b>`", warning="`old` is stale", exhibits=exhibits)
    page = visit(report_with(result, Finding("fails", "A", "`seed` changed", "Undo `seed`.")))
    assert "`" not in page.locator("#map").inner_text()
    page.locator(".tile").click()
    expect(page.locator("nav")).to_be_visible()
    assert "`" not in page.locator("#contract").inner_text()
    assert set(page.locator("#contract .quoted").all_inner_texts()) == {
        "late",
        "<b>",
        "old",
        "seed",
    }


def test_a_contracts_own_sentence_shows_its_names_as_code(visit):
    sentence = "Count `total` <b>rows</b>."
    exhibits = [Text("Contract", sentence)]
    result = Result("failed", details=[("contract", sentence)], exhibits=exhibits)
    page = visit(report_with(result), "#/A")
    expect(page.locator(".quoted")).to_have_text(["total", "total"])
    expect(page.get_by_text("Count total <b>rows</b>.")).to_have_count(2)


def test_users_values_and_reasons_keep_their_backticks(visit):
    message, reason = "expected 'a `b` c', got 'a b c'", "See `failuremap refresh`."
    details = [("call", "solve('x `y` z')")]
    result = Result("failed", message, details, actual="'a b c'", expected="'a `b` c'")
    page = visit(report_with(result, Finding("waived", "A", "lost a check", reason)), "#/A")
    for text in (message, reason, "solve('x `y` z')"):
        expect(page.locator("#contract")).to_contain_text(text)
    expect(page.locator(".quoted, .copy")).to_have_count(0)


def test_a_rerun_command_made_in_a_subfolder_works_from_the_root(
    visit, pytester, cases, monkeypatch
):
    pytester.makeini("[pytest]")
    cases.short()
    cases.write("drafts/PG-001.py", cases.ATTEMPT)
    options = ["--failuremap-repairs=../drafts", "--failuremap-expect-pass=all"]
    with monkeypatch.context() as patch:
        patch.chdir("cases")
        ran = pytester.runpytest("--failuremap", ".", *options, "--failuremap-report=r.html")
    # The terminal's reader is still in the subfolder.
    ran.stdout.fnmatch_lines(["  rerun *repairs=../drafts * PG-001.yaml::PG-001::fixed::exact-fit"])
    page = visit(pytester.path / "cases/r.html", "#/PG-001")
    command = page.locator(".command code").first.inner_text()
    pytester.runpytest(*shlex.split(command)[1:]).assert_outcomes(failed=1)
