"""The benchmark tasks that are no cases: those that are only inputs, and those that are faulty."""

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
    """Holds a task's place in a catalog. It has no checks for pytest to run."""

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
    """Read a benchmark's task. One that is at fault stops no other."""
    try:
        if has_inputs(document.data) and not document.data.get("buggy_solution"):
            return ScoredOnly(document, context, _inputs_task(valid_task(document), context), None)
        return Case(adopt_task(document, needs_bug=False), context)
    except InputError as error:
        flaw = f"it cannot be read: {error}"
        task = replace(_bare_task(document), flaw=flaw, digest=task_digest(flaw))
        return ScoredOnly(document, context, task, error)


def _bare_task(document: Document) -> ScoringTask:
    """A task's id and the groups that it is counted in, with nothing to judge by."""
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
    task, read = _bare_task(document), read_inputs(document)
    packed = PackedInputs(
        calls=pack_calls(read.base + read.plus),
        canonical=read.canonical,
        rule=read.rule,
        atol=read.atol,
    )
    time_limit = context.settings.timeout if context.settings.is_timeout_given else None
    prelude = loadable_prompt(task.head)
    inputs = TaskInputs(packed, len(read.base), len(read.plus), prelude, time_limit)
    return replace(
        task,
        inputs=inputs,
        known=KnownRepair(Repair("record", task.entry, source=read.canonical), read.canonical),
        may_use_project=may_use_project(read.canonical, context),
        digest=task_digest(task.entry, task.head, inputs),
    )
