"""Faults and violations as failed results."""

from __future__ import annotations

import math
from collections.abc import Mapping

from pytest_failuremap._kinds.fairness.engine.lead_up import aligned
from pytest_failuremap._kinds.fairness.engine.observation import (
    GeneratorFault,
    RuleTally,
    Violation,
)
from pytest_failuremap._model.result import Result


def faulted(fault: GeneratorFault) -> Result:
    details = [(label, text) for label, text in fault["details"]]
    return Result("failed", fault["message"], details, status=fault["status"])


def violated(tally: RuleTally, *, opening: str = "", noun: str = "transitions") -> Result:
    first = tally["first"]
    assert first is not None
    details = [(label, text) for label, text in first["details"]]
    status = "violation"
    if first["place"]:
        count = f"{tally['violations']:,} of the {tally['applied']:,} {noun} that it applied to"
        details += [("broken in", count), ("lead-up", aligned(first["table"]))]
    elif first["table"]:
        details.append(("shares", aligned(first["table"])))
    elif first["is_undefined"]:
        status = "could-not-tell"
    return Result("failed", opening + headline(first), details, status=status)


def headline(violation: Violation) -> str:
    return f"{violation['place']} {violation['message']}".strip()


def finite(figures: Mapping[str, float]) -> dict[str, float]:
    """Leave out what JSON cannot hold: the distance between two finite positions can overflow."""
    return {name: value for name, value in figures.items() if math.isfinite(value)}
