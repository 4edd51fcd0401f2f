"""Turns what a check saw into its result, in words for the user."""

from __future__ import annotations

import platform
from dataclasses import replace

from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.result import Outcome, Result, invalid
from pytest_failuremap._model.text import clip, command
from pytest_failuremap._source.parsing import parse_with_warnings
from pytest_failuremap._source.script import parse_script
from pytest_failuremap._values.codec import Opaque
from pytest_failuremap._values.show import are_equal, first_difference, show, without_addresses

from .base import CaseBase
from .catches import accident_flaw, is_caught_by, is_refused_by_sandbox, warning_for
from .drift import drift, value_drift
from .flaw import Flaw
from .formats.stages import WRONG_STAGES, Stage
from .integrity import flaws, script_faults, script_flaw
from .repairs import Repair
from .run.observation import Observation
from .run.stage_runner import StageRunner
from .tracebacks import traceback_text

Row = tuple[str, str]
"""A line of a failure's details: its heading, and its text."""

# A value that is longer is cut short in the summary, and given a row of its own.
_BRIEF = 50
_OUTPUT_LINES = 20
_SANDBOX_REMEDY = "The sandbox refused this. To allow it, use --failuremap-isolation=process."
_SAME_ANSWER = {"broken": "the bug", "attempt": "the known unsuccessful fix"}


def judge_integrity(case: CaseBase) -> Result:
    """Judge the case itself: it is sound, and its checks catch the known-bad code."""
    runner = case.stage_runner
    stages = [name for name in WRONG_STAGES if name in case.stages]
    flaw = next(flaws(runner, case.data, case.repair), None) or _flaw_of_mark(case)
    if flaw is None:
        for name in stages:
            warning = warning_for(case, name)
            if warning:
                return Result("passed", warning=warning)
        return Result("passed")
    # If the flaw is a fault in the script, there is a traceback to show with it.
    for name in stages:
        for fault in script_faults(runner, name):
            if script_flaw(runner, name, fault) == flaw:
                return _script_failure(case, runner, name, fault)
    return _flawed(case, flaw)


def judge_mark(case: CaseBase) -> Result | None:
    """Fail a marked case whose `broken` fails only by accident. None for any other case.

    The integrity check finds this too, but a run may select only the repair's checks.
    """
    flaw = _flaw_of_mark(case)
    return _flawed(case, flaw) if flaw else None


def _flaw_of_mark(case: CaseBase) -> Flaw | None:
    """Return the flaw of a marked case whose `broken` fails only by accident, or else None."""
    return accident_flaw(case, "broken") if case.standing == "expected-pass" else None


def _flawed(case: CaseBase, flaw: Flaw) -> Result:
    rows = [_case_row(case), ("remedy", flaw.remedy)]
    return Result("failed", flaw.problem, rows, status="invalid")


def _script_failure(case: CaseBase, runner: StageRunner, name: str, fault: Observation) -> Result:
    """Make the failed result for one of the `script_faults` of the stage `name`.

    The integrity check and each check that the fault stops give this same message.
    """
    if fault.status == "syntax-error":
        error = _field_that_does_not_compile(case)
        if error:
            return invalid(error)
    problem, remedy = script_flaw(runner, name, fault)
    traceback = traceback_text(case.context, runner.stages[name], fault.frames)
    place = ("traceback", traceback) if traceback else _case_row(case)
    if is_refused_by_sandbox(case, fault.accident):
        remedy = _SANDBOX_REMEDY
    return Result("failed", problem, [place, ("remedy", remedy)], status="invalid")


def _field_that_does_not_compile(case: CaseBase) -> InputError | None:
    """Return an error that points at the short form's field with a syntax error, if one has.

    A line of the assembled script would mean nothing to the user.
    """
    if not case.document.lines:
        return None
    for field in ("setup", *WRONG_STAGES, "checks"):
        text = case.data.get(field)
        if not isinstance(text, str):
            continue
        try:
            parse_with_warnings(text)
        except SyntaxError as error:
            line = clip((error.text or "").strip(), 60)
            problem = f"does not compile: {error.msg} in its line {error.lineno}, `{line}`"
            return case.document.error(problem, "Mend it.", at=(field,))
        except (ValueError, RecursionError, MemoryError):
            continue
    return None


