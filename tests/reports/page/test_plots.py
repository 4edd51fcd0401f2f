from pathlib import Path

import pytest
from playwright.sync_api import expect

from pytest_failuremap import Plot, Result, Series
from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.verdict import ContractInfo, Verdict
from pytest_failuremap._reports.report import Report


def test_pointing_at_a_point_tells_of_it(visit):
    series = [
        Series("gap", [(1, 0), (2, 10), (3, 0)]),
        Series("limit", [(1, 5), (3, 5)], "limit"),
        Series("breaks room", [(2, 10)], "violations", ["transition 2: <b>10</b>"]),
        Series("others", [(3, 7.5)], "points"),
    ]
    check_id = CheckId("group", "name", "label")
    result = Result("failed", exhibits=[Plot("P", "transition", "gap", series)])
    verdict = Verdict(ContractInfo("A", "toy", "a", 1, [check_id]), {check_id: result})
    page = visit(Report([verdict]), "#/A")
    readout = page.locator(".readout")

    def point_at(style):
        mark = page.locator(f".plot > svg .{style}")
        mark.evaluate("node => node.scrollIntoView({block: 'center'})")
        box = mark.evaluate("node => node.getBoundingClientRect().toJSON()")
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    point_at("violations")
    expect(readout).to_have_text("transition 2: <b>10</b> (breaks room)")
    point_at("points")
    expect(readout).to_have_text("transition 3: 7.5 (others)")
    point_at("limit")
    expect(readout).to_be_empty()


LADDER = """\
def fair(before, y, random, params): return 50 + random()
def steep(before, y, random, params): return 50 + 30 * random()
def rare(before, y, random, params): return 90 if random() > 1 - 1e-9 else 50
"""


def ladder_page(pytester, generator):
    pytester.makepyfile(ladder=LADDER)
    contract = f"failuremap: fairness\nid: F\ngenerator: ladder.py:{generator}\n"
    limits = "transitions: 200\nstart: 50\nbounds: [0, 100]\nmax_step: 10\n"
    pytester.makefile(".yaml", f=contract + limits)
    pytester.runpytest("--failuremap", "f.yaml", "--failuremap-report=r.html")
    return pytester.path / "r.html"


def test_a_broken_rule_keeps_the_plots_of_the_path_and_the_steps(visit, pytester):
    page = visit(ladder_page(pytester, "steep"), "#/F")
    titles = page.locator(".is-plot:visible h3").all_inner_texts()
    assert [title.split()[0] for title in titles[:3]] == ["max-step", "Path", "Steps"]


def test_a_failure_on_extreme_draws_is_plotted(visit, pytester):
    page = visit(ladder_page(pytester, "rare"), "#/F")
    plot = page.locator(".more .is-plot:visible")
    expect(plot.locator("h3")).to_have_text("max-step on extreme draws (fixture)")
    expect(plot).to_contain_text("breaks max-step")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_known_bad_course_is_named_and_its_obstacle_stands_out(visit, pytester, scheme):
    contract = Path(__file__).parents[3] / "cases/obstacle-fairness/contract.yaml"
    item = f"{contract}::obstacle-fairness::must-catch::staircase"
    options = ["--failuremap", f"--failuremap-report={pytester.path / 'r.html'}"]
    pytester.runpytest(*options, "-p", "no:cacheprovider", item).assert_outcomes(passed=1)
    page = visit(pytester.path / "r.html", "#/obstacle-fairness", color_scheme=scheme)
    expect(page.locator(".whose")).to_contain_text("staircase is known to be bad")
    expect(page.locator(".is-plot h3")).to_contain_text("(known-bad staircase")
    # The ring is filled with the background, so the mark inside it is not lost among the others.
    paper = page.locator(".plot").evaluate("node => getComputedStyle(node).backgroundColor")
    expect(page.locator(".plot .spot")).to_have_css("fill", paper)
    assert page.locator(".plot .band").evaluate("node => node.getBBox().height") == 200
