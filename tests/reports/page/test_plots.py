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
