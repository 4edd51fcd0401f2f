"""Turns any case into the short form, for a person to edit.

The short form has `setup`, each stage's code and `checks` as fields of their own. A published
record has a whole script for each stage instead, which is taken apart here.
"""

from __future__ import annotations

import ast
import re
from typing import Any

from pytest_failuremap._kinds.case.child.harness import without_closing
from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._kinds.case.formats.stages import CODE_KEYS
from pytest_failuremap._kinds.case.n_value import n_of
from pytest_failuremap._kinds.case.variants import declared_values
from pytest_failuremap._source.digests.spelling import is_prose
from pytest_failuremap._source.names import bound_names, global_names
from pytest_failuremap._source.script import Script, parse_script

from .slice import implementation, is_future, text_of

_OPENING_KEYS = ("title", "category", "family", "description", "contract")
# The keys from which a stage's script is put together.
_SCRIPT_KEYS = ("entry_point", "variants", *CODE_KEYS)
_PROVENANCE_OF_ONE_RUN = ("python", "generated_at", "recorded_by", "dependencies")
# The usual definitions of `check`, as `_on_one_line` spells them. A short-form case is given such a
# `check` when it runs, so these need not be kept.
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
        if key not in _SCRIPT_KEYS and data.get(key) and isinstance(data[key], str):
            form[key] = data[key]

    if case.is_published:
        form.update(_split_scripts(case))
    else:
        form.update({key: data[key] for key in _SCRIPT_KEYS if data.get(key)})
    for key in form.keys() & CODE_KEYS:
        # Without a line break, code would be wrapped as prose, which is refused when it is read.
        form[key] = form[key].removesuffix("\n") + "\n"

    provenance = data.get("provenance")
    if isinstance(provenance, dict):
        credit = {
            key: value for key, value in provenance.items() if key not in _PROVENANCE_OF_ONE_RUN
        }
        if credit:
            form["provenance"] = credit
    return form


def _split_scripts(case: Case) -> dict[str, Any]:
    """Take a published record's scripts apart, and return the short form's keys for them.

    The statements with which all stages begin become `setup`. Those with which `broken` and
    `attempt` both end become `checks`. What lies between is each stage's own code.
    """
    own_n = n_of(case.stages["broken"].script)
    stages = {name: _StrippedScript(case, name, own_n) for name in case.stages}
    broken = stages["broken"]
    wrong_stages = [stage for name, stage in stages.items() if name != "fixed"]
    setup_length = min(_common_start_length(broken.above, stage.above) for stage in stages.values())
    checks_length = min(_common_end_length(broken.below, stage.below) for stage in wrong_stages)

    fields: dict[str, Any] = {}
    if case.entry != "solve":
        fields["entry_point"] = case.entry
    n_values = [n for n in dict.fromkeys([own_n, *declared_values(case)]) if n is not None]
    if n_values not in ([], [1]):
        fields["variants"] = n_values
    setup = text_of(broken.script, [*broken.nodes[:setup_length], *broken.custom_check])
    if setup:
        fields["setup"] = setup

    for name, stage in stages.items():
        dropped_at_end = len(stage.below) if name == "fixed" else checks_length
        nodes = stage.nodes[setup_length : len(stage.nodes) - dropped_at_end]
        has_other_check = stage.custom_check_dumps != broken.custom_check_dumps
        if name != "fixed" and (has_other_check or _makes_checks(nodes)):
            problem = f"the checks of {case.id} are not the same text in each stage, after the code"
            raise case.document.error(problem, "Edit the record itself.")
        fields[name] = text_of(stage.script, nodes)
    fields["checks"] = text_of(broken.script, broken.nodes[len(broken.nodes) - checks_length :])
    return fields


class _StrippedScript:
    """A published script without its boilerplate, which a short-form case is given when it runs.

    That is `observations = []`, `N = ...`, the usual `check`, and the closing lines that print the
    results. Statements that are to be compared between stages are kept as their `ast.dump`.
    """

    def __init__(self, case: Case, name: str, n: int | None) -> None:
        script = parse_script(case.stages[name].script)
        if script is None or not script.binders(case.entry):
            problem = f"the {name} stage of {case.id} does not compile, or has no `{case.entry}`"
            raise case.document.error(problem, "Mend the record first.")
        self.script: Script = script
        self.custom_check: list[ast.stmt] = []
        """The definition of `check`, if it is not the usual one."""
        self.nodes: list[ast.stmt] = []
        """The other statements that are left."""
        supplied = ("observations = []", f"N = {n}")
        for node in without_closing(script, case.entry):
            text = _on_one_line(node)
            if "check" in bound_names(node):
                if not _PLAIN_CHECK.fullmatch(text):
                    self.custom_check.append(node)
            elif text not in supplied and not is_prose(node):
                self.nodes.append(node)
        self.custom_check_dumps = [ast.dump(node) for node in self.custom_check]

        first, last = self._span_of_function(case.entry)
        self.above = [ast.dump(node) for node in self.nodes[:first]]
        """The statements above the function."""
        self.below = [ast.dump(node) for node in self.nodes[last + 1 :]]
        """Those below the function and its helpers."""

    def _span_of_function(self, entry: str) -> tuple[int, int]:
        """Return the indexes in `nodes` of the function, and of the last helper below it.

        They are the same if no helper stands below the function.
        """
        needed = implementation(self.script, entry)
        first = min(index for index, node in enumerate(self.nodes) if entry in bound_names(node))
        last = first
        for index, node in enumerate(self.nodes):
            if index > first and (node in needed or is_future(node)):
                last = index
        return first, last


def _common_start_length(one: list[str], other: list[str]) -> int:
    """Count the entries with which both lists begin."""
    count = 0
    while count < min(len(one), len(other)) and one[count] == other[count]:
        count += 1
    return count


def _common_end_length(one: list[str], other: list[str]) -> int:
    """Count the entries with which both lists end."""
    return _common_start_length(one[::-1], other[::-1])


def _makes_checks(nodes: list[ast.stmt]) -> bool:
    """Whether any of these statements uses `check`, other than in defining a function."""
    for node in nodes:
        if "check" in global_names(node) and not isinstance(node, ast.FunctionDef):
            return True
    return False


def _on_one_line(node: ast.stmt) -> str:
    """Unparse a statement, with each run of white space as one space."""
    return " ".join(ast.unparse(node).split())
