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


def fault_result(fault: GeneratorFault) -> Result:
    """Return the failure of a run that ended early."""
    details = [(label, text) for label, text in fault["details"]]
    return Result("failed", fault["message"], details, status=fault["status"])


def violation_result(tally: RuleTally, *, prefix: str = "", noun: str = "transitions") -> Result:
    """Return the failure of a broken rule, with its first violation.

    `prefix` goes before the message, and `noun` names what the tally counts.
    """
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
    return Result("failed", prefix + headline(first), details, status=status)


def headline(violation: Violation) -> str:
    """Put a violation in one line, such as `transition 23 moved 170, over ...`."""
    return f"{violation['place']} {violation['message']}".strip()


def finite_figures(figures: Mapping[str, float]) -> dict[str, float]:
    """Leave out what JSON cannot hold: the distance between two finite positions can overflow."""
    return {name: value for name, value in figures.items() if math.isfinite(value)}
