"""Which statement makes which check, so that a run with gaps still lines up with the labels."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from pytest_failuremap._kinds.case.child.harness import load_boundary, statements_to_run
from pytest_failuremap._kinds.case.child.raises import spellings_of_raises
from pytest_failuremap._kinds.case.child.sites import is_plain_check
from pytest_failuremap._source.names import used_names
from pytest_failuremap._source.script import Script

from .events import StageTranscript, StatementResult
from .observation import Observation

_NOT_REACHED = Observation("not-reached", message="was not reached", is_catch=False)


class Place(NamedTuple):
    """One check: the position of the top-level statement that makes it, and its label."""

    statement: int
    label: str


def written_layout(script: Script | None, entry: str, *, is_short: bool) -> list[Place] | None:
    """Read the layout from the script, if every check is a statement with a literal label."""
    if script is None or len(definers := script.binders("check")) != 1:
        return None
    if is_short and spellings_of_raises(script):
        return None
    loaded = load_boundary(script, entry)
    places = []
    for position, node in enumerate(statements_to_run(script, entry, is_short=is_short)):
        label = _literal_label(node)
        if label is not None and position > loaded and is_plain_check(script, node):
            places.append(Place(position, label))
        elif position != definers[0] and _may_check(node, script.text(node)):
            return None
    return places or None


def observed_layout(
    run: StageTranscript, script: Script | None, labels_only: Callable[[], StageTranscript]
) -> list[Place]:
    """Take the layout from a run of the stage.

    Where that was cut short, a second run with a stand-in for `solve` finds the missing labels.
    """
    stand_in = labels_only().steps if run.faults and not run.unloadable else {}
    places = []
    for position, step in run.steps.items():
        labels = [seen.label or "" for seen in step.checks]
        if script and step.fault and 0 <= position < len(script.statements):
            node = script.statements[position]
            missed = stand_in.get(position, StatementResult()).checks[len(labels) :]
            labels += [seen.label or "" for seen in missed]
            if not labels and "check" in used_names(node):
                labels = [_literal_label(node) or ""]
        places += [Place(position, label) for label in labels]
    return places


def line_up(
    run: StageTranscript, labels: Sequence[str], layout: Callable[[], list[Place]]
) -> list[Observation]:
    """One observation for each label. Nothing that went wrong in the run is left out of all."""
    if run.unloadable:
        return [run.unloadable] * len(labels)
    checks = run.checks
    if not run.faults and [seen.label for seen in checks] == list(labels):
        lined_up, strays = checks, list[Observation]()
    else:
        lined_up, strays = _by_statement(run, Counter(place.statement for place in layout()))
        strays += [_unplanned(seen) for seen in lined_up[len(labels) :] if not seen.passed]
        lined_up = [*lined_up, *[_NOT_REACHED] * len(labels)][: len(labels)]
    if run.exit_failed:
        message = "passed, but the script then exited with an error code"
        strays.append(Observation("exited", message=message))
    if strays and lined_up and all(seen.passed for seen in lined_up):
        lined_up[-1] = strays[0]
    return lined_up


def _by_statement(
    run: StageTranscript, owed: Counter[int]
) -> tuple[list[Observation], list[Observation]]:
    """The observations in their places, and the failures that have no place."""
    lined_up: list[Observation] = []
    strays: list[Observation] = []
    earlier_fault = None
    for position in sorted(owed.keys() | run.steps.keys()):
        step, count = run.steps.get(position, StatementResult()), owed[position]
        strays += [_unplanned(seen) for seen in step.checks[count:] if not seen.passed]
        if not count:
            # `solve(data)` on a line of its own belongs to the check that follows it.
            earlier_fault = earlier_fault or step.fault
            continue
        made = step.checks[:count]
        if step.fault and len(made) < count:
            made.append(step.fault)
        elif step.fault:
            strays.append(_afterwards(step.fault))
        made += [_NOT_REACHED] * (count - len(made))
        lined_up += [earlier_fault or made[0], *made[1:]]
        earlier_fault = None
    return lined_up, strays + ([_afterwards(earlier_fault)] if earlier_fault else [])


def _unplanned(seen: Observation) -> Observation:
    message = f'fails "{seen.label}", a check that the broken stage never makes'
    return replace(seen, label=None, message=message) if seen.label is not None else seen


def _afterwards(fault: Observation) -> Observation:
    message = f"passed, but the script then {fault.message}"
    return replace(fault, message=message, is_catch=bool(fault.calls))


def _literal_label(node: ast.stmt) -> str | None:
    match node:
        case ast.Expr(ast.Call(ast.Name("check"), [ast.Constant(str(label)), *_])):
            return label
    return None


def _may_check(node: ast.stmt, text: str) -> bool:
    if "check" not in text and "observations" not in text:
        return False
    return bool(used_names(node) & {"check", "observations"})
