"""Turns any case into the short form, for a person to edit."""

from __future__ import annotations

import ast
import re
from typing import Any

from pytest_failuremap._kinds.case.child.harness import without_closing
from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._kinds.case.formats.stages import CODE_KEYS
from pytest_failuremap._kinds.case.n_value import n_of
from pytest_failuremap._kinds.case.variants import declared_values
from pytest_failuremap._source.digests.python import is_prose
from pytest_failuremap._source.names import bound_names, global_names
from pytest_failuremap._source.script import Script, parse_script

from .slice import implementation, is_future, text_of

_OPENING_KEYS = ("title", "category", "family", "description", "contract")
_CODE_KEYS = ("entry_point", "variants", *CODE_KEYS)
_OF_ONE_RUN = ("python", "generated_at", "recorded_by", "dependencies")
_PLAIN_CHECK = re.compile(
    r"def check\(label, actual, expected\):"
    r"(?: passed = actual == expected)? observations\.append\((?:"
    r"\{'check': label, 'actual': actual, 'expected': expected, 'passed': actual == expected\}|"
    r"dict\(check=label, actual=actual, expected=expected, passed=passed\))\)"
)


def short_form(case: Case) -> dict[str, Any]:
    """Give a case's document in the short form, with its keys in the order that people read."""
    data = case.data
    form: dict[str, Any] = {"failuremap": "case", "id": case.id}
    for key in (*_OPENING_KEYS, *case.schema["properties"]):
        if key not in _CODE_KEYS and data.get(key) and isinstance(data[key], str):
            form[key] = data[key]

    if case.is_published:
        form.update(_code(case))
    else:
        form.update({key: data[key] for key in _CODE_KEYS if data.get(key)})
    for key in form.keys() & CODE_KEYS:
        # Without a line break, code would be wrapped as prose, which is refused when it is read.
        form[key] = form[key].removesuffix("\n") + "\n"

    provenance = data.get("provenance")
    if isinstance(provenance, dict):
        credit = {key: value for key, value in provenance.items() if key not in _OF_ONE_RUN}
        if credit:
            form["provenance"] = credit
    return form


def _code(case: Case) -> dict[str, Any]:
    """Take a published record's scripts apart.

    What all stages start with is the setup, and what the wrong ones end with is the checks.
    """
    own_n = n_of(case.stages["broken"].script)
    stages = {name: _StrippedScript(case, name, own_n) for name in case.stages}
    broken = stages["broken"]
    wrong = [stage for name, stage in stages.items() if name != "fixed"]
    setup_length = min(_common_start(broken.above, stage.above) for stage in stages.values())
    checks_length = min(_common_start(broken.below[::-1], stage.below[::-1]) for stage in wrong)

    code: dict[str, Any] = {}
    if case.entry != "solve":
        code["entry_point"] = case.entry
    values = [n for n in dict.fromkeys([own_n, *declared_values(case)]) if n is not None]
    if values not in ([], [1]):
        code["variants"] = values
    if setup := text_of(broken.script, [*broken.nodes[:setup_length], *broken.own_check]):
        code["setup"] = setup
    for name, stage in stages.items():
        end = len(stage.nodes) - (len(stage.below) if name == "fixed" else checks_length)
        nodes = stage.nodes[setup_length:end]
        if name != "fixed" and (stage.check_dump != broken.check_dump or _makes_checks(nodes)):
            problem = f"the checks of {case.id} are not the same text in each stage, after the code"
            raise case.document.error(problem, "Edit the record itself.")
        code[name] = text_of(stage.script, nodes)
    code["checks"] = text_of(broken.script, broken.nodes[len(broken.nodes) - checks_length :])
    return code


class _StrippedScript:
    """A published script without the statements that the short form supplies by itself."""

    def __init__(self, case: Case, name: str, n: int | None) -> None:
        script = parse_script(case.stages[name].script)
        if script is None or not script.binders(case.entry):
            problem = f"the {name} stage of {case.id} does not compile, or has no `{case.entry}`"
            raise case.document.error(problem, "Mend the record first.")
        self.script: Script = script
        body = without_closing(script, case.entry)
        checks = [node for node in body if "check" in bound_names(node)]
        self.own_check = [n for n in checks if not _PLAIN_CHECK.fullmatch(_on_one_line(n))]
        self.check_dump = list(map(ast.dump, self.own_check))
        supplied = ("observations = []", f"N = {n}")
        self.nodes = [
            node
            for node in body
            if node not in checks and _on_one_line(node) not in supplied and not is_prose(node)
        ]

        # Helpers that stand below the function go with it.
        code = [*implementation(script, case.entry), *filter(is_future, self.nodes)]
        first = min(i for i, node in enumerate(self.nodes) if case.entry in bound_names(node))
        last = max([first, *(i for i, node in enumerate(self.nodes) if node in code)])
        self.above = [ast.dump(node) for node in self.nodes[:first]]
        """The statements above the function, in a form that can be compared."""
        self.below = [ast.dump(node) for node in self.nodes[last + 1 :]]
        """Those below the function and its helpers."""


def _common_start(one: list[str], other: list[str]) -> int:
    """Count the entries with which both lists begin."""
    count = 0
    while count < min(len(one), len(other)) and one[count] == other[count]:
        count += 1
    return count


def _makes_checks(nodes: list[ast.stmt]) -> bool:
    return any("check" in global_names(n) and not isinstance(n, ast.FunctionDef) for n in nodes)


def _on_one_line(node: ast.stmt) -> str:
    return " ".join(ast.unparse(node).split())
