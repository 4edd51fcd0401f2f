"""Writes what a model may be told of a case: never its checks, expected values or repair."""

from __future__ import annotations

import ast

from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._source.script import Script, parse_script

from .slice import implementation, text_of


def task_of(case: Case) -> dict[str, str]:
    """Make the line that `failuremap tasks` writes for a case."""
    script = parse_script(case.stages["broken"].script)
    if script is None or not script.binders(case.entry):
        problem = f"the broken stage of {case.id} does not compile, or defines no `{case.entry}`"
        raise case.document.error(problem, "Mend it.")
    parameters = parameters_of(case) or case.data.get("contract_signature") or ""
    _drop_checks(case, script)
    task = {
        "task_id": case.id,
        "contract": str(case.data.get("contract") or "").strip(),
        "entry_point": case.entry,
        "signature": f"{case.entry}({parameters})",
        "broken": text_of(script, implementation(script, case.entry)),
    }
    prompt = case.data.get("prompt")
    if isinstance(prompt, str):
        task["prompt"] = prompt
    return task


def parameters_of(case: Case) -> str:
    """Return the broken function's parameters, as in `total, size`. Empty if it is no `def`."""
    script = parse_script(case.stages["broken"].script)
    if script is None:
        return ""
    name = case.entry
    for node in reversed(script.statements):
        match node:
            case ast.FunctionDef(name=defined, args=parameters) if defined == name:
                return ast.unparse(parameters)
            case ast.Assign([ast.Name(alias)], ast.Name(original)) if alias == name:
                name = original  # after `solve = page_count`, look further up for that
    return ""


def _drop_checks(case: Case, script: Script) -> None:
    """Delete a short-form case's `checks` field from the end of its script, in place.

    `implementation` leaves out the checks themselves, but could keep a helper that is defined among
    them, and that may give answers away.
    """
    if case.is_published:
        return
    checks = parse_script(case.data["checks"])
    if checks and checks.statements:
        del script.statements[-len(checks.statements) :]
