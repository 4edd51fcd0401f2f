"""HumanEvalFix tasks, read as cases in the short form."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...._documents.validation import Validator
from ...._model.document import Document
from ...._source.names import bound_names
from ...._source.script import parse_script
from .humaneval_asserts import checks_of

_TEXT = {"type": "string"}
_TASK = Validator(
    {
        "required": ["prompt", "test", "entry_point"],
        "properties": {
            **dict.fromkeys(("task_id", "prompt", "test", "buggy_solution"), _TEXT),
            "canonical_solution": {"type": ["string", "null"]},
            "entry_point": {**_TEXT, "pattern": r"^[^\W\d]\w*$"},
        },
    }
)


def is_task(data: Mapping[str, Any]) -> bool:
    """Samples, results and prompts have a `task_id` too."""
    marks = data.keys() & {"test", "entry_point", "buggy_solution", "canonical_solution"}
    return "task_id" in data and len(marks) > 1


def adopt_task(document: Document) -> Document:
    """The result keeps `prompt`, which completions continue, and the whole `task` as it came."""
    if not document.data.get("buggy_solution"):
        raise document.error(
            f"{document.data['task_id']} has no `buggy_solution` for its checks to catch",
            "Use the HumanEvalFix form of the task, or add one.",
        )
    task = _TASK.validate(document).data
    entry, prompt = task["entry_point"], task["prompt"]
    solutions = {"broken": task["buggy_solution"], "fixed": task.get("canonical_solution")}
    stages = {name: prompt + body for name, body in solutions.items() if body}
    test = parse_script(task["test"])
    if test is None:
        raise document.error("this is not Python that compiles", "Mend it.", at=("test",))
    broken = parse_script(stages["broken"])
    definitions = broken.statements if broken else []
    setup, checks = checks_of(test.statements, entry, set().union(*map(bound_names, definitions)))
    bug_type = task.get("bug_type") if isinstance(task.get("bug_type"), str) else ""
    data = {
        "id": task["task_id"],
        "title": f"{entry}: {bug_type}" if bug_type else entry,
        "category": bug_type,
        "contract": _contract(task, definitions),
        **{k: task[k] for k in ("family", "evaluation_group") if isinstance(task.get(k), str)},
        "entry_point": entry,
        "setup": setup,
        **stages,
        "checks": checks,
        "prompt": prompt,
        "task": task,
    }
    return replace(document, data=data)


def _contract(task: Mapping[str, Any], definitions: list[ast.stmt]) -> str:
    for node in definitions:
        is_entry = isinstance(node, ast.FunctionDef) and node.name == task["entry_point"]
        if is_entry and (text := ast.get_docstring(node)):  # type: ignore[arg-type]
            return text.strip()
    return str(task.get("docstring") or "")
