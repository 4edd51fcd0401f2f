"""Whether a case is what it says that it is, and still shows anything."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pytest_failuremap._model.text import clip, plural
from pytest_failuremap._source.names import is_definition, used_names
from pytest_failuremap._source.script import parse_script
from pytest_failuremap._values.show import are_equal, show

from .catches import failure_words, is_listed
from .child.harness import MOST_CHECKS, SCRIPT_FILE, without_closing
from .drift import is_as_recorded
from .formats.assembly import defines
from .formats.stages import WRONG_STAGES, digest
from .repairs import Repair
from .run.observation import Observation
from .run.stage_runner import StageRunner
from .written.discarded import discarded_comparisons
from .written.own_check import cannot_fail
from .written.unrun import first_unrun

Flaw = tuple[str, str]
"""What is wrong, and the remedy."""

_RESTORE = "Restore the record, or record it again."
_WRITTEN = ("setup", "checks")
_SAME_CHECKS = "Give every stage the same checks."


def flaws(
    runner: StageRunner, data: Mapping[str, Any], repair: Repair | None = None
) -> Iterator[Flaw]:
    """What is wrong with a case. Take only the first: each step relies on the ones before it.

    The repair is not judged here. It is run only if some check runs with no other code.
    """
    for stage in runner.stages.values():
        if stage.sha256 and stage.sha256.lower() != digest(stage.source):
            yield f"the source of {stage.name} does not match its recorded sha256", _RESTORE
    if len(runner.labels) > MOST_CHECKS:
        yield f"the case is over the limit of {MOST_CHECKS:,} checks", "Split it."
        return
    wrong = [name for name in WRONG_STAGES if name in runner.stages]
    for name in wrong:
        for fault in script_faults(runner, name):
            yield script_flaw(runner, name, fault)
        yield from _summary_flaws(runner, name, data)
    yield from _idle_checks(runner, data, repair)
    labels = _labels_made(runner, "broken")
    if not labels:
        yield "the case has no checks", "Add a line `check(label, solve(...), expected)`."
    if isinstance(data.get("checks"), int) and data["checks"] != len(labels):
        yield (
            f"the record says {plural(data['checks'], 'check')}, but broken makes {len(labels)}",
            _RESTORE,
        )
    for name, stage in runner.stages.items():
        if stage.recorded and len(stage.recorded) != len(labels):
            count = plural(len(stage.recorded), "recorded observation")
            yield f"{name} has {count} for {plural(len(labels), 'check')}", _RESTORE
    if "attempt" in wrong:
        yield from _differences(runner, "attempt")
    if "fixed" in runner.stages:
        yield from _fixed_differences(runner)
    for name in wrong:
        yield from _uncaught(runner, name)
    if fails_with := data.get("fails_with"):
        yield from _unlisted_failures(runner, fails_with)


def script_faults(runner: StageRunner, name: str) -> list[Observation]:
    """What went wrong in a known-bad stage's run through the case's own fault, not its bug."""
    run = runner.run(name)
    return [fault for fault in run.faults if fault is run.unloadable or fault.is_script_error]


def script_flaw(runner: StageRunner, name: str, fault: Observation) -> Flaw:
    """Put one of `script_faults` into words."""
    if fault.is_script_error:
        return f"the checks do not run: the script {fault.message}", "Mend the checks."
    lines = [frame.line for frame in fault.frames if frame.filename == SCRIPT_FILE]
    if lines and runner.stages[name].origin(lines[0]).field == "setup":
        return f"setup does not load: {fault.message}", "Mend it."
    return f"{name} does not load: {fault.message}", "Mend it: only code that runs can be caught."


def _summary_flaws(runner: StageRunner, name: str, data: Mapping[str, Any]) -> Iterator[Flaw]:
    run = (data.get("verification") or {}).get(name) or {}
    recorded = runner.stages[name].recorded
    if run.get("passed") is True and recorded and not all(seen["passed"] for seen in recorded):
        yield f"{name} is recorded as passing, but not all of its observations are", _RESTORE


def _idle_checks(
    runner: StageRunner, data: Mapping[str, Any], repair: Repair | None
) -> Iterator[Flaw]:
    """Checks that look as if they judge, and do not."""
    code_lines = runner.stages["broken"].code_lines()
    script = runner.script("broken") if code_lines else None
    for node in discarded_comparisons(script, runner.entry, code_lines) if script else ():
        place, text = _line_of_broken(runner, node.lineno)
        problem = f"{place}: the result of `{text}` is thrown away"
        yield problem, "Write it as `check(label, actual, expected)`."
    has_own_check = any(defines(data.get(key, ""), "check") for key in _WRITTEN if script)
    if script and has_own_check and cannot_fail(runner, repair):
        place, _ = _line_of_broken(runner, script.statements[script.binders("check")[-1]].lineno)
        yield (
            f"{place}: this `check` passes whatever value it is given",
            "Make it return False or raise. If it can, add an `attempt` that it fails.",
        )
    if unrun := first_unrun(runner, repair, data.get("variants", [])[1:]):
        place, text = _line_of_broken(runner, unrun.site.lineno)
        problem = f"{place}: `{text}` is never run"
        if unrun.uncalled:
            problem += f", as nothing runs `{unrun.uncalled}`"
            yield problem, "Call it, or move the checks out of it."
        else:
            yield f"{problem}, in any stage", "Make it run, or remove it."


def _line_of_broken(runner: StageRunner, line: int) -> tuple[str, str]:
    """The place and the text of a line of the broken stage's script."""
    script = runner.script("broken")
    assert script is not None
    place = runner.stages["broken"].place(line)
    return place, clip(script.lines[line - 1].strip(), 70)


