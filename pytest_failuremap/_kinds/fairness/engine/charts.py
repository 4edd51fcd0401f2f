"""Picks the stretch of a run that a rule's plot shows."""

import itertools
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from .blocks.block import Block
from .js_numbers import brief
from .observation import Chart, ChartPoint
from .rules.rule import Rule

POINTS = 160
"""The most transitions in one chart."""

_LARGEST_DRAWN = 1e300


def chart_of(rule: Rule[Any], block: Block, broken: Collection[int]) -> Chart | None:
    """Chart what a rule measured around its first violation in the block, or else from the start.

    `broken` has the indexes that broke it. Return None if there is nothing to draw.
    """
    if not rule.quantity:
        return None
    first = min(broken, default=0)
    marked = set(broken)
    backwards = _points(rule, block, reversed(range(first)), marked)
    points = list(itertools.islice(backwards, POINTS // 2))
    points.reverse()
    later = _points(rule, block, range(first, len(block)), marked)
    points += itertools.islice(later, POINTS - len(points))
    if not points:
        return None
    return Chart(x_label="transition", y_label=rule.quantity, points=points)


def chart_of_probes(rule: Rule[Any], probes: Block, broken: Collection[int]) -> Chart | None:
    """Chart what a rule measured in the probes around the first that broke it."""
    chart = chart_of(rule, probes, broken)
    if chart:
        # Many probes try the same transition, so they are drawn in the order of trying.
        chart["x_label"] = "probe"
        for number, point in enumerate(chart["points"], 1):
            point["x"] = number
    return chart


def is_drawable(value: float) -> bool:
    """Tell whether a number can go in a plot: it is not NaN, infinite or nearly so."""
    return abs(value) < _LARGEST_DRAWN


def _points(
    rule: Rule[Any], block: Block, indexes: Iterable[int], marked: set[int]
) -> Iterator[ChartPoint]:
    """Yield a point for each index at which the rule has a value to draw."""
    for index in indexes:
        reading = rule.reading(block, index)
        if reading and is_drawable(reading.value):
            yield ChartPoint(
                x=block.numbers[index],
                value=reading.value,
                limits={label: y for label, y in reading.limits.items() if is_drawable(y)},
                is_broken=index in marked,
                note=f"{block.place(index)}: {reading.note or brief(reading.value)}",
            )