def judge_wrong_stage(case: CaseBase, name: str, index: int) -> Result:
    """Judge one check of the known-bad stage `name`, which is `broken` or `attempt`.

    A failing check is an xfail, and may be a catch. The result is a failure only if the stage does
    not load, or has drifted from its record.
    """
    runner = case.stage_runner
    stage = case.stages[name]
    seen = runner.observe(name)[index]
    # If the stage did not load, every check has that one fault as its observation.
    if seen is runner.run(name).unloadable:
        return replace(_script_failure(case, runner, name, seen), status=seen.status)
    difference = _difference_from_record(runner, stage, seen, index)
    if difference:
        rows = [*_evidence_rows(case, stage, seen), *_version_rows(case), *_contract_rows(case)]
        rows.append(("remedy", "Restore the record, or record it again if the change is meant."))
        return _result("failed", seen, rows, f"drift: {difference}")
    if seen.passed:
        return _result("passed", seen, [])
    result = _result("xfailed", seen, _evidence_rows(case, stage, seen))
    if is_caught_by(case, name, seen):
        return replace(result, caught=name)
    if seen.accident:
        return replace(result, warning=warning_for(case, name))
    return result


def _difference_from_record(
    runner: StageRunner, stage: Stage, seen: Observation, index: int
) -> str:
    """Say how a check differs from what is recorded for it. Empty if it does not, or nothing is."""
    if not stage.recorded:
        return ""
    recorded = stage.recorded[index]
    difference = drift(seen, recorded)
    if not difference or not seen.values or seen.passed != recorded["passed"]:
        return difference
    # A record has the values as they were when the script ended, so those may still agree with it.
    final_values = runner.final_values(stage.name)
    is_of_values = value_drift(seen.values, recorded) == difference
    if is_of_values and index < len(final_values):
        return difference if value_drift(final_values[index], recorded) else ""
    return difference


def judge_repair(case: CaseBase, runner: StageRunner, seen: Observation, index: int) -> Result:
    """Judge one check of the repair. A failure is an xfail until the repair is marked.

    If the ledger names a repair that cannot be found, even a draft fails.
    """
    repair = case.repair
    assert repair is not None
    if seen.passed:
        return _result("passed", seen, [])
    ledger_names_nothing = repair.origin == "ledger" and seen.status == "no-solve"
    must_pass = ledger_names_nothing or case.standing == "expected-pass"
    outcome: Outcome = "failed" if must_pass else "xfailed"
    for fault in script_faults(runner, "broken"):
        if fault.message == seen.message and fault.frames == seen.frames:  # not the repair's doing
            failure = _script_failure(case, runner, "broken", fault)
            return replace(failure, outcome=outcome, status=seen.status, cause=seen.cause)
    has_loaded = seen is not runner.run_repair_once(repair).unloadable
    expected = ""
    if has_loaded and not seen.values:
        expected = _expected_in_broken(runner, index)
    rows = _evidence_rows(case, runner.stages["broken"], seen, expected)
    rows += _contract_rows(case)
    rows += _same_answer_rows(runner, seen, index)
    rows.append(("repair", _place_of_repair(case, repair)))
    if ledger_names_nothing:
        rows.append(("remedy", "Correct the entry under `repairs` in the ledger."))
    return _result(outcome, seen, rows)


def judge_missing_repair(case: CaseBase) -> Result:
    """Skip a check of a case that has no repair, or fail it if the case is marked."""
    if case.ledger_error:
        return Result("skipped", "the ledger cannot be read, which fails the run")
    start = command("failuremap", "repair", *case.context.cases_option(case.path), case.id)
    if case.standing != "expected-pass":
        return Result("skipped", f"no repair yet. Start one with: {start}")
    remedy = [("remedy", f"Restore it, or start one with: {start}")]
    return Result("failed", "is marked expected-pass, but has no repair", remedy, status="no-solve")


def summary_of(seen: Observation) -> str:
    """Put a failure into one line, such as `expected 1, got 2` or `at [3]: expected 1, got 2`."""
    if seen.message or seen.values is None:
        first_line = without_addresses(seen.message).partition("\n")[0]
        return clip(first_line, 200) or "did not pass"
    got = show(seen.values.actual)
    wanted = show(seen.values.expected)
    where = ""
    if max(len(got), len(wanted)) > _BRIEF:
        path, actual_part, expected_part = first_difference(*seen.values)
        if not isinstance(expected_part, Opaque):  # a `pytest.approx` cannot be compared here
            got = show(actual_part)
            wanted = show(expected_part)
            where = f"at {clip(path, 80)}: " if path else ""
    return f"{where}expected {clip(wanted, _BRIEF)}, got {clip(got, _BRIEF)}"


