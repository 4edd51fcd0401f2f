"""From what a check saw to its result, in words for the user."""

from __future__ import annotations

import platform
from collections.abc import Iterator
from dataclasses import replace

from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.result import Outcome, Result, invalid
from pytest_failuremap._model.text import clip, command
from pytest_failuremap._source.parsing import parse_with_warnings
from pytest_failuremap._source.script import parse_script
from pytest_failuremap._values.codec import Opaque
from pytest_failuremap._values.show import are_equal, first_difference, show, without_addresses

from .base import CaseBase
from .catches import accident_of, is_caught_by, is_refused_by_sandbox, warning_for
from .drift import drift, value_drift
from .formats.stages import WRONG_STAGES, Stage
from .integrity import flaws, script_faults, script_flaw
from .repairs import Repair
from .run.observation import Observation
from .run.stage_runner import StageRunner
from .tracebacks import traceback_text

Row = tuple[str, str]

_BRIEF = 50
_OUTPUT_LINES = 20
_SANDBOX_REMEDY = "The sandbox refused this. To allow it, use --failuremap-isolation=process."
_SAME_ANSWER = {"broken": "the bug", "attempt": "the known unsuccessful fix"}


def judge_integrity(case: CaseBase) -> Result:
    """Judge the case itself: it is sound, and its checks catch the known-bad code."""
    runner = case.stage_runner
    stages = [name for name in WRONG_STAGES if name in case.stages]
    flaw = next(flaws(runner, case.data, case.repair), None)
    flaw = flaw or _flaw_of_mark(case)
    if flaw is None:
        warnings = (warning_for(case, name) for name in stages)
        return Result("passed", warning=next(filter(None, warnings), ""))
    for name in stages:
        for fault in script_faults(runner, name):
            if script_flaw(runner, name, fault) == flaw:
                return _script_failure(case, runner, name, fault)
    return _flawed(case, flaw)


def judge_mark(case: CaseBase) -> Result | None:
    """Fail a marked case whose checks catch nothing, for a run that selects only its repair."""
    flaw = _flaw_of_mark(case)
    return _flawed(case, flaw) if flaw else None


def _flaw_of_mark(case: CaseBase) -> tuple[str, str] | None:
    """A mark must not vouch for checks that `broken` fails only by accident."""
    return accident_of(case, "broken") if case.standing == "expected-pass" else None


def _flawed(case: CaseBase, flaw: tuple[str, str]) -> Result:
    problem, remedy = flaw
    place = f"{case.document.shown_path}:{case.document.line}"
    return Result("failed", problem, [("case", place), ("remedy", remedy)], status="invalid")


def _script_failure(case: CaseBase, runner: StageRunner, name: str, fault: Observation) -> Result:
    """The result of a fault in the case's own code. Every check that it stops says the same."""
    if fault.status == "syntax-error" and (error := _field_that_does_not_compile(case)):
        return invalid(error)
    problem, remedy = script_flaw(runner, name, fault)
    rows = [("case", f"{case.document.shown_path}:{case.document.line}")]
    if traceback := traceback_text(case.context, runner.stages[name], fault.frames):
        rows = [("traceback", traceback)]
    if is_refused_by_sandbox(case, fault.accident):
        remedy = _SANDBOX_REMEDY
    return Result("failed", problem, [*rows, ("remedy", remedy)], status="invalid")


def _field_that_does_not_compile(case: CaseBase) -> InputError | None:
    """In the short form, a line of the assembled script would mean nothing to the user."""
    for field in ("setup", *WRONG_STAGES, "checks") if case.document.lines else ():
        try:
            if isinstance(text := case.data.get(field), str):
                parse_with_warnings(text)
        except SyntaxError as error:
            where = f"its line {error.lineno}, `{clip((error.text or '').strip(), 60)}`"
            problem = f"does not compile: {error.msg} in {where}"
            return case.document.error(problem, "Mend it.", at=(field,))
        except (ValueError, RecursionError, MemoryError):
            continue
    return None


def judge_wrong_stage(case: CaseBase, name: str, index: int) -> Result:
    """Judge one check of `broken` or `attempt`, which may fail but must be as recorded."""
    runner, stage = case.stage_runner, case.stages[name]
    seen, recorded = runner.observe(name)[index], stage.recorded
    if seen is runner.run(name).unloadable:
        return replace(_script_failure(case, runner, name, seen), status=seen.status)
    difference = drift(seen, recorded[index]) if recorded else ""
    if difference and recorded and seen.values and seen.passed == recorded[index]["passed"]:
        final = runner.final_values(name)[index : index + 1]
        if final and value_drift(seen.values, recorded[index]) == difference:
            difference = difference if value_drift(final[0], recorded[index]) else ""
    if difference:
        rows = [*_evidence(case, stage, seen), *_versions(case), *_contract(case)]
        rows.append(("remedy", "Restore the record, or record it again if the change is meant."))
        return _result("failed", seen, rows, f"drift: {difference}")
    if seen.passed:
        return _result("passed", seen, [])
    result = _result("xfailed", seen, _evidence(case, stage, seen))
    if is_caught_by(case, name, seen):
        return replace(result, caught=name)
    return replace(result, warning=warning_for(case, name)) if seen.accident else result


