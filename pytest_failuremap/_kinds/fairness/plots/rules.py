"""Plots of a seeded run: what one rule measured, and an overview of a generator's moves."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pytest_failuremap._kinds.fairness.engine.blocks.moves import Moves
from pytest_failuremap._kinds.fairness.engine.js_numbers import brief
from pytest_failuremap._kinds.fairness.engine.observation import ChartPoint, Measurement, RuleTally
from pytest_failuremap._kinds.fairness.spec.sweep import Setup
from pytest_failuremap._model.exhibits import Exhibit, Series

from .points import Point, Style, level, plot_of, series_of


def rule_plot(
    name: str, tally: RuleTally, setup: Setup, *, on_extreme_draws: bool = False
) -> list[Exhibit]:
    """Plot the rule's values against its own limits, with a mark wherever it was broken."""
    chart = tally["chart"]
    if chart is None:
        return []
    points = chart["points"]
    broken = [point for point in points if point["is_broken"]]
    if tally["first"] and not broken:
        return []  # the rule was undefined, so there is no value to show
    first, last = points[0]["x"], points[-1]["x"]
    where = setup.group
    style: Style = "points"
    if chart["x_label"] == "transition":
        where += f", transitions {first:,} to {last:,}"
        if last - first == len(points) - 1:  # no transition is left out
            style = "line"
    series = [
        _values(chart["y_label"], style, points),
        *_limits(points),
        _values(f"breaks {name}", "violations", broken),
    ]
    what = f"{name} on extreme draws" if on_extreme_draws else name
    return [plot_of(f"{what} ({where})", chart["x_label"], chart["y_label"], series)]


def overview(measured: Measurement, setup: Setup) -> list[Exhibit]:
    """Plot the path and the steps at the start of a run, with the built-in limits."""
    if not measured["first_moves"]:
        return []
    limits = setup.limits
    columns = zip(*measured["first_moves"], strict=True)
    moves = Moves(limits, *columns)
    first, last = moves.numbers[0], moves.numbers[-1]

    def column(label: str, style: Style, ys: Sequence[float], indexes: Iterable[int]) -> Series:
        """Make a series of one column's values at some of the moves."""
        points = []
        for index in indexes:
            note = f"{moves.place(index)}: {brief(ys[index])}"
            points.append(Point(moves.numbers[index], ys[index], note))
        return series_of(label, style, points)

    every = range(len(moves))
    free = [index for index in every if index not in moves.continuations]
    path = [
        column("next_y", "line", moves.following, every),
        level("lower bound", limits.low, first, last),
        level("upper bound", limits.high, first, last),
    ]
    steps = [
        column("moves", "points", moves.sizes, free),
        column("moves on after a severe one", "points", moves.sizes, moves.continuations),
        level("maximum step", limits.max_step, first, last),
        level("continuation limit", limits.continuation, first, last),
    ]
    where = f"{setup.group}, transitions {first:,} to {last:,}"
    return [
        plot_of(f"Path ({where})", "transition", "next_y", path),
        plot_of(f"Steps ({where})", "transition", "abs(delta_y)", steps),
    ]


def _values(label: str, style: Style, points: Sequence[ChartPoint]) -> Series:
    """Make a series of what a rule measured at these points."""
    return series_of(label, style, [Point(p["x"], p["value"], p["note"]) for p in points])


def _limits(points: Sequence[ChartPoint]) -> Iterable[Series]:
    """Yield a series for each limit. One may move, as the right of `gap >= speed * 20` does."""
    paths: dict[str, list[Point]] = {}
    for point in points:
        for label, y in point["limits"].items():
            paths.setdefault(label, []).append(Point(point["x"], y))
    for label, path in paths.items():
        if all(point.y == path[0].y for point in path):
            path = [path[0], path[-1]]
        # The report writes a constant limit's value after its label, so a label of `20` would
        # show the number twice.
        yield series_of("limit" if _is_number(label) else label, "limit", path)


def _is_number(text: str) -> bool:
    return text.lstrip("-").replace(".", "", 1).isdigit()