def _result(outcome: Outcome, seen: Observation, rows: list[Row], message: str = "") -> Result:
    """Make a check's result. A failure with no `message` gets its summary."""
    actual = expected = ""
    if seen.values:
        actual = show(seen.values.actual)
        expected = show(seen.values.expected)
    if not message and not seen.passed:
        message = summary_of(seen)
    return Result(outcome, message, rows, seen.status, actual, expected, cause=seen.cause)


def _evidence_rows(
    case: CaseBase, stage: Stage, seen: Observation, expected: str = ""
) -> list[Row]:
    """Return the rows that show what a check saw: calls, values, the traceback and the output.

    `expected` is shown for a check that has no values of its own.
    """
    rows = [("call", without_addresses(call)) for call in seen.calls]
    if seen.call_count > len(seen.calls):
        rows.append(("call", f"({seen.call_count:,} calls in all)"))
    if seen.values:
        wanted = show(seen.values.expected)
        got = show(seen.values.actual)
        if seen.message or max(len(wanted), len(got)) > _BRIEF:  # else the summary has them
            rows += [("expected", wanted), ("actual", got)]
    elif expected:
        rows.append(("expected", expected))
    if seen.status not in ("passed", "mismatch"):
        rows.append(("status", seen.status))
    if seen.message and summary_of(seen) != seen.message:
        rows.append(("error", without_addresses(seen.message)))
    traceback = traceback_text(case.context, stage, seen.frames)
    if traceback:
        rows.append(("traceback", traceback))
    if "BdbQuit" in seen.error_types:
        rows.append(("remedy", "To stop at a breakpoint, run with --pdb."))
    elif is_refused_by_sandbox(case, seen.accident):
        rows.append(("remedy", _SANDBOX_REMEDY))
    if seen.output:
        rows.append(("output", _last_lines(seen.output)))
    return rows


def _last_lines(output: str) -> str:
    """Return the end of what was printed, under a count of any lines that are left out."""
    lines = output.rstrip("\n").split("\n")
    kept = [clip(line, 200) for line in lines[-_OUTPUT_LINES:]]
    left_out = len(lines) - len(kept)
    if left_out:
        kept.insert(0, f"({left_out:,} earlier lines)")
    return "\n".join(kept)


def _case_row(case: CaseBase) -> Row:
    return "case", f"{case.document.shown_path}:{case.document.line}"


def _contract_rows(case: CaseBase) -> list[Row]:
    """Return a row with the case's `contract`, if it has one."""
    text = case.data.get("contract")
    if isinstance(text, str) and text.strip():
        return [("contract", text.strip())]
    return []


def _version_rows(case: CaseBase) -> list[Row]:
    """Return a row with both versions, if the case was recorded with another Python."""
    provenance = case.data.get("provenance")
    then = provenance.get("python") if isinstance(provenance, dict) else None
    now = platform.python_version()
    if then and then != now:
        return [("python", f"recorded with {then}, run with {now}")]
    return []


def _expected_in_broken(runner: StageRunner, index: int) -> str:
    """Return, as text, the value that a check expected when it ran against `broken`.

    This is shown for a repair that never got as far as `check`. Empty if `broken` did not either.
    """
    values = runner.observe("broken")[index].values
    return show(values.expected) if values else ""


def _same_answer_rows(runner: StageRunner, seen: Observation, index: int) -> list[Row]:
    """Return a note if known-bad code gives the same wrong value as the repair does."""
    if not seen.values or seen.label is None:
        return []
    for name in reversed(WRONG_STAGES):
        if name not in runner.stages:
            continue
        observations = runner.observe(name)
        theirs = observations[index].values if index < len(observations) else None
        if theirs and are_equal(theirs.actual, seen.values.actual):
            return [("note", f"{_SAME_ANSWER[name]} gives the same answer")]
    return []


def _place_of_repair(case: CaseBase, repair: Repair) -> str:
    """Return the file and line of a repair's function, or `module:name` if it has no file here."""
    if repair.origin == "record":
        at = ("fixed",) if "fixed" in case.data else ("implementations", "fixed")
        return f"{case.document.shown_path}:{case.document.line_of(*at)}"
    file = repair.project_file(case.context)
    if file is None:
        return f"{repair.module}:{repair.name}"
    script = parse_script(repair.readable_text(case.context))
    binders = script.binders(repair.name.partition(".")[0]) if script else []
    line = script.statements[binders[-1]].lineno if script and binders else 1
    return f"{case.context.show(file)}:{line}"