def judge_repair(case: CaseBase, runner: StageRunner, seen: Observation, index: int) -> Result:
    """Judge one check of the repair. A failure is an xfail until the repair is marked."""
    repair = case.repair
    assert repair is not None
    if seen.passed:
        return _result("passed", seen, [])
    is_lost = repair.origin == "ledger" and seen.status == "no-solve"
    outcome: Outcome = "failed" if is_lost or case.standing == "expected-pass" else "xfailed"
    for fault in script_faults(runner, "broken"):
        if (fault.message, fault.frames) == (seen.message, seen.frames):  # not the repair's doing
            failure = _script_failure(case, runner, "broken", fault)
            return replace(failure, outcome=outcome, status=seen.status, cause=seen.cause)
    has_loaded = seen is not runner.run_repair_once(repair).unloadable
    expected = _expected(runner, seen, index) if has_loaded else ""
    rows = [*_evidence(case, runner.stages["broken"], seen, expected), *_contract(case)]
    rows += [*_same_answer(runner, seen, index), ("repair", _place(case, repair))]
    if is_lost:
        rows.append(("remedy", "Correct the entry under `repairs` in the ledger."))
    return _result(outcome, seen, rows)


def judge_missing_repair(case: CaseBase) -> Result:
    if case.ledger_error:
        return Result("skipped", "the ledger cannot be read, which fails the run")
    start = command("failuremap", "repair", *case.context.cases_option(case.path), case.id)
    if case.standing != "expected-pass":
        return Result("skipped", f"no repair yet. Start one with: {start}")
    remedy = [("remedy", f"Restore it, or start one with: {start}")]
    return Result("failed", "is marked expected-pass, but has no repair", remedy, status="no-solve")


def summary_of(seen: Observation) -> str:
    if seen.message or seen.values is None:
        return clip(without_addresses(seen.message).partition("\n")[0], 200) or "did not pass"
    actual, expected = seen.values
    where, got, wanted = "", show(actual), show(expected)
    if max(len(got), len(wanted)) > _BRIEF:
        path, actual, expected = first_difference(actual, expected)
        if not isinstance(expected, Opaque):  # a `pytest.approx` cannot be compared here
            got, wanted = show(actual), show(expected)
            where = f"at {clip(path, 80)}: " if path else ""
    return f"{where}expected {clip(wanted, _BRIEF)}, got {clip(got, _BRIEF)}"


def _result(outcome: Outcome, seen: Observation, rows: list[Row], message: str = "") -> Result:
    actual, expected = map(show, seen.values) if seen.values else ("", "")
    message = message or ("" if seen.passed else summary_of(seen))
    return Result(outcome, message, rows, seen.status, actual, expected, cause=seen.cause)


def _evidence(case: CaseBase, stage: Stage, seen: Observation, expected: str = "") -> list[Row]:
    """The rows that show what a check saw: calls, values, the traceback and the output."""
    calls = [without_addresses(call) for call in seen.calls]
    if seen.call_count > len(calls):
        calls.append(f"({seen.call_count:,} calls in all)")
    rows = [("call", call) for call in calls]
    if seen.values:
        texts = show(seen.values.expected), show(seen.values.actual)
        if seen.message or max(map(len, texts)) > _BRIEF:
            rows += zip(("expected", "actual"), texts, strict=True)
    elif expected:
        rows.append(("expected", expected))
    if seen.status not in ("passed", "mismatch"):
        rows.append(("status", seen.status))
    if seen.message and summary_of(seen) != seen.message:
        rows.append(("error", without_addresses(seen.message)))
    if traceback := traceback_text(case.context, stage, seen.frames):
        rows.append(("traceback", traceback))
    if "BdbQuit" in seen.error_types:
        rows.append(("remedy", "To stop at a breakpoint, run with --pdb."))
    elif is_refused_by_sandbox(case, seen.accident):
        rows.append(("remedy", _SANDBOX_REMEDY))
    if seen.output:
        lines_printed = seen.output.rstrip("\n").split("\n")
        kept = [clip(line, 200) for line in lines_printed[-_OUTPUT_LINES:]]
        cut = len(lines_printed) - len(kept)
        rows.append(("output", "\n".join([f"({cut:,} earlier lines)"] * bool(cut) + kept)))
    return rows


def _contract(case: CaseBase) -> list[Row]:
    text = case.data.get("contract")
    return [("contract", text.strip())] if isinstance(text, str) and text.strip() else []


def _versions(case: CaseBase) -> list[Row]:
    provenance = case.data.get("provenance")
    then = provenance.get("python") if isinstance(provenance, dict) else None
    now = platform.python_version()
    return [("python", f"recorded with {then}, run with {now}")] if then and then != now else []


def _expected(runner: StageRunner, seen: Observation, index: int) -> str:
    """A check that was cut short did not say what it wanted, but the broken stage's did."""
    if seen.values:
        return ""
    known = runner.observe("broken")[index].values
    return show(known.expected) if known else ""


def _same_answer(runner: StageRunner, seen: Observation, index: int) -> Iterator[Row]:
    for name in reversed(WRONG_STAGES) if seen.values and seen.label is not None else ():
        for wrong in runner.observe(name)[index : index + 1] if name in runner.stages else ():
            if wrong.values and seen.values and are_equal(wrong.values.actual, seen.values.actual):
                yield "note", f"{_SAME_ANSWER[name]} gives the same answer"
                return


def _place(case: CaseBase, repair: Repair) -> str:
    if repair.origin == "record":
        at = ("fixed",) if "fixed" in case.data else ("implementations", "fixed")
        return f"{case.document.shown_path}:{case.document.line_of(*at)}"
    file = case.context.module_file(repair.module) if repair.module else repair.file
    if file is None:
        return f"{repair.module}:{repair.name}"
    script = parse_script(repair.readable_text(case.context))
    binders = script.binders(repair.name.partition(".")[0]) if script else []
    line = script.statements[binders[-1]].lineno if script and binders else 1
    return f"{case.context.show(file)}:{line}"