def _labels_made(runner: StageRunner, name: str) -> list[str]:
    run = runner.run(name)
    if run.faults:
        return [place.label for place in runner.layout(name)]
    return [seen.label or "" for seen in run.checks]


def _differences(runner: StageRunner, name: str) -> Iterator[Flaw]:
    ours, theirs = _labels_made(runner, "broken"), _labels_made(runner, name)
    were_cut_short = runner.run("broken").faults or runner.run(name).faults
    if ours != theirs and not (were_cut_short and _have_one_harness(runner, name)):
        for position, (one, other) in enumerate(zip(ours, theirs, strict=False), 1):
            if one != other:
                yield (
                    f'check {position} is "{one}" in broken, but "{other}" in {name}',
                    _SAME_CHECKS,
                )
        yield (
            f"broken makes {plural(len(ours), 'check')}, but {name} makes {len(theirs)}",
            _SAME_CHECKS,
        )
    for first, second in zip(runner.observe("broken"), runner.observe(name), strict=False):
        if not (first.values and second.values):
            continue
        wanted, also_wanted = first.values.expected, second.values.expected
        if are_equal(wanted, also_wanted) or show(wanted) == show(also_wanted):
            continue
        # With the same harness, the expected value must itself have come from `solve`.
        if not _have_one_harness(runner, name):
            values = f"{show(wanted, 60)} in broken, but {show(also_wanted, 60)} in {name}"
            yield f'"{first.label}" expects {values}', _SAME_CHECKS
        return


def _fixed_differences(runner: StageRunner) -> Iterator[Flaw]:
    fixed = runner.stages["fixed"]
    if fixed.source != fixed.script:  # the short form has one set of checks
        return
    if not _shares_text_around_solve(runner):
        if not runner.run("fixed").unloadable:  # the repair's own items report that
            yield from _differences(runner, "fixed")
        return
    for seen, recorded in zip(runner.observe("broken"), fixed.recorded or (), strict=False):
        if seen.label is not None and seen.label != str(recorded["check"]):
            yield f'"{seen.label}" is recorded as "{recorded["check"]}" for fixed', _RESTORE
        if seen.values and not is_as_recorded(seen.values.expected, recorded.get("expected")):
            own = runner.final_values("fixed")
            if not any(is_as_recorded(v.expected, recorded.get("expected")) for v in own):
                yield f'"{seen.label}" has another expected value recorded for fixed', _RESTORE


def _shares_text_around_solve(runner: StageRunner) -> bool:
    """A quick test that spares most members' records a fourth run."""
    parts = []
    for name in ("broken", "fixed"):
        above, found, rest = runner.stages[name].script.partition(f"\ndef {runner.entry}(")
        lines = rest.split("\n")[1:]
        ends = (i for i, line in enumerate(lines) if line[:1].isalpha())
        parts.append((above, lines[next(ends, 0) :]) if found else (name, []))
    return parts[0] == parts[1]


def _have_one_harness(runner: StageRunner, name: str) -> bool:
    """Whether two stages' scripts are the same but for imports and the code under test."""
    harnesses = []
    for stage in (runner.stages["broken"], runner.stages[name]):
        script = parse_script(stage.script)
        if stage.source != stage.script or script is None:
            return stage.source != stage.script
        nodes = without_closing(script, runner.entry)
        kept = [
            n for n in nodes if not is_definition(n) or used_names(n) & {"check", "observations"}
        ]
        harnesses.append([ast.dump(node) for node in kept])
    return harnesses[0] == harnesses[1]


def _uncaught(runner: StageRunner, name: str) -> Iterator[Flaw]:
    failures = [seen for seen in runner.observe(name) if not seen.passed]
    if not failures:
        yield f"{name} passes every check, so they do not catch it", "Add a check that it fails."
    if failures and not any(seen.is_catch for seen in failures):
        yield (
            f"no check would fail a repair that did what {name} does",
            "Add one. Enums, dataclasses and subclasses are compared by content alone.",
        )


def _unlisted_failures(runner: StageRunner, fails_with: Sequence[str]) -> Iterator[Flaw]:
    failures = [seen for seen in runner.observe("broken") if not seen.passed and seen.is_catch]
    words = [failure_words(seen) for seen in failures]
    if not any(is_listed(each, fails_with) for each in words):
        found = ", ".join(dict.fromkeys(each[0] for each in words))
        yield (
            f"broken fails with {found}, but `fails_with` says {', '.join(fails_with)}",
            "Mend the stage, or the list.",
        )
