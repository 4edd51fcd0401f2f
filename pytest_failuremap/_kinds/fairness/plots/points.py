"""Makes series whose numbers are short enough to store in a report."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from pytest_failuremap._kinds.fairness.engine.charts import is_drawable
from pytest_failuremap._model.exhibits import Plot, Series

Style = Literal["line", "points", "limit", "violations"]


class Point(NamedTuple):
    """One point of a series."""

    x: float
    y: float
    note: str = ""
    """What to show when it is pointed at."""


def series_of(label: str, style: Style, points: Iterable[Point]) -> Series:
    """Make a series of the points that can be drawn, with six digits of each y."""
    drawn = [point for point in points if is_drawable(point.x) and is_drawable(point.y)]
    places = [(point.x, float(f"{point.y:.6g}")) for point in drawn]
    notes = [point.note for point in drawn]
    return Series(label, places, style, notes if any(notes) else ())


def level(label: str, y: float | None, first: float, last: float) -> Series:
    """Make a limit that is the same from the first x to the last. It is empty if `y` is None."""
    if y is None:
        return series_of(label, "limit", [])
    return series_of(label, "limit", [Point(first, y), Point(last, y)])


def plot_of(title: str, x_label: str, y_label: str, series: Iterable[Series]) -> Plot:
    """Make a plot of the series that have points."""
    return Plot(title, x_label, y_label, [drawn for drawn in series if drawn.points])
