"""Plots of a player's search: the states and the way through against the course, and recovery.

A contract does not say which part of a state is a height. So the parts that both rise and fall
are drawn over time, each with the field of the course that is named or ranges most like it.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from ...._model.exhibits import Exhibit, Series
from ...._model.text import clip
from ..child.blocks.block import Record
from ..child.blocks.moves import COLUMNS
from ..child.js_numbers import brief, spell
from ..child.player.report import Moment, SearchReport
from .points import level, plot_of, series_of

_MOST_PLOTS = 2
_MOST_OBSTACLES_DRAWN = 400
_LEAST_OVERLAP = 0.25
_NOTE_WIDTH = 160


def way_plots(report: SearchReport, course: Sequence[Record], whose: str) -> list[Exhibit]:
    way = report["way"]
    ticks = _ticks_of_obstacles(report)
    if not ticks:
        return []
    is_through = report["ending"] == "done"
    on_way = [_numbers(moment["state"]) for moment in way]
    reached = [(tick, _numbers(state)) for tick, state in report["reached"]]
    fields = _fields([course[index] for index in ticks])
    plots: list[Exhibit] = []
    for part, field in _parts_to_draw(on_way, [numbers for _, numbers in reached], fields):
        line = [
            (moment["tick"], numbers[part], _note(moment, part, numbers[part]))
            for moment, numbers in zip(way, on_way, strict=True)
            if part in numbers
        ]
        if not line:
            continue
        cloud = {(tick, numbers[part], "") for tick, numbers in reached if part in numbers}
        series = [
            series_of("states that the player can reach", "points", sorted(cloud)),
            series_of("the way through" if is_through else "the furthest run", "line", line),
            *_obstacles(report, course, ticks, field, {tick: y for tick, y, _ in line}),
        ]
        what = "A way through" if is_through else "Where the player can get to"
        where = f"{whose}, obstacles {min(ticks) + 1:,} to {max(ticks) + 1:,}"
        plots.append(plot_of(f"{what} ({where})", "tick", part, series))
    return plots


def recovery_plot(report: SearchReport, least: float, whose: str) -> list[Exhibit]:
    points = [
        (n, r["able"] / r["states"], f"obstacle {n}: {r['able']:,} of {r['states']:,} states")
        for n, r in enumerate(report["recovery"], 1)
    ][-_MOST_OBSTACLES_DRAWN:]
    if not points:
        return []
    series = [
        series_of("states that can clear it", "points", points),
        level("recovery", least, points[0][0], points[-1][0]),
        series_of("breaks recovery", "violations", [p for p in points if p[1] < least]),
    ]
    return [plot_of(f"recovery ({whose})", "obstacle", "share of states", series)]


def _ticks_of_obstacles(report: SearchReport) -> dict[int, int]:
    """By index, the tick at which the way cleared each obstacle, or was stopped by it."""
    ticks = {}
    for before, after in itertools.pairwise(report["way"]):
        ticks.update(dict.fromkeys(range(before["cleared"], after["cleared"]), after["tick"]))
    if report["ending"] != "done":
        ticks[report["cleared"]] = report["ticks"] + 1
    return dict(list(ticks.items())[-_MOST_OBSTACLES_DRAWN:])


def _obstacles(
    report: SearchReport,
    course: Sequence[Record],
    ticks: dict[int, int],
    field: str,
    heights: dict[int, float],
) -> Iterator[Series]:
    """Each obstacle at the value of its `field`, or else on the way itself."""
    points = []
    for index, tick in ticks.items():
        record = course[index]
        y = record.get(field) if field else heights.get(tick, heights[max(heights)])
        values = ", ".join(f"{name} = {_brief(v)}" for name, v in _drawn_fields(record).items())
        if isinstance(y, int | float):
            points.append((tick, y, clip(f"obstacle {index + 1}: {values}", _NOTE_WIDTH)))
    yield series_of(f"obstacles: {field}" if field else "obstacles", "points", points)
    if report["ending"] == "blocked":
        label = f"obstacle {report['cleared'] + 1}, which no run clears"
        yield series_of(label, "violations", [p for p in points if p[0] > report["ticks"]])


def _parts_to_draw(
    on_way: list[dict[str, float]], reached: list[dict[str, float]], fields: dict[str, list[float]]
) -> list[tuple[str, str]]:
    """Parts of the state, each with the course's field to draw beside it, or ""."""
    parts = list(dict.fromkeys(part for numbers in on_way for part in numbers))
    values = {part: [n[part] for n in (*on_way, *reached) if part in n] for part in parts}
    varying = [part for part in parts if len(set(values[part])) > 1]
    swinging = [part for part in varying if not _only_rises(on_way, part)]
    scored = []
    for part in swinging or varying or parts:
        overlaps = {field: _overlap(values[part], fields[field]) for field in fields}
        named = [field for field in fields if field.removeprefix("next_") == part]
        best = named[0] if named else max(overlaps, key=overlaps.__getitem__, default="")
        score = 2.0 if named else overlaps.get(best, 0.0)
        scored.append((score + (part == "y"), part, best if score >= _LEAST_OVERLAP else ""))
    scored.sort(key=lambda entry: -entry[0])
    if scored and scored[0][0] >= 1:  # a name has said which part matters
        scored = scored[:1]
    return [(part, field) for _, part, field in scored[:_MOST_PLOTS]]


def _only_rises(on_way: list[dict[str, float]], part: str) -> bool:
    """Whether it grows at every tick, as a clock or the distance run does."""
    values = [numbers[part] for numbers in on_way if part in numbers]
    return all(before < after for before, after in itertools.pairwise(values))


def _overlap(one: list[float], other: list[float]) -> float:
    """The share of their joint range that two lists of numbers have in common."""
    joint = max(*one, *other) - min(*one, *other)
    common = min(max(one), max(other)) - max(min(one), min(other))
    return max(0.0, common) / joint if joint else 0.0


def _fields(records: list[Record]) -> dict[str, list[float]]:
    fields: dict[str, list[float]] = {}
    for record in records:
        for name, value in _numbers(_drawn_fields(record)).items():
            fields.setdefault(name, []).append(value)
    return fields


def _drawn_fields(record: Record) -> Record:
    """A move's other columns follow from `next_y`, so they are left out."""
    if not all(column in record for column in COLUMNS):
        return record
    return {name: v for name, v in record.items() if name == "next_y" or name not in COLUMNS}


def _numbers(value: Any, path: str = "") -> dict[str, float]:
    """The numbers in plain data, by their paths: `y`, `body.y` or `state[1]`."""
    found: dict[str, float] = {}
    if isinstance(value, dict):
        for name, part in value.items():
            found.update(_numbers(part, f"{path}.{name}" if path else name))
    elif isinstance(value, list):
        for index, part in enumerate(value):
            found.update(_numbers(part, f"{path or 'state'}[{index}]"))
    elif type(value) in (int, float) and abs(value) < 1e300:
        found[path or "state"] = value
    return found


def _note(moment: Moment, part: str, value: float) -> str:
    after = f", after {clip(str(moment['input']), 40)}" if moment["tick"] else ""
    return f"tick {moment['tick']}: {part} = {brief(value)}{after}"


def _brief(value: float | str) -> str:
    return spell(value) if isinstance(value, str | bool) else brief(value)
