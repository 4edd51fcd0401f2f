"""Loads the scenarios that the user wrote, and plays one that is a state and a move."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from pytest_failuremap._kinds.shadow.sides.faults import Fault
from pytest_failuremap._kinds.shadow.sides.loader import CodeLoader
from pytest_failuremap._kinds.shadow.spec import ShadowSpec
from pytest_failuremap._kinds.shadow.states.snapshot import MISSING

from .function_sides import FunctionSides
from .step import NO_MOVES, Step

_FOR_FUNCTIONS = "Return {name: (state, move)}. A third item names the hatch that it must need."
_FOR_ENGINES = "Return {name: [move, ...]}."


class Scenario(NamedTuple):
    """A position and a move, for two functions."""

    state: Any
    move: Any
    hatch: Any = MISSING
    """The hatch that it must need, or None if it must need none. MISSING if it does not say."""


def load_scenarios(spec: ShadowSpec, loader: CodeLoader) -> Mapping[str, Any]:
    """Call the contract's `scenarios`. Raises InputError if it fails, or gives the wrong shape."""
    name = spec.scenarios
    if name is None:
        return {}
    function = loader.function(name, "scenarios")
    try:
        with loader.imports():
            scenarios: Mapping[str, Any] = function()
    except Fault as fault:
        raise spec.document.error(fault.message, "Mend it.", at=name.at) from fault.error
    problem = _problem_with(scenarios, for_engines=bool(spec.engines))
    if problem:
        remedy = _FOR_ENGINES if spec.engines else _FOR_FUNCTIONS
        raise spec.document.error(f"{function.name} {problem}", remedy, at=name.at)
    return dict(scenarios)


def play_scenario(sides: FunctionSides, scenario: Scenario) -> Step:
    """Play a scenario's one move, which must be compared, and need the hatch that it names."""
    step = sides.play(scenario.state, scenario.move)
    step.trail = NO_MOVES.then(scenario.move)
    if step.fault:
        return step
    hatches = [hatch.name for hatch in sides.criteria.hatches]
    fault = _unmet_expectation(scenario, step, hatches)
    if fault:
        step.fail(fault)
    return step


def _problem_with(scenarios: Any, *, for_engines: bool) -> str:
    """Say what is wrong with what the `scenarios` function returned. Empty if nothing is."""
    if not isinstance(scenarios, Mapping):
        return f"returned a {type(scenarios).__name__}, not a mapping"
    if not scenarios:
        return "returned no scenarios"
    for label, entry in scenarios.items():
        if not isinstance(label, str):
            return f"gave a scenario the name {label!r}, which is not text"
        if for_engines and not (isinstance(entry, tuple | list) and entry):
            return f"gave `{label}` something other than a list of one or more moves"
        if not for_engines and not _is_state_and_move(entry):
            return f"gave `{label}` something other than a state, a move and perhaps a hatch's name"
    return ""


def _is_state_and_move(entry: Any) -> bool:
    if not isinstance(entry, tuple | list):
        return False
    return len(entry) == 2 or (len(entry) == 3 and isinstance(entry[2], str | None))


def _unmet_expectation(scenario: Scenario, step: Step, hatches: Collection[str]) -> Fault | None:
    """Return a fault if the move was not compared, or did not fit the scenario's `hatch`."""
    assert step.agreement is not None
    status = step.agreement.status
    used = step.agreement.hatches
    if status == "unchecked":
        return Fault("unchecked", "compared nothing: `applies` turns this move down")
    if scenario.hatch is MISSING or scenario.hatch in used:
        return None
    if scenario.hatch is None and not used:
        return None
    wanted = "match strictly" if scenario.hatch is None else f"need the hatch {scenario.hatch}"
    if scenario.hatch is not None and scenario.hatch not in hatches:
        return Fault("wrong-hatch", f"must {wanted}, but the contract has no such hatch")
    happened = f"was excused by {' and '.join(used)}" if used else f"{status} without it"
    return Fault("wrong-hatch", f"must {wanted}, but {happened}")
