"""Any case in the short form, as YAML for a person to edit."""

from __future__ import annotations

import ast
import re
from typing import Any

from ...._source.fingerprint import is_prose
from ...._source.names import bound_names, global_names
from ...._source.script import Script, parse_script
from ..child.harness import without_closing
from ..contract import Case
from ..formats.stages import CODE_KEYS
from ..n_value import n_of
from ..variants import declared_values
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
    data = case.data
    code = _code(case) if case.is_published else {k: data[k] for k in _CODE_KEYS if data.get(k)}
    # Without a line break, code would be wrapped as prose, which is refused when it is read.
    code |= {key: code[key].removesuffix("\n") + "\n" for key in CODE_KEYS if key in code}
    described = [k for k in (*_OPENING_KEYS, *case.schema["properties"]) if k not in _CODE_KEYS]
    texts = {key: data[key] for key in described if data.get(key) and isinstance(data[key], str)}
    given = data.get("provenance")
    credit = (
        {k: v for k, v in given.items() if k not in _OF_ONE_RUN} if isinstance(given, dict) else {}
    )
    return {"failuremap": "case", "id": case.id, **texts, **code} | (
        {"provenance": credit} if credit else {}
    )


def _code(case: Case) -> dict[str, Any]:
    """What all stages start with is the setup, and what they end with is the checks."""
    own_n = n_of(case.stages["broken"].script)
    stages = {name: _Stage(case, name, own_n) for name in case.stages}
    broken = stages["broken"]
    wrong = [stage for name, stage in stages.items() if name != "fixed"]
    head = min(_shared(broken.dumps[: broken.first], s.dumps[: s.first]) for s in stages.values())
    tail = min(_shared(broken.dumps[: broken.last : -1], s.dumps[: s.last : -1]) for s in wrong)
    code: dict[str, Any] = {} if case.entry == "solve" else {"entry_point": case.entry}
    values = list(dict.fromkeys([*([] if own_n is None else [own_n]), *declared_values(case)]))
    if values not in ([], [1]):
        code["variants"] = values
    if setup := text_of(broken.script, [*broken.nodes[:head], *broken.own_check]):
        code["setup"] = setup
    for name, stage in stages.items():
        nodes = stage.nodes[head : stage.last + 1 if name == "fixed" else len(stage.nodes) - tail]
        if name != "fixed" and (stage.check_dump != broken.check_dump or _makes_checks(nodes)):
            problem = f"the checks of {case.id} are not the same text in each stage, after the code"
            raise case.document.error(problem, "Edit the record itself.")
        code[name] = text_of(stage.script, nodes)
    return {**code, "checks": text_of(broken.script, broken.nodes[len(broken.nodes) - tail :])}


class _Stage:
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
        self.dumps = [ast.dump(node) for node in self.nodes]
        # Helpers that stand below the function go with it.
        code = [*implementation(script, case.entry), *filter(is_future, self.nodes)]
        self.first = min(i for i, node in enumerate(self.nodes) if case.entry in bound_names(node))
        self.last = max(self.first, *(i for i, node in enumerate(self.nodes) if node in code), 0)


def _shared(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def _makes_checks(nodes: list[ast.stmt]) -> bool:
    return any("check" in global_names(n) and not isinstance(n, ast.FunctionDef) for n in nodes)


def _on_one_line(node: ast.stmt) -> str:
    return " ".join(ast.unparse(node).split())
