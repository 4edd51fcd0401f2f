"""Hand-made positions, and what each demands of the hatches."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..sides.faults import Fault
from ..states.snapshot import MISSING
from .step import Step


class Scenario(NamedTuple):
    state: Any
    move: Any
    hatch: Any = MISSING
    """The hatch that it must need, or None if it must need none."""


def problem_with_scenarios(found: Any) -> str:
    if not isinstance(found, Mapping):
        return f"returned a {type(found).__name__}, not a mapping"
    for label, entry in found.items():
        if not isinstance(label, str):
            return f"gave a scenario the name {label!r}, which is not text"
        is_entry = isinstance(entry, tuple | list) and len(entry) in (2, 3)
        if not is_entry or not all(isinstance(hatch, str | None) for hatch in entry[2:]):
            return f"gave `{label}` something other than a state, a move and perhaps a hatch's name"
    return "" if found else "returned no scenarios"


def unmet_expectation(scenario: Scenario, step: Step, hatches: Iterable[str]) -> Fault | None:
    assert step.agreement is not None
    status, used = step.agreement.status, step.agreement.hatches
    if status == "unchecked":
        return Fault("unchecked", "compared nothing: `applies` turns this move down")
    if scenario.hatch is MISSING or scenario.hatch in used or (scenario.hatch is None and not used):
        return None
    wanted = "match strictly" if scenario.hatch is None else f"need the hatch {scenario.hatch}"
    if scenario.hatch not in (None, *hatches):
        return Fault("wrong-hatch", f"must {wanted}, but the contract has no such hatch")
    found = f"was excused by {' and '.join(used)}" if used else f"{status} without it"
    return Fault("wrong-hatch", f"must {wanted}, but {found}")
