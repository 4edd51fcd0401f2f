"""What reports show of a fairness contract: its terms, and a stretch of a run."""

from __future__ import annotations

from collections.abc import Sequence

from ..._model.exhibits import Exhibit, Plot, Series, Table, Text
from .child.blocks.moves import Moves
from .child.js_numbers import brief, js_number
from .child.observation import Measurement
from .spec.read import FairnessSpec
from .spec.sweep import Setup

_LARGEST_DRAWN = 1e300


def describe(spec: FairnessSpec) -> list[Exhibit]:
    exhibits: list[Exhibit] = []
    if description := spec.document.data.get("description", "").strip():
        exhibits.append(Text("Description", description))
    exhibits += [
        Table("Fixture", ("setting", "value"), _settings(spec)),
        Table("Rules", ("rule", "holds", "when"), _rules(spec)),
    ]
    if written := spec.document.data.get("params"):
        rows = [(name, str(written[name]), brief(v)) for name, v in spec.fixture.params.items()]
        exhibits.append(Table("Params", ("param", "as written", "in the fixture"), rows))
    return exhibits


def _settings(spec: FairnessSpec) -> list[tuple[str, str]]:
    fixture = spec.fixture
    rows = [(str(spec.subject.at[0]), spec.subject.text)]
    if not spec.subject.is_trace and fixture.start is not None:
        rows += [
            ("seed", str(fixture.seed)),
            ("transitions", f"{spec.transitions:,}"),
            ("start", brief(fixture.start)),
        ]
    rows.append(("tolerance", js_number(fixture.limits.tolerance)))
    for name, values in spec.document.data.get("sweep", {}).items():
        rows.append((f"sweep of {name}", ", ".join(map(js_number, values))))
    return rows + [(f"must catch {name}", bad.text) for name, bad in spec.must_catch.items()]


def _rules(spec: FairnessSpec) -> list[tuple[str, str, str]]:
    limits, rows = spec.fixture.limits, []
    if limits.low is not None and limits.high is not None:
        rows.append(("bounds", f"{brief(limits.low)} <= next_y <= {brief(limits.high)}", "always"))
    if limits.max_step is not None:
        rows.append(("max-step", f"abs(delta_y) <= {brief(limits.max_step)}", "always"))
    if limits.severe_move is not None and limits.continuation is not None:
        when = f"after more than {brief(limits.severe_move)} in the same direction"
        rows.append(("continuation", f"abs(delta_y) <= {brief(limits.continuation)}", when))
    if limits.draws is not None:
        rows.append(("draws", f"calls of random() == {limits.draws}", "always"))
    own = spec.rule_texts.items()
    return rows + [(name, rule["holds"], rule.get("when", "always")) for name, rule in own]


def plots(seen: Measurement, setup: Setup) -> list[Exhibit]:
    if not seen["window"]:
        return []
    limits = setup.limits
    moves = Moves(limits, *zip(*seen["window"], strict=True))
    every = range(len(moves))
    marked = [index for index in every if moves.numbers[index] in seen["marked"]]

    def points(values: Sequence[float], indexes: Sequence[int]) -> list[tuple[float, float]]:
        drawable = (index for index in indexes if abs(values[index]) < _LARGEST_DRAWN)
        return [(moves.numbers[index], float(f"{values[index]:.6g}")) for index in drawable]

    def limit(label: str, value: float | None) -> Series:
        ends = [] if value is None else points([value] * len(moves), (0, -1))
        return Series(label, ends, "limit")

    path = [
        Series("next_y", points(moves.following, every)),
        limit("lower bound", limits.low),
        limit("upper bound", limits.high),
        Series("violations", points(moves.following, marked), "violations"),
    ]
    free = [index for index in every if index not in moves.protected]
    steps = [
        Series("moves", points(moves.sizes, free), "points"),
        Series("moves on after a severe one", points(moves.sizes, moves.protected), "points"),
        limit("maximum step", limits.max_step),
        limit("continuation limit", limits.continuation),
        Series("violations", points(moves.sizes, marked), "violations"),
    ]
    where = f"{setup.group}, transitions {moves.numbers[0]:,} to {moves.numbers[-1]:,}"
    return [
        Plot(f"{title} ({where})", "transition", y_label, [s for s in series if s.points])
        for title, y_label, series in (("Path", "next_y", path), ("Steps", "abs(delta_y)", steps))
    ]
