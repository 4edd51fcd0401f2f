"""Finds where a case's stages do not make the same checks.

In the published form each stage has its own copy of the checks, and the copies may differ.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from pytest_failuremap._model.text import plural
from pytest_failuremap._source.names import is_definition, used_names
from pytest_failuremap._source.script import parse_script
from pytest_failuremap._values.show import are_equal, show

from .child.harness import without_closing
from .child.load_repair import HARNESS_NAMES
from .drift import is_as_recorded
from .flaw import RESTORE_RECORD, Flaw
from .run.stage_runner import StageRunner

_SAME_CHECKS = "Give every stage the same checks."


def labels_made(runner: StageRunner, name: str) -> list[str]:
    """Return the labels of the checks that a stage makes, or would make but for its faults."""
    run = runner.run(name)
    if run.faults:
        return [place.label for place in runner.layout(name)]
    return [seen.label or "" for seen in run.checks]


def differences_from_broken(runner: StageRunner, name: str) -> Iterator[Flaw]:
    """Run a stage, and yield the ways in which its checks differ from the broken stage's."""
    yield from _label_differences(runner, name)
    yield from _expected_value_differences(runner, name)


def differences_of_fixed(runner: StageRunner) -> Iterator[Flaw]:
    """Yield the ways in which the checks of a published `fixed` differ from the broken stage's.

    If the two scripts differ only in `solve`, what is recorded for `fixed` is compared instead,
    which spares most records a run.
    """
    if runner.stages["fixed"].source != runner.stages["fixed"].script:
        return  # the short form has one set of checks
    around_broken = _text_around_solve(runner, "broken")
    if around_broken is not None and around_broken == _text_around_solve(runner, "fixed"):
        yield from _differences_from_record_of_fixed(runner)
    elif not runner.run("fixed").unloadable:  # the repair's own items report that
        yield from differences_from_broken(runner, "fixed")


def _label_differences(runner: StageRunner, name: str) -> Iterator[Flaw]:
    """Yield a flaw wherever a stage's labels, or their number, differ from the broken stage's."""
    in_broken = labels_made(runner, "broken")
    in_other = labels_made(runner, name)
    if in_broken == in_other:
        return
    was_cut_short = runner.run("broken").faults or runner.run(name).faults
    # If the scripts have the same checks, the labels differ only because a run failed midway.
    if was_cut_short and _has_checks_of_broken(runner, name):
        return
    for number, (one, other) in enumerate(zip(in_broken, in_other, strict=False), start=1):
        if one != other:
            problem = f'check {number} is "{one}" in broken, but "{other}" in {name}'
            yield Flaw(problem, _SAME_CHECKS)
    problem = f"broken makes {plural(len(in_broken), 'check')}, but {name} makes {len(in_other)}"
    yield Flaw(problem, _SAME_CHECKS)


def _expected_value_differences(runner: StageRunner, name: str) -> Iterator[Flaw]:
    """Yield the first check that expects one value in `broken`, and another in this stage."""
    for in_broken, in_other in zip(runner.observe("broken"), runner.observe(name), strict=False):
        if not (in_broken.values and in_other.values):
            continue
        one = in_broken.values.expected
        other = in_other.values.expected
        if are_equal(one, other) or show(one) == show(other):
            continue
        # With the same checks, the expected value must itself have come from `solve`.
        if not _has_checks_of_broken(runner, name):
            values = f"{show(one, 60)} in broken, but {show(other, 60)} in {name}"
            yield Flaw(f'"{in_broken.label}" expects {values}', _SAME_CHECKS)
        return


def _differences_from_record_of_fixed(runner: StageRunner) -> Iterator[Flaw]:
    """Compare the broken stage's labels and expected values with those recorded for `fixed`."""
    records = runner.stages["fixed"].recorded or ()
    for seen, recorded in zip(runner.observe("broken"), records, strict=False):
        if seen.label is not None and seen.label != str(recorded["check"]):
            problem = f'"{seen.label}" is recorded as "{recorded["check"]}" for fixed'
            yield Flaw(problem, RESTORE_RECORD)
        expected = recorded.get("expected")
        if not seen.values or is_as_recorded(seen.values.expected, expected):
            continue
        # The value may come from `solve`, or change before the script ends. Only a run can tell.
        final_values = runner.final_values("fixed")
        if not any(is_as_recorded(values.expected, expected) for values in final_values):
            problem = f'"{seen.label}" has another expected value recorded for fixed'
            yield Flaw(problem, RESTORE_RECORD)


def _text_around_solve(runner: StageRunner, name: str) -> tuple[str, list[str]] | None:
    """Return a script's text above `def solve(`, and its lines below that function.

    This does not parse: the function ends at the first line that starts with a letter. None if
    there is no such `def`.
    """
    above, definition, rest = runner.stages[name].script.partition(f"\ndef {runner.entry}(")
    if not definition:
        return None
    lines = rest.split("\n")[1:]
    for index, line in enumerate(lines):
        if line[:1].isalpha():
            return above, lines[index:]
    return above, lines


def _has_checks_of_broken(runner: StageRunner, name: str) -> bool:
    """Whether a stage's script has the same checks as the broken stage's, judged by syntax.

    Only the statements that `_is_part_of_checks` accepts are compared.
    """
    dumps = []
    for stage in (runner.stages["broken"], runner.stages[name]):
        if stage.source != stage.script:
            return True  # the short form has one set of checks
        script = parse_script(stage.script)
        if script is None:
            return False
        statements = without_closing(script, runner.entry)
        dumps.append([ast.dump(node) for node in statements if _is_part_of_checks(node)])
    return dumps[0] == dumps[1]


def _is_part_of_checks(node: ast.stmt) -> bool:
    """Whether a statement is not a definition or an import, or uses `check` or the log."""
    return not is_definition(node) or bool(used_names(node) & HARNESS_NAMES)
