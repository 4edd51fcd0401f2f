"""Finds the flaws of a case: where it is not what it says it is, or its checks show nothing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pytest_failuremap._model.text import clip, plural
from pytest_failuremap._source.script import Script

from .catches import failure_words, is_listed
from .child.harness import MOST_CHECKS, SCRIPT_FILE
from .flaw import RESTORE_RECORD, Flaw
from .formats.assembly import defines
from .formats.stages import WRONG_STAGES, digest
from .repairs import Repair
from .run.observation import Observation
from .run.stage_runner import StageRunner
from .same_checks import differences_from_broken, differences_of_fixed, labels_made
from .written.discarded import discarded_comparisons
from .written.own_check import cannot_fail
from .written.unrun import first_unrun


def flaws(
    runner: StageRunner, data: Mapping[str, Any], repair: Repair | None = None
) -> Iterator[Flaw]:
    """Yield what is wrong with a case. Take only the first: each step relies on those before it.

    `data` is the case's document. The repair is not judged here. It is run only to see whether it
    gets to a check that the known-bad code does not, or whether `check` can fail.
    """
    for stage in runner.stages.values():
        if stage.sha256 and stage.sha256.lower() != digest(stage.source):
            problem = f"the source of {stage.name} does not match its recorded sha256"
            yield Flaw(problem, RESTORE_RECORD)
    if len(runner.labels) > MOST_CHECKS:
        yield Flaw(f"the case is over the limit of {MOST_CHECKS:,} checks", "Split it.")
        return
    wrong_stages = [name for name in WRONG_STAGES if name in runner.stages]
    for name in wrong_stages:
        for fault in script_faults(runner, name):
            yield script_flaw(runner, name, fault)
        yield from _false_summary(runner, name, data)
    yield from _discarded_results(runner)
    yield from _check_that_cannot_fail(runner, data, repair)
    yield from _unrun_checks(runner, data, repair)
    yield from _wrong_counts(runner, data)
    if "attempt" in wrong_stages:
        yield from differences_from_broken(runner, "attempt")
    if "fixed" in runner.stages:
        yield from differences_of_fixed(runner)
    for name in wrong_stages:
        yield from _uncaught(runner, name)
    if data.get("fails_with"):
        yield from _unlisted_failures(runner, data["fails_with"])


def script_faults(runner: StageRunner, name: str) -> list[Observation]:
    """Return the failures of a known-bad stage that show a mistake in the case, and not its bug.

    Either the script does not load, or the checks are at fault, as with a misspelt name.
    """
    run = runner.run(name)
    return [fault for fault in run.faults if fault is run.unloadable or fault.is_script_error]


def script_flaw(runner: StageRunner, name: str, fault: Observation) -> Flaw:
    """Put one of `script_faults` into words."""
    if fault.is_script_error:
        return Flaw(f"the checks do not run: the script {fault.message}", "Mend the checks.")
    lines = [frame.line for frame in fault.frames if frame.filename == SCRIPT_FILE]
    if lines and runner.stages[name].origin(lines[0]).field == "setup":
        return Flaw(f"setup does not load: {fault.message}", "Mend it.")
    problem = f"{name} does not load: {fault.message}"
    return Flaw(problem, "Mend it: only code that runs can be caught.")


def _false_summary(runner: StageRunner, name: str, data: Mapping[str, Any]) -> Iterator[Flaw]:
    """Yield a flaw if the record says that a stage passed, and lists a check that it failed."""
    verification = data.get("verification") or {}
    summary = verification.get(name) or {}
    recorded = runner.stages[name].recorded or ()
    if summary.get("passed") is True and not all(seen["passed"] for seen in recorded):
        problem = f"{name} is recorded as passing, but not all of its observations are"
        yield Flaw(problem, RESTORE_RECORD)


def _discarded_results(runner: StageRunner) -> Iterator[Flaw]:
    """Yield a flaw for each comparison of the short form whose result is thrown away."""
    script = _short_form_script(runner)
    if script is None:
        return
    code_lines = runner.stages["broken"].code_lines()
    for node in discarded_comparisons(script, runner.entry, code_lines):
        place, text = _line_of_broken(runner, node.lineno)
        problem = f"{place}: the result of `{text}` is thrown away"
        yield Flaw(problem, "Write it as `check(label, actual, expected)`.")


def _check_that_cannot_fail(
    runner: StageRunner, data: Mapping[str, Any], repair: Repair | None
) -> Iterator[Flaw]:
    """Yield a flaw if a short form defines a `check` of its own that passes any value."""
    script = _short_form_script(runner)
    if script is None:
        return
    has_own_check = any(defines(data.get(key, ""), "check") for key in ("setup", "checks"))
    if has_own_check and cannot_fail(runner, repair):
        definition = script.statements[script.binders("check")[-1]]
        place, _ = _line_of_broken(runner, definition.lineno)
        yield Flaw(
            f"{place}: this `check` passes whatever value it is given",
            "Make it return False or raise. If it can, add an `attempt` that it fails.",
        )


def _unrun_checks(
    runner: StageRunner, data: Mapping[str, Any], repair: Repair | None
) -> Iterator[Flaw]:
    """Yield a flaw for the first check or assertion that is written, and never runs."""
    other_n = data.get("variants", [])[1:]
    unrun = first_unrun(runner, repair, other_n)
    if unrun is None:
        return
    place, text = _line_of_broken(runner, unrun.site.lineno)
    problem = f"{place}: `{text}` is never run"
    if unrun.uncalled:
        problem += f", as nothing runs `{unrun.uncalled}`"
        yield Flaw(problem, "Call it, or move the checks out of it.")
    else:
        yield Flaw(f"{problem}, in any stage", "Make it run, or remove it.")


def _short_form_script(runner: StageRunner) -> Script | None:
    """Return the broken stage's script. None if the case is published, or is not Python."""
    return runner.script("broken") if runner.stages["broken"].is_short else None


