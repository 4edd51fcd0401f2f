"""Makes series whose numbers are short enough to store in a report."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from ...._model.exhibits import Plot, Series
from ..child.charts import is_drawable

Style = Literal["line", "points", "limit", "violations"]


def series_of(label: str, style: Style, points: Iterable[tuple[float, float, str]]) -> Series:
    """Each point is its x, its y, and what to show when it is pointed at (or "")."""
    drawn = [point for point in points if is_drawable(point[0]) and is_drawable(point[1])]
    places = [(x, float(f"{y:.6g}")) for x, y, _ in drawn]
    notes = [note for _, _, note in drawn]
    return Series(label, places, style, notes if any(notes) else ())


def level(label: str, y: float | None, first: float, last: float) -> Series:
    """A limit that is the same from the first x to the last. It is empty if there is no limit."""
    return series_of(label, "limit", [] if y is None else [(first, y, ""), (last, y, "")])


def plot_of(title: str, x_label: str, y_label: str, series: Iterable[Series]) -> Plot:
    return Plot(title, x_label, y_label, [each for each in series if each.points])
