"""Lines up what a run saw with the case's labels, even if some statements failed on the way.

That takes the script's layout: which top-level statement makes which check.
"""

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
    """Read the layout from the script. None unless each check is one call with a literal label."""
    if script is None:
        return None
    check_definitions = script.binders("check")
    if len(check_definitions) != 1:
        return None
    if is_short and spellings_of_raises(script):
        return None
    last_to_load = load_boundary(script, entry)
    places = []
    for position, node in enumerate(statements_to_run(script, entry, is_short=is_short)):
        label = _literal_label(node)
        if label is not None and position > last_to_load and is_plain_check(script, node):
            places.append(Place(position, label))
        elif position != check_definitions[0] and _may_check(node, script.text(node)):
            return None
    return places or None


def observed_layout(
    run: StageTranscript, script: Script | None, run_for_labels: Callable[[], StageTranscript]
) -> list[Place]:
    """Take the layout from a run of the stage.

    Where that was cut short, a second run with a stand-in for `solve` finds the missing labels.
    """
    stand_in_steps = {}
    if run.faults and not run.unloadable:
        stand_in_steps = run_for_labels().steps
    places = []
    for position, step in run.steps.items():
        labels = [seen.label or "" for seen in step.checks]
        if script and step.fault and 0 <= position < len(script.statements):
            node = script.statements[position]
            missed = stand_in_steps.get(position, StatementResult()).checks[len(labels) :]
            labels += [seen.label or "" for seen in missed]
            if not labels and "check" in used_names(node):
                labels = [_literal_label(node) or ""]
        places += [Place(position, label) for label in labels]
    return places


def line_up(
    run: StageTranscript, labels: Sequence[str], layout: Callable[[], list[Place]]
) -> list[Observation]:
    """Return one observation for each label. `layout` is called only if the run has gaps.

    A failure that belongs to no label is a stray. If every check passed, the first stray takes the
    last check's place, so that a run in which anything went wrong never passes.
    """
    if run.unloadable:
        return [run.unloadable] * len(labels)
    lined_up = run.checks
    strays: list[Observation] = []
    if run.faults or [seen.label for seen in lined_up] != list(labels):
        checks_due = Counter(place.statement for place in layout())
        lined_up, strays = _line_up_by_statement(run, checks_due)
        strays += _unplanned_failures(lined_up[len(labels) :])
        lined_up = _fitted(lined_up, len(labels))
    if run.exit_failed:
        message = "passed, but the script then exited with an error code"
        strays.append(Observation("exited", message=message))
    if strays and lined_up and all(seen.passed for seen in lined_up):
        lined_up[-1] = strays[0]
    return lined_up


def _line_up_by_statement(
    run: StageTranscript, checks_due: Counter[int]
) -> tuple[list[Observation], list[Observation]]:
    """Return the observations in the order of the layout, and the strays.

    `checks_due` says how many checks each statement should make, by position. A fault takes the
    place of the first check that it prevented, and any others count as not reached.
    """
    lined_up: list[Observation] = []
    strays: list[Observation] = []
    earlier_fault = None
    for position in sorted(checks_due.keys() | run.steps.keys()):
        step = run.steps.get(position, StatementResult())
        count = checks_due[position]
        strays += _unplanned_failures(step.checks[count:])
        if not count:
            # `solve(data)` on a line of its own belongs to the check that follows it.
            earlier_fault = earlier_fault or step.fault
            continue
        made = step.checks[:count]
        if step.fault and len(made) < count:
            made.append(step.fault)
        elif step.fault:
            strays.append(_after_the_checks(step.fault))
        made = _fitted(made, count)
        if earlier_fault:
            made[0] = earlier_fault
            earlier_fault = None
        lined_up += made
    if earlier_fault:
        strays.append(_after_the_checks(earlier_fault))
    return lined_up, strays


def _fitted(observations: list[Observation], count: int) -> list[Observation]:
    """Cut a list to `count` observations, or fill it up with ones that were not reached."""
    return observations[:count] + [_NOT_REACHED] * (count - len(observations))


def _unplanned_failures(extra: list[Observation]) -> list[Observation]:
    """Return the failures among checks that have no label to go with, reworded to say so."""
    failures = []
    for seen in extra:
        if seen.passed:
            continue
        if seen.label is None:
            failures.append(seen)
        else:
            message = f'fails "{seen.label}", a check that the broken stage never makes'
            failures.append(replace(seen, label=None, message=message))
    return failures


def _after_the_checks(fault: Observation) -> Observation:
    """Reword a fault that came after its checks. It is a catch only if `solve` was called."""
    message = f"passed, but the script then {fault.message}"
    return replace(fault, message=message, is_catch=bool(fault.calls))


def _literal_label(node: ast.stmt) -> str | None:
    """Return the "a" of the statement `check("a", ...)`. None for any other statement."""
    match node:
        case ast.Expr(ast.Call(ast.Name("check"), [ast.Constant(str(label)), *_])):
            return label
    return None


def _may_check(node: ast.stmt, text: str) -> bool:
    """Whether a statement uses `check` or the log. Its `text` rules most out without a walk."""
    if "check" not in text and "observations" not in text:
        return False
    return bool(used_names(node) & {"check", "observations"})
