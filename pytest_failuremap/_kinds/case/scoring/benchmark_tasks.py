"""Reads a task of a benchmark such as HumanEval, for scoring.

Most tasks become cases. Two sorts cannot: those of HumanEval+ and MBPP+, which have inputs in the
place of a script, and those that cannot be read.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from pytest_failuremap._contracts.contract import Check, Contract
from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._kinds.case.formats.humaneval import adopt_task, loadable_prompt, valid_task
from pytest_failuremap._kinds.case.formats.humaneval_inputs import has_inputs, read_inputs
from pytest_failuremap._kinds.case.repairs import Repair
from pytest_failuremap._model.document import Document
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._project.context import Context

from .child.inputs.packing import pack_calls
from .child.payloads import PackedInputs
from .task import KnownRepair, ScoringTask, TaskInputs, may_use_project, task_digest


class ScoredOnly(Contract):
    """Wraps a benchmark's task that cannot be a `Case`, so that a catalog can hold it.

    It has no checks for pytest to run. `error` says why it could not be read, if it could not.
    """

    kind = Case.kind

    def __init__(
        self, document: Document, context: Context, task: ScoringTask, error: InputError | None
    ) -> None:
        super().__init__(replace(document, data={"id": task.id}), context)
        self.task = task
        self.error = error

    def checks(self) -> Iterable[Check]:
        return ()


def read_task(document: Document, context: Context) -> Case | ScoredOnly:
    """Read a benchmark's task. A fault is kept in the result, so that it stops no other task."""
    try:
        if has_inputs(document.data) and not document.data.get("buggy_solution"):
            task = _inputs_task(valid_task(document), context)
            return ScoredOnly(document, context, task, error=None)
        return Case(adopt_task(document, needs_bug=False), context)
    except InputError as error:
        flaw = f"it cannot be read: {error}"
        task = replace(_bare_task(document), flaw=flaw, digest=task_digest(flaw))
        return ScoredOnly(document, context, task, error)


def _bare_task(document: Document) -> ScoringTask:
    """Make a task that has its id, names and prompt, but nothing yet to judge by."""
    texts = {key: value for key, value in document.data.items() if isinstance(value, str)}
    return ScoringTask(
        id=str(document.data["task_id"]),
        category=texts.get("bug_type", ""),
        family=texts.get("family", ""),
        entry=texts.get("entry_point", ""),
        head=texts.get("prompt", ""),
        public=(),
        is_task=True,
        groups=(),
    )


def _inputs_task(document: Document, context: Context) -> ScoringTask:
    """Make a task of HumanEval+ or MBPP+, which is judged by its inputs and canonical solution."""
    task = _bare_task(document)
    given = read_inputs(document)
    packed = PackedInputs(
        calls=pack_calls(given.base + given.plus),
        canonical=given.canonical,
        rule=given.rule,
        atol=given.atol,
    )
    time_limit = context.settings.timeout if context.settings.is_timeout_given else None
    prelude = loadable_prompt(task.head)
    inputs = TaskInputs(packed, len(given.base), len(given.plus), prelude, time_limit)
    canonical = Repair("record", task.entry, source=given.canonical)
    return replace(
        task,
        inputs=inputs,
        known=KnownRepair(canonical, given.canonical),
        may_use_project=may_use_project(given.canonical, context),
        digest=task_digest(task.entry, task.head, inputs),
    )
