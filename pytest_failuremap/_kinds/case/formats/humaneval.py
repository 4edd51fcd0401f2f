"""Reads the tasks of HumanEval, HumanEval+, HumanEvalFix and MBPP+."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pytest_failuremap._documents.validation import Validator
from pytest_failuremap._model.document import Document
from pytest_failuremap._source.names import bound_names
from pytest_failuremap._source.script import parse_script

from .humaneval_asserts import CHECK_WITH_TEST, checks_of
from .humaneval_inputs import has_inputs, input_checks

FORMATS = (
    "cases, published records, and the Python tasks of HumanEval, HumanEval+, HumanEvalFix "
    "and MBPP+"
)

_TEXT = {"type": "string"}
_TASK = Validator(
    {
        "required": ["prompt", "entry_point"],
        "properties": {
            **dict.fromkeys(("task_id", "prompt", "test"), _TEXT),
            "buggy_solution": {"type": ["string", "null"]},
            "canonical_solution": {"type": ["string", "null"]},
            "entry_point": {**_TEXT, "pattern": r"^[^\W\d]\w*$"},
        },
    }
)


def is_task(data: Mapping[str, Any]) -> bool:
    """Whether a mapping is a benchmark task. Samples, results and prompts have a `task_id` too."""
    task_keys = data.keys() & {"test", "entry_point", "buggy_solution", "canonical_solution"}
    return "task_id" in data and len(task_keys) > 1


def valid_task(document: Document) -> Document:
    """Return a task, validated. Raises InputError unless it is in one of `FORMATS`."""
    _refuse_other_format(document)
    return _TASK.validate(document)


def loadable_prompt(prompt: str) -> str:
    """Return a prompt as a module that compiles. One that ends in a bare signature gets a body."""
    return prompt if parse_script(prompt) else prompt + _unwritten_body(prompt)


def adopt_task(document: Document, *, needs_bug: bool = True) -> Document:
    """Make a short-form case of a benchmark's task. It keeps `prompt`, and the whole `task`.

    A task with no `buggy_solution` raises InputError. If `needs_bug` is false, it gets a `broken`
    that raises NotImplementedError instead.
    """
    task = valid_task(document).data
    if needs_bug and not task.get("buggy_solution"):
        raise document.error(
            f"{task['task_id']} has no `buggy_solution` for its checks to catch",
            "Use the HumanEvalFix form of the task, or add one. `failuremap score` needs none.",
        )
    entry = task["entry_point"]
    prompt = task["prompt"]
    stages = {"broken": prompt + (task.get("buggy_solution") or _unwritten_body(prompt))}
    if task.get("canonical_solution"):
        stages["fixed"] = prompt + task["canonical_solution"]
    broken = parse_script(stages["broken"])
    definitions = broken.statements if broken else []
    defined_names: set[str] = set()
    for node in definitions:
        defined_names |= bound_names(node)
    setup, checks = _setup_and_checks(document, defined_names)
    groups = {
        key: task[key] for key in ("family", "evaluation_group") if isinstance(task.get(key), str)
    }
    bug_type = task.get("bug_type") if isinstance(task.get("bug_type"), str) else ""
    data = {
        "id": task["task_id"],
        "title": f"{entry}: {bug_type}" if bug_type else entry,
        "category": bug_type,
        "contract": _contract(task, definitions),
        **groups,
        "entry_point": entry,
        "setup": setup,
        **stages,
        "checks": checks,
        "prompt": prompt,
        "task": task,
    }
    return replace(document, data=data)


def _refuse_other_format(document: Document) -> None:
    """Raise InputError for a task of another benchmark, where our keys mean other things."""
    task = document.data
    missing = _missing_part(task)
    if missing:
        problem = f"{task['task_id']} is not in a format that is read, as it has no {missing}"
        raise document.error(problem, f"The formats are {FORMATS}.")


def _missing_part(task: dict[str, Any]) -> str:
    """Name what keeps a task from being in one of `FORMATS`. Empty if nothing does."""
    if "prompt" not in task:
        return "`prompt`"
    if "entry_point" not in task:
        return "`entry_point`"
    if has_inputs(task):
        return ""
    if "test" not in task:
        return "`test` or `base_input`"
    if task.get("buggy_solution") or f"def {task['entry_point']}" in str(task["prompt"]):
        return ""
    return "`prompt` that begins its Python function"


def _unwritten_body(prompt: str) -> str:
    """Return a `raise NotImplementedError`, indented to end the function that a prompt begins."""
    last_line = prompt.rstrip().rpartition("\n")[2]
    indent = last_line.removesuffix(last_line.lstrip()) or "    "
    return f"\n{indent}raise NotImplementedError\n"


def _setup_and_checks(document: Document, defined: set[str]) -> tuple[str, str]:
    """Write `setup` and `checks`: a check for each assertion of `test`, then for each input."""
    task = document.data
    setup = checks = ""
    if "test" in task:
        test = parse_script(task["test"])
        if test is None:
            remedy = f"Mend it. The formats that are read are {FORMATS}."
            raise document.error("this is not Python that compiles", remedy, at=("test",))
        setup, checks = checks_of(test.statements, task["entry_point"], defined)
    if has_inputs(task):
        return CHECK_WITH_TEST, checks + input_checks(document)
    return setup, checks


def _contract(task: Mapping[str, Any], definitions: list[ast.stmt]) -> str:
    """Return the docstring of the task's function, or else its field `docstring`."""
    for node in definitions:
        if not isinstance(node, ast.FunctionDef) or node.name != task["entry_point"]:
            continue
        text = ast.get_docstring(node)
        if text:
            return text.strip()
    return str(task.get("docstring") or "")
