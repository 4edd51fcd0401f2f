"""Writes the YAML that `failuremap new` starts a case with."""

from __future__ import annotations

import ast

from pytest_failuremap._documents.yaml_writer import to_yaml
from pytest_failuremap._source.parsing import parse

_PLACEHOLDER = """\
def solve(value):
    raise NotImplementedError  # put the code with the bug here
"""


def new_case_text(case_id: str, broken: str | None = None) -> str:
    """Write a case with no checks yet, which fails until it is given some that catch the bug."""
    broken = broken or _PLACEHOLDER
    example = f'# check("what goes wrong", solve({_parameter_names(broken)}), expected)\n'
    return (
        to_yaml({"failuremap": "case", "id": case_id})
        + 'title: ""     # what goes wrong, in a line\n'
        + 'contract: ""  # what a correct function does\n'
        + to_yaml({"broken": broken})
        + "# Add at least one check that `broken` fails, and some at the boundaries.\n"
        + to_yaml({"checks": example})
    )


def _parameter_names(source: str) -> str:
    """List the positional parameters of `solve`, as in `total, size`. `...` if it is no `def`."""
    for node in parse(source).body:
        if isinstance(node, ast.FunctionDef) and node.name == "solve":
            parameters = [*node.args.posonlyargs, *node.args.args]
            return ", ".join(parameter.arg for parameter in parameters)
    return "..."
