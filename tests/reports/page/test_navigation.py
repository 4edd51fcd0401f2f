"""Finding a contract on the page, and finding the way back."""

import pytest
from playwright.sync_api import expect

from pytest_failuremap._model.gate_result import Finding, GateVerdict
from pytest_failuremap._reports.report import Report


@pytest.fixture(scope="module")
def report(verdict):
    """Long enough to scroll. The gate objects to Z-1 to Z-30, whose checks pass."""
    verdicts = [verdict(f"A-{n}", "passed", category="Middle") for n in range(1, 120)]
    verdicts += [verdict(f"Z-{n}", "passed", category="Zones") for n in range(1, 31)]
    verdicts += [
        verdict("A-120", "failed", category="First"),
        verdict("HumanEval/12", "passed", kind="other"),
        verdict("50% ü?", "passed", kind="other"),
    ]
    findings = [Finding("fails", f"Z-{n}", "its mark is gone", "Undo this.") for n in range(1, 31)]
    return Report(verdicts, GateVerdict("main", "abc", findings))


def shown(page):
    return page.locator(".tile:visible .id").all_inner_texts()


def expect_open(page, id_):
    expect(page.locator("nav .id")).to_have_text(id_)
    expect(page.locator("#contract")).to_be_visible()


def test_what_the_gate_rejects_is_flagged_and_filtered_with_the_failures(visit, report):
    page = visit(report)
    assert page.locator(".category .name").all_inner_texts()[:2] == ["First", "Zones"]
    page.get_by_role("button", name="failing 31").click()
    assert shown(page) == ["A-120", *(f"Z-{n}" for n in range(1, 31))]
    failed, rejected = page.locator(".tile:visible .state").all()[:2]
    expect(rejected).to_have_text("failing the gate")
    expect(rejected).to_have_css("color", failed.evaluate("n => getComputedStyle(n).color"))


def test_filters_outlive_a_reload_of_the_map_or_of_a_contract(visit, report):
    page = visit(report)
    page.get_by_role("searchbox").fill("-12")
    page.get_by_label("Kind").select_option("toy")
    page.get_by_role("button", name="failing").click()
    page.reload()
    assert shown(page) == ["A-120", "Z-12"]
    expect(page.get_by_role("searchbox")).to_have_value("-12")
    expect(page.get_by_role("button", name="failing")).to_have_attribute("aria-pressed", "true")
    page.locator(".tile:visible").first.click()
    expect_open(page, "A-120")
    page.reload()
    page.keyboard.press("j")
    expect_open(page, "Z-12")
    page.keyboard.press("Escape")
    expect(page.get_by_role("status")).to_have_text("2 of 152 contracts")


def test_after_back_from_another_page_the_kind_menu_agrees_with_the_list(visit, report):
    page = visit(report)
    page.get_by_label("Kind").select_option("other")
    page.goto(page.url.partition("#")[0] + "?elsewhere")
    page.evaluate("setTimeout(() => history.back())")  # or the page may go before it answers
    expect(page.get_by_label("Kind")).to_have_value("other")
    expect(page.get_by_role("status")).to_have_text("2 of 152 contracts")


def test_a_filter_that_this_report_lacks_is_dropped(visit, report):
    page = visit(report, "#?kind=gone&state=draft")
    expect(page.get_by_role("status")).to_have_text("152 contracts")


@pytest.mark.parametrize("how", ["Back", "Escape"])
def test_back_from_a_gate_link_returns_to_the_gates_list(visit, report, how):
    page = visit(report)
    link = page.locator("#map .notice a", has_text="Z-29")
    link.click()
    expect_open(page, "Z-29")
    page.evaluate("history.back()") if how == "Back" else page.keyboard.press(how)
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()


@pytest.mark.parametrize(
    ("address", "id_"),
    [
        ("#/HumanEval/12", "HumanEval/12"),
        ("#/HumanEval%2f12", "HumanEval/12"),
        ("#/50%25 ü?", "50% ü?"),
    ],
)
def test_an_id_opens_however_it_is_spelt(visit, report, address, id_):
    expect_open(visit(report, address), id_)


@pytest.mark.parametrize("id_", ["A-999", "%E0%", "<b>"])
def test_an_unknown_id_is_named(visit, report, id_):
    page = visit(report, f"#/{id_}")
    expect(page.get_by_role("alert")).to_have_text(f"This report has no contract {id_}.")
    page.get_by_role("searchbox").fill("A")
    expect(page.get_by_role("alert")).to_be_hidden()


@pytest.mark.parametrize("typed", ["A-12", " a-12 "])
def test_enter_opens_the_exact_id(visit, report, typed):
    page = visit(report)
    page.get_by_role("searchbox").fill(typed)
    assert shown(page) == ["A-120", "A-12"]
    page.keyboard.press("Enter")
    expect_open(page, "A-12")


@pytest.mark.parametrize("scroll", [0, 100_000])
def test_a_search_brings_its_matches_into_view(visit, report, scroll):
    page = visit(report, viewport={"width": 800, "height": 500})
    page.evaluate("y => scrollTo(0, y)", scroll)
    page.keyboard.type("/A-")
    first = page.locator(".tile:visible").first
    expect(first).to_be_in_viewport(ratio=1)
    filters = page.locator("#filters").bounding_box()
    assert first.bounding_box()["y"] >= filters["y"] + filters["height"]


@pytest.mark.parametrize("width", [390, 1200])
def test_a_link_with_filters_opens_at_its_matches(visit, report, width):
    page = visit(report, "#?q=A-7", viewport={"width": width, "height": 700})
    expect(page.locator(".tile:visible").first).to_be_in_viewport(ratio=1)


def test_the_gates_list_shows_every_finding_without_a_scroll_box(visit, report):
    page = visit(report)
    findings = page.locator("#map .notice ul")
    expect(findings.get_by_role("listitem")).to_have_count(30)
    assert findings.evaluate("node => node.scrollHeight - node.clientHeight") == 0
    expect(page.locator("h1")).to_be_in_viewport()
