"""Turns the inputs of a HumanEval+ task into checks against its canonical solution."""

from __future__ import annotations

import ast
import math
from typing import Any

from ...._model.document import Document
from ...._source.parsing import parse
from ...._source.script import parse_script

INPUT_KEYS = ("base_input", "plus_input")

# HumanEval+ gives floats this much room where a task has no `atol`, and this share of their size.
_USUAL_ATOL, _RTOL = 1e-6, 1e-7
_NEAR = """\
def is_near_(actual, expected):
    if isinstance(expected, (list, tuple)):
        is_alike = isinstance(actual, list if isinstance(expected, list) else tuple)
        return is_alike and len(actual) == len(expected) and all(map(is_near_, actual, expected))
    if actual == expected:
        return True
    if not isinstance(expected, float) or type(actual) not in (int, float):
        return False
    return abs(expected) < 1e999 and abs(actual - expected) <= {atol!r} + {rtol!r} * abs(expected)
"""
_CHECK = """\
expected_ = canonical_({arguments})
check({label!r}, {entry}({arguments}), expected_, lambda actual: is_near_(actual, expected_))
"""
# Task 32 asks for any one root of a polynomial, so the canonical solution's is no yardstick.
_ANY_ROOT = """\
def is_root_(x, coefficients):
    from math import pow
    if type(x) not in (int, float):
        return False
    return abs(sum(c * pow(x, i) for i, c in enumerate(coefficients))) <= {atol!r}
"""
_ROOT_CHECK = """\
check({label!r}, {entry}({arguments}), 'a root', lambda actual: is_root_(actual, {arguments}))
"""


def input_checks(document: Document) -> str:
    """The checks `base 1`, `base 2` and so on, and then `plus 1`, with what they need."""
    task = document.data
    entry, atol = task["entry_point"], _atol(document)
    if entry == "find_zero" and "def poly(" in task["prompt"]:
        lines, template = [_ANY_ROOT.format(atol=atol)], _ROOT_CHECK
    else:
        lines, template = [_canonical(document), _NEAR.format(atol=atol, rtol=_RTOL)], _CHECK
    for key in INPUT_KEYS:
        for number, values in enumerate(_inputs(document, key), 1):
            label = f"{key.removesuffix('_input')} {number}"
            arguments = ", ".join(map(_literal, values))
            lines.append(template.format(label=label, entry=entry, arguments=arguments))
    return "".join(lines)


def _atol(document: Document) -> float:
    atol = document.data.get("atol") or _USUAL_ATOL
    if type(atol) not in (int, float) or not 0 < atol < math.inf:
        raise document.error("this is not a tolerance", "Give a number, 0 or more.", at=("atol",))
    return float(atol)


def _inputs(document: Document, key: str) -> list[list[Any]]:
    inputs: list[list[Any]] = document.data.get(key) or []
    if not isinstance(inputs, list) or not all(isinstance(values, list) for values in inputs):
        remedy = "Give a list of calls, each of which is a list of arguments."
        raise document.error("these are not inputs", remedy, at=(key,))
    return inputs


def _canonical(document: Document) -> str:
    """Code that binds `canonical_`. It is nested, so that it shares no helper with a solution."""
    task = document.data
    if not task.get("canonical_solution"):
        problem = f"{task['task_id']} has inputs, but no `canonical_solution` to give their answers"
        raise document.error(problem, "Add one.")
    script = parse_script(task["prompt"] + task["canonical_solution"])
    if script is None:
        at = ("canonical_solution",)
        raise document.error("this is not Python that compiles", "Mend it.", at=at)
    outside = [node for node in script.statements if _must_be_at_top_level(node)]
    inside = [node for node in script.statements if node not in outside]
    maker = parse(f"def make_canonical_(): return {task['entry_point']}").body[0]
    assert isinstance(maker, ast.FunctionDef)
    maker.body[:0] = inside
    return ast.unparse(ast.Module([*outside, maker], [])) + "\ncanonical_ = make_canonical_()\n"


def _must_be_at_top_level(node: ast.stmt) -> bool:
    match node:
        case ast.ImportFrom("__future__") | ast.ImportFrom(names=[ast.alias("*")]):
            return True
    return False


def _literal(value: Any) -> str:
    """A JSON value as Python that needs no names."""
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, dict):
        pairs = (f"{_literal(key)}: {_literal(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, float) and not math.isfinite(value):
        return ast.unparse(ast.Constant(value))
    return repr(value)
