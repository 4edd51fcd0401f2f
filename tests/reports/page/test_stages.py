"""The grid of tests by stages, on the page of a regression contract."""

from playwright.sync_api import expect

from pytest_failuremap import Result, Table
from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.verdict import ContractInfo, Verdict
from pytest_failuremap._reports.report import Report

TEST = "tests/shop/test_baskets_and_vouchers.py::test_a_voucher_is_taken_off_only_once"


def column(stage, *rows):
    return Result("passed", exhibits=[Table("Tests by stages", ("test", stage), rows)])


def report_with(fixed, must_catch):
    """Each argument has results by the name of their check. None is one that did not run."""
    results = {}
    for name, result in fixed.items():
        results[CheckId("fixed", name, name, "expected-pass")] = result
    for name, result in must_catch.items():
        results[CheckId("must-catch", name, name)] = result
    info = ContractInfo("A", "regression", "a.yaml", 1, list(results))
    return Report([Verdict(info, {key: result for key, result in results.items() if result})])


def cells(page):
    return [row.split("\t") for row in page.locator(".stages tr").all_inner_texts()]


def test_a_stage_or_a_test_that_gave_no_results_says_why(visit):
    fixed = {
        "a": column("fixed", ("a", "passes")),
        "gone": Result("failed", status="invalid"),
    }
    must_catch = {
        "broken": column("broken", ("a", "catches")),
        "old": Result("skipped", status="stale"),
        "left-out": None,
    }
    page = visit(report_with(fixed, must_catch), "#/A")
    assert cells(page) == [
        ["test", "fixed", "broken", "old", "left-out"],
        ["a", "passes", "catches", "stale", "not run"],
        ["gone", "invalid", "no result", "stale", "not run"],
    ]
    page.locator(".stages").get_by_role("button", name="stale").first.click()
    expect(page.locator(".results tr.skipped")).to_be_focused()


def test_a_catch_is_marked_as_in_the_other_grids(visit):
    broken = column("broken", ("a", "catches"), ("b", "passes-either-way"))
    page = visit(report_with({}, {"broken": broken}), "#/A")
    catch, other = page.locator(".stages td").all()
    background = "node => getComputedStyle(node).backgroundColor"
    assert catch.evaluate(background) != other.evaluate(background)
    sign = catch.locator(".outcome").evaluate("node => getComputedStyle(node, '::before').content")
    assert "≠" in sign


def test_every_result_is_on_a_phones_screen(visit):
    fixed = {"a": column("fixed", (TEST, "passes"))}
    must_catch = {}
    for stage in ("broken", "an-attempt-with-a-long-name", "another"):
        must_catch[stage] = column(stage, (TEST, "fails with the old fixed code"))
    page = visit(report_with(fixed, must_catch), "#/A", viewport={"width": 360, "height": 800})
    words = page.locator(".stages .outcome").all()
    assert len(words) == 4
    for word in words:
        expect(word).to_be_in_viewport(ratio=1)


def test_tables_that_disagree_stay_with_their_checks(visit):
    fixed = {"a": column("fixed", ("a", "passes")), "b": column("fixed", ("a", "fails"))}
    page = visit(report_with(fixed, {}), "#/A")
    expect(page.locator(".more .data")).to_have_count(2)
    expect(page.locator(".stages")).to_have_count(0)
