"""What the HTML report shows."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from pytest_failuremap import Code, Plot, Result, Series
from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.gate_result import Finding, GateVerdict
from pytest_failuremap._model.verdict import ContractInfo, Verdict
from pytest_failuremap._reports.report import Report

PROJECT = Path(__file__).parents[3]
PHONE = {"width": 360, "height": 720}
CONTRAST = """selector => [...document.querySelectorAll(selector)].map(node => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
    const luminance = colour => {
        canvas.fillStyle = colour;
        canvas.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(
            c => c <= 10 ? c / 3294.6 : ((c / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const ink = luminance(getComputedStyle(node).color);
    const paper = luminance(getComputedStyle(node.parentElement).backgroundColor);
    return [Math.max(ink / paper, paper / ink), paper];
})"""


@pytest.fixture(scope="module")
def every_state(verdict):
    verdicts = [
        verdict("A", "passed", category="Dates", title="Leap years", family="calendar"),
        verdict("B", "passed", "failed", category="Paging", title="Last page"),
        verdict("C", "skipped", standing="open", category="Paging", title="First page"),
        verdict("D", "xfailed", standing="draft", kind="other"),
        verdict("E", "passed", standing="draft"),
        verdict("F", "passed", standing="expected-pass"),
        verdict("G", "passed", None),
    ]
    waived = Finding("waived", "A", "lost a check", "It was wrong.")
    return Report(verdicts, GateVerdict("main", "abc", [waived]))


def page_of(folder, *paths):
    path = folder / "real.html"
    options = ["--failuremap", f"--failuremap-report={path}", "-p", "no:cacheprovider"]
    command = [sys.executable, "-m", "pytest", *options, *map(str, paths)]
    subprocess.run(command, cwd=PROJECT, check=True, capture_output=True)
    return path


def shown(page):
    return "".join(page.locator(".tile:visible .id").all_inner_texts())


def cells(table):
    return [row.split("\t") for row in table.locator("tr:visible").all_inner_texts()]


def test_the_map_puts_failures_first_and_names_each_state(visit, every_state):
    page = visit(every_state)
    assert page.locator(".category .name").all_inner_texts() == ["Paging", "Dates", "Other"]
    assert page.locator(".tile .state").all_inner_texts() == [
        *("failing", "open", "holds", "draft", "ready to mark", "expected-pass", "partly run")
    ]


def test_numbers_in_ids_are_in_order(visit, verdict):
    assert shown(visit(Report([verdict(id_, "passed") for id_ in ("A10", "A9")]))) == "A9A10"


def test_search_and_filters_narrow_the_map(visit, every_state):
    page = visit(every_state)
    for words, ids in [("CALENDAR", "A"), ("paging first", "C"), ("page", "BC")]:
        page.get_by_role("searchbox").fill(words)
        assert shown(page) == ids
    page.get_by_role("button", name="failing").click()
    assert shown(page) == "B"
    expect(page.get_by_role("status")).to_have_text("1 of 7 contracts")
    page.get_by_label("Kind").select_option("other")
    assert shown(page) == ""
    page.get_by_role("button", name="Clear the filters").click()
    assert shown(page) == "BCADEFG"
    page.get_by_label("Kind").select_option("other")
    assert shown(page) == "D"


def test_the_keyboard_is_enough(visit, every_state):
    page = visit(every_state)
    page.keyboard.type("/page")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Last page")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".results tr.failed")).to_be_focused()
    page.keyboard.press("j")
    expect(page.get_by_role("heading", name="First page")).to_be_focused()
    expect(page.locator("#next")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(page.locator(".tile.open")).to_be_focused()
    page.keyboard.press("Shift+Tab")
    expect(page.locator(".tile.failing")).to_be_focused()


def test_an_address_opens_a_contract_with_its_waiver(visit, every_state):
    page = visit(every_state, "#/A")
    expect(page.locator("#contract .waived")).to_contain_text("Waived: lost a check")
    page.get_by_role("link", name="Map", exact=False).last.click()
    page.locator(".tile.incomplete").click()
    expect(page.locator(".results")).to_contain_text("not run")
    page.go_back()
    expect(page.locator("#map")).to_be_visible()


def test_the_verdict_and_map_need_no_script(visit, every_state):
    page = visit(every_state, java_script_enabled=False)
    assert (page.locator("h1").inner_text(), shown(page)) == ("Failed", "BCADEFG")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_states_are_legible_in_both_schemes(visit, every_state, scheme):
    pairs = visit(every_state, color_scheme=scheme).evaluate(CONTRAST, ".tile > *")
    assert min(contrast for contrast, _ in pairs) >= 4.5
    assert {paper < 0.5 for _, paper in pairs} == {scheme == "dark"}


def test_hostile_text_stays_text_and_fits_a_phone(visit, report_of, hostile):
    text = hostile + "W" * 200
    page = visit(report_of(text), viewport=PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.locator(".tile").click()
    title = page.locator("#contract h1")
    expect(title).to_contain_text("</script><script>alert(1)</script>")
    expect(title).to_contain_text(r"\x1b[31m \x00 \u202e \ud800")
    assert page.locator("img, script:not([type])").count() == 1
    assert page.locator("body").inner_text().replace("\n", "").replace("\t", "").isprintable()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_plot_is_to_scale_and_a_diff_is_coloured(visit):
    series = [
        Series("path", [(0, 0), (1, 10), (2, 5)]),
        Series("bound", [(0, 5), (2, 5)], "limit"),
        Series("violations", [(1, 10)], "violations"),
    ]
    flat = [Series("one", [(1e300, 0)], "points"), Series("none", [])]
    exhibits = [Plot("P", "x", "y", each) for each in (series, flat, [])]
    exhibits.append(Code("D", "--- a\n+++ b\n same\n-old\n+new", "diff"))
    check_id = CheckId("group", "name", "label")
    result = Result("failed", exhibits=exhibits)
    page = visit(
        Report([Verdict(ContractInfo("A", "toy", "a", 1, [check_id]), {check_id: result})]), "#/A"
    )
    path, limit, cross = (
        page.locator(f".plot > svg .{style}").evaluate(
            "n => { const b = n.getBBox(); return b.y + b.height / 2 }"
        )
        for style in ("line", "limit", "violations")
    )
    top = page.locator(".plot > svg .line").evaluate("node => node.getBBox().y")
    assert (limit, cross) == pytest.approx((path, top), abs=0.2)
    assert top < limit
    assert page.locator(".removed, .added").all_text_contents() == ["-old\n", "+new\n"]


def test_a_published_case_shows_all_that_its_page_does(visit, shared, tmp_path):
    path = shared / "published" / "FA-98406.json"
    record = json.loads(path.read_text("utf-8"))
    page = visit(page_of(tmp_path, path))
    page.locator(".tile").click()
    expect(page.locator("#contract h1")).to_have_text(record["title"])
    text = page.locator("#contract").text_content()
    for key in ("root_cause", "failed_approach", "contract", "relevance", "limitations", "sha256"):
        assert record[key] in text
    for name, stage in record["implementations"].items():
        group = page.locator(".group", has=page.get_by_role("heading", name=name, exact=True))
        assert group.locator("pre").first.text_content().strip() == stage["source"].strip()
        assert stage["sha256"] in text
        seen = record["verification"][name]["observations"]
        rows = [[each["check"], repr(each["actual"]), repr(each["expected"])] for each in seen]
        assert [row[:3] for row in cells(group.locator(".results"))[1:]] == rows
    grid = cells(page.locator(".grid"))
    assert grid[0] == ["check", "broken", "attempt", "fixed"]
    assert grid[2][1:] == ["xfailed", "passed", "skipped"]
    assert page.locator(".removed, .added").count() == 2


def test_fairness_has_its_plots_and_shadow_its_hatch_counts(visit, tmp_path):
    contracts = ["cases/obstacle-fairness", "cases/territory/territory.yaml"]
    path = page_of(tmp_path, *contracts)
    page = visit(path, "#/obstacle-fairness", viewport=PHONE)
    plots = page.locator(".plot:visible")
    expect(plots.first).to_contain_text("upper bound")
    expect(plots.nth(1)).to_contain_text("maximum step")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page = visit(path, "#/territory")
    hatches = page.locator(".group", has=page.get_by_role("heading", name="hatch", exact=True))
    hatches.get_by_role("button", name="forced-elimination").click()
    expect(hatches.get_by_role("heading", name="Moves excused by")).to_be_visible()
    expect(page.locator(".tally")).to_contain_text("excused")


def test_a_fairness_contract_shows_its_description(visit, tmp_path):
    (tmp_path / "g.py").write_text("def step(a, b, random, params): return 50 + random()\n")
    (tmp_path / "f.yaml").write_text(
        "failuremap: fairness\nid: F\ndescription: Gaps stay in reach.\ngenerator: g.py:step\n"
        "transitions: 20\nstart: 50\nbounds: [0, 100]\n"
    )
    page = visit(page_of(tmp_path, tmp_path / "f.yaml"), "#/F")
    expect(page.get_by_text("Gaps stay in reach.")).to_be_visible()
