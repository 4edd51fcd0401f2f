"""Writes what a model may be told of a case: never its checks, expected values or repair."""

from __future__ import annotations

import ast

from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._source.script import Script, parse_script

from .slice import implementation, text_of


def task_of(case: Case) -> dict[str, str]:
    script = parse_script(case.stages["broken"].script)
    if script is None or not script.binders(case.entry):
        problem = f"the broken stage of {case.id} does not compile, or defines no `{case.entry}`"
        raise case.document.error(problem, "Mend it.")
    parameters = parameters_of(case) or case.data.get("contract_signature") or ""
    task = {
        "task_id": case.id,
        "contract": str(case.data.get("contract") or "").strip(),
        "entry_point": case.entry,
        "signature": f"{case.entry}({parameters})",
        "broken": text_of(script, implementation(_before_checks(case, script), case.entry)),
    }
    if isinstance(prompt := case.data.get("prompt"), str):
        task["prompt"] = prompt
    return task


def parameters_of(case: Case) -> str:
    """`total, size`, or nothing where the function is not a plain `def`."""
    script = parse_script(case.stages["broken"].script)
    name = case.entry
    for node in reversed(script.statements if script else ()):
        match node:
            case ast.FunctionDef(found, parameters) if found == name:
                return ast.unparse(parameters)
            case ast.Assign([ast.Name(found)], ast.Name(original)) if found == name:
                name = original
    return ""


def _before_checks(case: Case, script: Script) -> Script:
    """Cut the short form's checks off a script. Even a helper among them may give answers away."""
    checks = None if case.is_published else parse_script(case.data["checks"])
    if checks and checks.statements:
        del script.statements[-len(checks.statements) :]
    return script
