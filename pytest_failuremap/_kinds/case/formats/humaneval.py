"""HumanEvalFix tasks, read as cases in the short form."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...._documents.validation import Validator
from ...._isolation.job import Job, JobOutput
from ...._isolation.runner import Runner
from ...._model.document import Document
from ...._model.errors import HarnessError
from ...._project.context import Context
from ...._source.script import bound_names
from ..run.alignment import parse
from ..run.events import StageRun, run_script
from ..run.stage_runner import Bench
from .humaneval_asserts import checks_of
from .stages import Stage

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
_SHORTEST_DEADLINE = 0.5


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
    test = parse(task["test"])
    if test is None:
        raise document.error("this is not Python that compiles", "Mend it.", at=("test",))
    broken = parse(stages["broken"])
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


class TaskBench(Bench):
    """A bug that never ends would cost the whole time limit at every check. Once it has run into
    that limit it is caught, so its later checks get a tenth of it. Repairs always get it all."""

    def __init__(self, stages: Mapping[str, Stage], entry: str, context: Context) -> None:
        super().__init__(stages, entry, context)
        self._has_hung = False

    def run(self, name: str) -> StageRun:
        if name == "broken" and name not in self._runs:
            self._runs[name] = run_script(self._execute, self.payload(name))
        return super().run(name)

    def _execute(self, payload: Mapping[str, Any]) -> JobOutput:
        job = self._job(payload)
        if self._has_hung:
            timeout = self._context.settings.timeout
            hasty = replace(job, timeout=min(timeout, max(timeout / 10, _SHORTEST_DEADLINE)))
            if trace := _past_the_hang(self._context.runner(), hasty):
                return trace
        trace = self._batch.run(job)
        self._has_hung |= trace.ending == "timeout"
        return trace


def _past_the_hang(runner: Runner, job: Job) -> JobOutput | None:
    """None if the short deadline did not even let the run get back to where it had been."""
    try:
        trace = runner.run(job)
    except HarnessError:
        return None
    is_past = ["statement", max(job.payload["skip"]) + 1] in trace.events
    return trace if is_past or trace.ending == "finished" else None
