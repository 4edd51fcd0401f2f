"""How a contract's page shows its results, on a desktop and on a phone."""

import shlex

import pytest
from playwright.sync_api import expect

from pytest_failuremap import Plot, Result, Series, Table
from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.gate_result import Finding, GateVerdict
from pytest_failuremap._model.verdict import ContractInfo, Verdict
from pytest_failuremap._reports.report import Report

PHONE = {"width": 390, "height": 800}
BOARD = "\n".join(". x o " * 15 for _ in range(3))
LINES = """node => {
    const range = document.createRange();
    range.selectNodeContents(node);
    return new Set([...range.getClientRects()].map(box => Math.round(box.top))).size;
}"""


def report_with(*results, gate=None):
    check_ids = [CheckId("group", f"c{n}", f"check {n}") for n in range(len(results))]
    info = ContractInfo("A", "toy", "a.yaml", 1, check_ids)
    return Report([Verdict(info, dict(zip(check_ids, results, strict=True)))], gate)


def test_every_failed_check_has_a_command_that_can_be_copied(visit, pytester, add_case):
    add_case("PG 1", holds=False)
    pytester.runpytest("--failuremap", "cases", "--failuremap-report=r.html")
    page = visit(pytester.path / "r.html", "#/PG 1")
    command = page.locator(".command code")
    expect(command).to_have_count(page.locator(".results tr.failed").count())
    text = command.inner_text()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("searchbox").focus()
    page.keyboard.press("ControlOrMeta+v")
    expect(page.get_by_role("searchbox")).to_have_value(text)
    pytester.runpytest(*shlex.split(text)[1:]).assert_outcomes(failed=1)


def test_without_a_clipboard_the_command_is_selected(visit):
    page = visit(report_with(Result("failed", details=[("rerun", "pytest 'a b'")])), "#/A")
    page.evaluate("Object.defineProperty(navigator, 'clipboard', {value: undefined}) && 0")
    page.get_by_role("button", name="Copy").click()
    assert page.evaluate("String(getSelection())") == "pytest 'a b'"


def test_a_production_repair_is_listed_with_its_own_line_numbers(visit, pytester, cases):
    cases.short()
    cases.write("shop.py", "\n" * 10 + "def pages(total, size):\n    return total // 0\n")
    cases.write("cases/failuremap.yaml", "expect_pass: [PG-001]\nrepairs: {PG-001: 'shop:pages'}")
    pytester.runpytest("--failuremap", "cases", "--failuremap-report=r.html")
    page = visit(pytester.path / "r.html", "#/PG-001")
    expect(page.locator(".more", has_text="total // 0").first).to_contain_text("shop.py:12")
    row = page.locator(".numbered", has_text="total // 0")
    expect(row).to_have_attribute("data-line", "12")
    assert row.evaluate("n => getComputedStyle(n, '::before').content") in (
        '"12"',
        "attr(data-line)",
    )


def test_the_rest_of_the_failures_can_be_opened(visit):
    page = visit(report_with(*(Result("failed", f"wrong {n}") for n in range(20))), "#/A")
    page.get_by_role("button", name="and 12 more").click()
    entries = page.get_by_label("Failed checks").get_by_role("listitem")
    expect(entries).to_have_count(20)
    entries.last.get_by_role("button").click()
    expect(page.locator(".results tr.failed").last).to_be_focused()


def test_a_warning_shows_on_the_map_and_on_the_contracts_page(visit):
    page = visit(report_with(Result("passed"), Result("skipped", warning="its diff is stale")))
    expect(page.locator("#map details.warning")).to_contain_text("A its diff is stale")
    page.locator(".tile", has_text="warning").click()
    expect(page.locator("#contract .warning")).to_contain_text("Warning: its diff is stale")


def test_a_failed_checks_plot_is_beside_its_result(visit):
    plot = Plot("P", "x", "y", [Series("path", [(0, 0), (1, 1)])])
    page = visit(report_with(*(Result(o, exhibits=[plot]) for o in ("passed", "failed"))), "#/A")
    expect(page.locator(".plot:visible")).to_have_count(2)
    expect(page.locator(".more .plot")).to_have_count(1)


@pytest.fixture
def on_a_phone(visit):
    wide = Table("Wide", list("abcdefgh"), [["a cell of words"] * 8])
    details = [("board", BOARD), ("rerun", "pytest cases/a.yaml")]
    result = Result("failed", "wrong", details, actual=BOARD, expected="1", exhibits=[wide])
    gate = GateVerdict("main", "abc", [Finding("fails", "A", "its mark is gone")])
    return visit(report_with(*[result] * 9, gate=gate), viewport=PHONE)


def test_turning_a_phone_keeps_rows_open_and_redraws_the_plots(visit):
    plot = Plot("P", "x", "y", [Series("path", [(0, 0), (1, 1)])])
    result = Result("passed", details=[("inputs", "jump x3")], exhibits=[plot])
    page = visit(report_with(result), "#/A", viewport=PHONE)
    page.get_by_role("button", name="check 0").click()
    page.set_viewport_size({"width": 690, "height": 390})
    expect(page.locator(".plot > svg")).to_have_attribute("viewBox", "0 0 662 250")
    expect(page.get_by_text("jump x3")).to_be_visible()


def test_tables_and_boards_scroll_sideways_on_a_phone(on_a_phone):
    page = on_a_phone
    page.locator(".tile").click()
    assert page.locator(".data td").first.evaluate(LINES) == 1
    assert page.locator(".data tbody tr").first.bounding_box()["height"] < 40
    for board in ("dd .lines", ".value .lines"):
        assert page.locator(board).first.evaluate(LINES) == 3
    for wide in (".data", "dd .lines", ".value .lines"):
        assert page.locator(wide).first.evaluate("n => (n.scrollLeft = 50, n.scrollLeft)") == 50
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_whatever_can_be_pressed_fits_a_finger(on_a_phone):
    page = on_a_phone
    pressable = page.locator(":is(a, button, summary, input, select):visible")
    heights = "nodes => nodes.map(node => node.getBoundingClientRect().height)"
    assert min(pressable.evaluate_all(heights)) >= 44
    page.locator(".tile").click()
    expect(page.locator("nav")).to_be_visible()
    assert min(pressable.evaluate_all(heights)) >= 44
