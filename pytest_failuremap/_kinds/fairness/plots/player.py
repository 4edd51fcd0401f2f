"""Plots of a player's search: the states and the way through against the course, and recovery.

A contract does not say which part of a state is a height. So the parts that both rise and fall
are drawn over time, each with the field of the course that is named or ranges most like it.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pytest_failuremap._kinds.fairness.engine.blocks.block import Record
from pytest_failuremap._kinds.fairness.engine.blocks.moves import COLUMNS
from pytest_failuremap._kinds.fairness.engine.js_numbers import brief, spell
from pytest_failuremap._kinds.fairness.engine.search_report import Moment, SearchReport
from pytest_failuremap._model.exhibits import Exhibit, Series
from pytest_failuremap._model.text import clip

from .points import Point, level, plot_of, series_of

_MOST_PLOTS = 2
_MOST_OBSTACLES_DRAWN = 400
_NOTE_WIDTH = 160

# How well a part of the state goes with a field of the course. An overlap of ranges scores 0 to 1.
_LEAST_OVERLAP = 0.25
_SCORE_OF_SAME_NAME = 2.0
_BONUS_OF_Y = 1.0
_DECISIVE_SCORE = 1.0

Numbers = dict[str, float]
"""The numbers in one state, by the names of its parts."""


class _Pairing(NamedTuple):
    """A part of the state to plot, and the field of the course to draw beside it, or ""."""

    part: str
    field: str
    score: float


def way_plots(report: SearchReport, course: Sequence[Record], whose: str) -> list[Exhibit]:
    """Plot the run that got furthest among the obstacles. `whose` names the course in the title.

    Here a "way" is the player's states tick by tick, and a "part" is one number in a state, such as
    `y`. There is a plot for each part that is chosen.
    """
    ticks = _ticks_of_obstacles(report)
    if not ticks:
        return []
    if report["ending"] == "done":
        what, way_label = "A way through", "the way through"
    else:
        what, way_label = "Where the player can get to", "the furthest run"
    title = f"{what} ({whose}, obstacles {min(ticks) + 1:,} to {max(ticks) + 1:,})"

    # The parts of each state: along the way, and among the others that the search reached.
    on_way = [_numbers(moment["state"]) for moment in report["way"]]
    reached = [_numbers(state) for _, state in report["reached"]]
    fields = _fields([course[index] for index in ticks])
    plots: list[Exhibit] = []
    for part, field, _ in _parts_to_draw(on_way, reached, fields):
        line = _way_points(report["way"], on_way, part)
        if not line:
            continue
        cloud = _reached_points(report, reached, part)
        series = [
            series_of("states that the player can reach", "points", cloud),
            series_of(way_label, "line", line),
            *_obstacles(report, course, ticks, field, line),
        ]
        plots.append(plot_of(title, "tick", part, series))
    return plots


def recovery_plot(report: SearchReport, least: float, whose: str) -> list[Exhibit]:
    """Plot the share of states that can clear each obstacle, against the least that is allowed."""
    points = []
    for number, recovery in enumerate(report["recovery"], 1):
        able, states = recovery["able"], recovery["states"]
        note = f"obstacle {number}: {able:,} of {states:,} states"
        points.append(Point(number, able / states, note))
    points = points[-_MOST_OBSTACLES_DRAWN:]
    if not points:
        return []
    too_low = [point for point in points if point.y < least]
    series = [
        series_of("states that can clear it", "points", points),
        level("recovery", least, points[0].x, points[-1].x),
        series_of("breaks recovery", "violations", too_low),
    ]
    return [plot_of(f"recovery ({whose})", "obstacle", "share of states", series)]


def _way_points(way: Sequence[Moment], on_way: Sequence[Numbers], part: str) -> list[Point]:
    """Give one part of the state at each tick of the way."""
    points = []
    for moment, numbers in zip(way, on_way, strict=True):
        if part in numbers:
            points.append(Point(moment["tick"], numbers[part], _note(moment, part, numbers[part])))
    return points


def _reached_points(report: SearchReport, reached: Sequence[Numbers], part: str) -> list[Point]:
    """Give one part of each state that the search reached, without repeats."""
    points = set()
    for (tick, _), numbers in zip(report["reached"], reached, strict=True):
        if part in numbers:
            points.add(Point(tick, numbers[part]))
    return sorted(points)


def _ticks_of_obstacles(report: SearchReport) -> dict[int, int]:
    """Give, by index, the tick at which the way cleared each obstacle or was stopped by it."""
    ticks = {}
    for before, after in itertools.pairwise(report["way"]):
        for index in range(before["cleared"], after["cleared"]):
            ticks[index] = after["tick"]
    if report["ending"] != "done":
        ticks[report["cleared"]] = report["ticks"] + 1
    return dict(list(ticks.items())[-_MOST_OBSTACLES_DRAWN:])


def _obstacles(
    report: SearchReport,
    course: Sequence[Record],
    ticks: dict[int, int],
    field: str,
    line: Sequence[Point],
) -> Iterator[Series]:
    """Yield the obstacles, and then the one that blocks the player, if one does.

    Each is drawn at the value of its `field`. If `field` is "", it is drawn on `line`, the player's
    own path.
    """
    heights = {point.x: point.y for point in line}
    last_height = heights[max(heights)]
    points = []
    for index, tick in ticks.items():
        record = course[index]
        y = record.get(field) if field else heights.get(tick, last_height)
        if isinstance(y, int | float):
            points.append(Point(tick, y, _obstacle_note(index, record)))
    yield series_of(f"obstacles: {field}" if field else "obstacles", "points", points)
    if report["ending"] == "blocked":
        label = f"obstacle {report['cleared'] + 1}, which no run clears"
        beyond_the_way = [point for point in points if point.x > report["ticks"]]
        yield series_of(label, "violations", beyond_the_way)


def _parts_to_draw(
    on_way: list[Numbers], reached: list[Numbers], fields: dict[str, list[float]]
) -> list[_Pairing]:
    """Choose the parts of the state that are most like a height, the likeliest first."""
    values = _by_name([*on_way, *reached])
    parts = list(_by_name(on_way))
    varying = [part for part in parts if len(set(values[part])) > 1]
    swinging = [part for part in varying if not _only_rises(on_way, part)]
    candidates = swinging or varying or parts
    pairings = [_pair(part, values[part], fields) for part in candidates]
    pairings.sort(key=lambda pairing: -pairing.score)
    if pairings and pairings[0].score >= _DECISIVE_SCORE:  # a name has said which part matters
        return pairings[:1]
    return pairings[:_MOST_PLOTS]


def _pair(part: str, values: list[float], fields: dict[str, list[float]]) -> _Pairing:
    """Find the field that is named like a part of the state, or else ranges most like it."""
    bonus = _BONUS_OF_Y if part == "y" else 0.0
    for field in fields:
        if field.removeprefix("next_") == part:
            return _Pairing(part, field, _SCORE_OF_SAME_NAME + bonus)
    best_field, best_overlap = "", 0.0
    for field, field_values in fields.items():
        overlap = _overlap(values, field_values)
        if overlap > best_overlap:
            best_field, best_overlap = field, overlap
    if best_overlap < _LEAST_OVERLAP:
        best_field = ""
    return _Pairing(part, best_field, best_overlap + bonus)


def _only_rises(on_way: list[Numbers], part: str) -> bool:
    """Tell whether a part of the state grows at every tick, as a clock or a distance run does."""
    values = [numbers[part] for numbers in on_way if part in numbers]
    return all(before < after for before, after in itertools.pairwise(values))


def _overlap(one: list[float], other: list[float]) -> float:
    """Give the share of their joint range that two lists of numbers have in common."""
    joint = max(*one, *other) - min(*one, *other)
    common = min(max(one), max(other)) - max(min(one), min(other))
    return max(0.0, common) / joint if joint else 0.0


def _fields(records: list[Record]) -> dict[str, list[float]]:
    """Give the values of each numeric field of some obstacles."""
    return _by_name([_numbers(_drawn_fields(record)) for record in records])


def _by_name(rows: list[Numbers]) -> dict[str, list[float]]:
    """Gather the values that each name takes, in the order in which the names first appear."""
    values: dict[str, list[float]] = {}
    for numbers in rows:
        for name, value in numbers.items():
            values.setdefault(name, []).append(value)
    return values


def _drawn_fields(record: Record) -> Record:
    """Leave out of a move the columns that follow from `next_y`. Other records stay whole."""
    if not all(column in record for column in COLUMNS):
        return record
    return {name: v for name, v in record.items() if name == "next_y" or name not in COLUMNS}


def _numbers(value: Any, path: str = "") -> Numbers:
    """Find the numbers in plain data, by their paths: `y`, `body.y` or `state[1]`."""
    by_path: Numbers = {}
    if isinstance(value, dict):
        for name, part in value.items():
            by_path.update(_numbers(part, f"{path}.{name}" if path else name))
    elif isinstance(value, list):
        for index, part in enumerate(value):
            by_path.update(_numbers(part, f"{path or 'state'}[{index}]"))
    elif type(value) in (int, float) and abs(value) < 1e300:
        by_path[path or "state"] = value
    return by_path


def _obstacle_note(index: int, record: Record) -> str:
    """Describe an obstacle by its fields, for when it is pointed at."""
    fields = [f"{name} = {_brief(value)}" for name, value in _drawn_fields(record).items()]
    return clip(f"obstacle {index + 1}: {', '.join(fields)}", _NOTE_WIDTH)


def _note(moment: Moment, part: str, value: float) -> str:
    """Describe a moment of the way, for when it is pointed at."""
    after = f", after {clip(str(moment['input']), 40)}" if moment["tick"] else ""
    return f"tick {moment['tick']}: {part} = {brief(value)}{after}"


def _brief(value: float | str) -> str:
    """Spell a field's value for a note, with any number rounded."""
    return spell(value) if isinstance(value, str | bool) else brief(value)
