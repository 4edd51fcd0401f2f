"""Reads the inputs of a task of HumanEval+ or MBPP+, whose answers its canonical solution gives."""

from __future__ import annotations

import ast
import inspect
import math
from typing import Any, NamedTuple

from pytest_failuremap._model.document import Document
from pytest_failuremap._source.parsing import parse
from pytest_failuremap._source.script import parse_script

from . import mbpp
from .child import agreement

INPUT_KEYS = ("base_input", "plus_input")

# The check of one input. Like all the code that is written here, it is part of a task's terms.
_CHECK = """\
expected_ = comparable_(canonical_(*{arguments}), {rule!r})
check({label!r}, comparable_({entry}(*{arguments}), {rule!r}), expected_, lambda actual: \
agrees_(actual, expected_, {arguments}, {rule!r}, {atol!r}))
"""


class Inputs(NamedTuple):
    """A task's calls, and how their results are judged."""

    base: list[list[Any]]
    """The arguments of each call in `base_input`."""
    plus: list[list[Any]]
    canonical: str
    """The source of the module that gives the answers."""
    rule: str
    """One of those in `child.agreement`."""
    atol: float
    """The absolute tolerance. 0 if the task gives none."""


def has_inputs(task: dict[str, Any]) -> bool:
    return any(task.get(key) for key in INPUT_KEYS)


def read_inputs(document: Document) -> Inputs:
    """Read a task's inputs. Raises InputError if a field is not what it should be."""
    return Inputs(
        base=_calls(document, "base_input"),
        plus=_calls(document, "plus_input"),
        canonical=_canonical_source(document),
        rule=_rule(document.data),
        atol=_atol(document),
    )


def input_labels(base_count: int, plus_count: int) -> list[str]:
    """Return `base 1`, `base 2` and so on, and then `plus 1`."""
    base = [f"base {number}" for number in range(1, base_count + 1)]
    return base + [f"plus {number}" for number in range(1, plus_count + 1)]


def input_checks(document: Document) -> str:
    """Write the inputs as the `checks` of a case, for a task that has a bug."""
    inputs = read_inputs(document)
    entry = document.data["entry_point"]
    lines = [
        _inlined_module(inputs.canonical, entry, "canonical_"),
        _inlined_module(inspect.getsource(agreement), "comparable, agrees", "comparable_, agrees_"),
    ]
    labels = input_labels(len(inputs.base), len(inputs.plus))
    for label, values in zip(labels, inputs.base + inputs.plus, strict=True):
        fields = {"label": label, "entry": entry, "rule": inputs.rule, "atol": inputs.atol}
        lines.append(_CHECK.format(arguments=_literal(values), **fields))
    return "".join(lines)


def _rule(task: dict[str, Any]) -> str:
    """Name the rule in `child.agreement` by which the task's results are compared."""
    # HumanEval's task 32 asks for any one root of a polynomial.
    if task["entry_point"] == "find_zero" and "def poly(" in task["prompt"]:
        return "root"
    return mbpp.rule_of(task["task_id"]) or "value"


def _atol(document: Document) -> float:
    atol = document.data.get("atol") or 0
    if type(atol) not in (int, float) or not 0 <= atol < 1e308:
        raise document.error("this is not a tolerance", "Give a number, 0 or more.", at=("atol",))
    return float(atol)


def _calls(document: Document, key: str) -> list[list[Any]]:
    """Read the arguments of each call under a key, with the types that JSON lost put back."""
    calls: list[list[Any]] = document.data.get(key) or []
    if not isinstance(calls, list) or not all(isinstance(values, list) for values in calls):
        remedy = "Give a list of calls, each of which is a list of arguments."
        raise document.error("these are not inputs", remedy, at=(key,))
    try:
        return mbpp.with_own_types(document.data["task_id"], calls)
    except (ArithmeticError, AttributeError, TypeError, ValueError):
        problem = "these inputs do not fit the task of MBPP+ that has this id"
        raise document.error(problem, "Restore them, or rename the task.", at=(key,)) from None


def _canonical_source(document: Document) -> str:
    """Return the prompt with its canonical solution. Raises InputError if that is no module."""
    task = document.data
    if not task.get("canonical_solution"):
        problem = f"{task['task_id']} has inputs, but no `canonical_solution` to give their answers"
        raise document.error(problem, "Add one.")
    source: str = task["prompt"] + task["canonical_solution"]
    if parse_script(source) is None:
        at = ("canonical_solution",)
        raise document.error("this is not Python that compiles", "Mend it.", at=at)
    return source


def _inlined_module(source: str, names: str, targets: str) -> str:
    """Write code that runs a module's source, and binds its `names` to `targets`.

    The source goes inside a function, so that none of its other names reach the script.
    """
    script = parse_script(source)
    assert script is not None
    outside = [node for node in script.statements if _must_be_at_top_level(node)]
    inside = [node for node in script.statements if node not in outside]
    maker = parse(f"def module_(): return {names}").body[0]
    assert isinstance(maker, ast.FunctionDef)
    maker.body = [*inside, *maker.body]
    return ast.unparse(ast.Module([*outside, maker], [])) + f"\n{targets} = module_()\n"


def _must_be_at_top_level(node: ast.stmt) -> bool:
    match node:
        case ast.ImportFrom("__future__") | ast.ImportFrom(names=[ast.alias("*")]):
            return True
    return False


def _literal(value: Any) -> str:
    """Spell an input as Python that needs no names."""
    if isinstance(value, list):
        items = ", ".join(_literal(item) for item in value)
        return f"[{items}]"
    if isinstance(value, tuple):
        return f"(*{_literal(list(value))},)"
    if isinstance(value, dict):
        pairs = ", ".join(f"{_literal(key)}: {_literal(item)}" for key, item in value.items())
        return "{" + pairs + "}"
    if isinstance(value, float) and not math.isfinite(value):
        return ast.unparse(ast.Constant(value))  # `repr` would give the names `inf` and `nan`
    return repr(value)
