"""Faults and violations as failed results."""

from __future__ import annotations

import math
from collections.abc import Mapping

from ...._model.result import Result
from ..child.js_numbers import brief, js_number
from ..child.observation import GeneratorFault, RuleTally, Violation

_HEADER = ("transition", "previous_y", "next_y", "delta_y")


def faulted(fault: GeneratorFault) -> Result:
    details = [(label, text) for label, text in fault["details"]]
    return Result("failed", fault["message"], details, status=fault["status"])


def violated(finding: RuleTally, *, opening: str = "", noun: str = "transitions") -> Result:
    first = finding["first"]
    assert first is not None
    details = [("limit", first["limit"])] if first["limit"] else []
    if first["margin"] is not None:
        details.append(("margin", f"{brief(first['margin'])} past the limit"))
    count = f"{finding['violations']:,} of the {finding['applied']:,} {noun} that it applied to"
    details += [("broken in", count), ("lead-up", lead_up(first))]
    return Result("failed", opening + headline(first), details, status="violation")


def headline(violation: Violation) -> str:
    return f"{violation['place']} {violation['message']}"


def lead_up(violation: Violation) -> str:
    """A table at full precision, so that its last row can be replayed by hand."""
    rows, draws = violation["rows"], violation["draws"]
    table = [
        _HEADER,
        *((str(n), js_number(a), js_number(b), js_number(b - a)) for n, _, a, b in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    notes = ["draws" if any(draws) else "", *[""] * (len(rows) - len(draws))]
    notes += [", ".join(map(js_number, values)) for values in draws]
    return "\n".join(
        "  ".join([*map(str.ljust, row, widths), note]).rstrip()
        for row, note in zip(table, notes, strict=True)
    )


def finite(figures: Mapping[str, float]) -> dict[str, float]:
    """The distance between two finite positions can overflow, and JSON has no word for that."""
    return {name: value for name, value in figures.items() if math.isfinite(value)}