def _line_of_broken(runner: StageRunner, line: int) -> tuple[str, str]:
    """Return the place and the text of a line of the broken stage's script."""
    script = runner.script("broken")
    assert script is not None
    place = runner.stages["broken"].place(line)
    return place, clip(script.lines[line - 1].strip(), 70)


def _wrong_counts(runner: StageRunner, data: Mapping[str, Any]) -> Iterator[Flaw]:
    """Yield a flaw if the case makes no checks, or not as many as its record says."""
    made = len(labels_made(runner, "broken"))
    if not made:
        yield Flaw("the case has no checks", "Add a line `check(label, solve(...), expected)`.")
    declared = data.get("checks")  # a count in the published form, and code in the short one
    if isinstance(declared, int) and declared != made:
        problem = f"the record says {plural(declared, 'check')}, but broken makes {made}"
        yield Flaw(problem, RESTORE_RECORD)
    for name, stage in runner.stages.items():
        if stage.recorded and len(stage.recorded) != made:
            recorded = plural(len(stage.recorded), "recorded observation")
            yield Flaw(f"{name} has {recorded} for {plural(made, 'check')}", RESTORE_RECORD)


def _uncaught(runner: StageRunner, name: str) -> Iterator[Flaw]:
    """Yield a flaw if no check catches a known-bad stage."""
    failures = [seen for seen in runner.observe(name) if not seen.passed]
    if not failures:
        problem = f"{name} passes every check, so they do not catch it"
        yield Flaw(problem, "Add a check that it fails.")
    elif not any(seen.is_catch for seen in failures):
        yield Flaw(
            f"no check would fail a repair that did what {name} does",
            "Add one. Enums, dataclasses and subclasses are compared by content alone.",
        )


def _unlisted_failures(runner: StageRunner, fails_with: Sequence[str]) -> Iterator[Flaw]:
    """Yield a flaw if `broken` fails in none of the ways that `fails_with` lists."""
    failures = [seen for seen in runner.observe("broken") if not seen.passed and seen.is_catch]
    if any(is_listed(failure_words(seen), fails_with) for seen in failures):
        return
    usual_words = dict.fromkeys(failure_words(seen)[0] for seen in failures)
    yield Flaw(
        f"broken fails with {', '.join(usual_words)}, "
        f"but `fails_with` says {', '.join(fails_with)}",
        "Mend the stage, or the list.",
    )
