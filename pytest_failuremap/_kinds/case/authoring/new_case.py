"""The first text of a new case."""

from __future__ import annotations

import ast

from pytest_failuremap._documents.yaml_writer import to_yaml
from pytest_failuremap._source.parsing import parse

_BROKEN = "def solve(value):\n    raise NotImplementedError  # put the code with the bug here\n"


def new_case_text(case_id: str, broken: str | None = None) -> str:
    """It has no checks yet, so it fails until it is given some that catch the bug."""
    broken = broken or _BROKEN
    example = f'# check("what goes wrong", solve({_arguments(broken)}), expected)\n'
    return (
        to_yaml({"failuremap": "case", "id": case_id})
        + 'title: ""     # what goes wrong, in a line\n'
        + 'contract: ""  # what a correct function does\n'
        + to_yaml({"broken": broken})
        + "# Add at least one check that `broken` fails, and some at the boundaries.\n"
        + to_yaml({"checks": example})
    )


def _arguments(source: str) -> str:
    for node in parse(source).body:
        if isinstance(node, ast.FunctionDef) and node.name == "solve":
            return ", ".join(a.arg for a in (*node.args.posonlyargs, *node.args.args))
    return "..."
