"""What a case holds: its stages, its repair and their runner. `Case` adds what it does."""

from __future__ import annotations

from functools import cached_property

from pytest_failuremap._contracts.contract import Contract
from pytest_failuremap._contracts.marks import is_marked_by_settings, is_marked_in_ledger
from pytest_failuremap._ledger.model import Ledger
from pytest_failuremap._model.check_id import Standing
from pytest_failuremap._model.document import Document
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._project.context import Context

from .formats.stages import published_stages, short_stages
from .repairs import Repair, find_repair
from .run.deadlines import FULL_TIME, short_after_hang
from .run.stage_runner import StageRunner


class CaseBase(Contract):
    """A case as read from its document. Judging, describing and the gate all work on this."""

    def __init__(self, document: Document, context: Context) -> None:
        super().__init__(document, context)
        self.entry: str = self.data.get("entry_point", "solve")
        """The name of the function under test."""
        self.is_published = "implementations" in self.data
        """Each stage is a whole script. See `formats/stages.py`."""
        self.is_task = not self.is_published and "task" in self.data
        """It was made from a task of a benchmark such as HumanEvalFix."""
        self.stages = published_stages(document) if self.is_published else short_stages(document)
        # Several HumanEvalFix bugs never end, at each of many checks.
        deadline = short_after_hang(context.settings.timeout) if self.is_task else FULL_TIME
        self.stage_runner = StageRunner(
            self.stages,
            self.entry,
            context,
            deadline=deadline,
            adapts_n=not self.is_task,
            folder=self.path.parent,
        )
        self.runners_by_n: dict[int, StageRunner] = {}
        """The runner for each other `N`. `variants.runner_at` fills this on first need."""
        self.ledger: Ledger | None = None
        self.ledger_error: InputError | None = None
        try:
            self.ledger = context.ledger(self.path.parent)
        except InputError as error:  # reported once, for the ledger, and not for each of its cases
            self.ledger_error = error

    @cached_property
    def repair(self) -> Repair | None:
        """The user's repair, or else the case's own `fixed`. None if there is neither.

        It is also None if the ledger, which may name the repair, cannot be read.
        """
        if self.ledger_error:
            return None
        repair = find_repair(self, self.entry, self.ledger)
        if repair is None and "fixed" in self.stages:
            return Repair("record", self.entry, source=self.stages["fixed"].source)
        return repair

    @property
    def is_marked(self) -> bool:
        """Whether the ledger marks the case, or it has a `fixed` stage, which counts as a mark.

        This run's settings can mark it too, but only `standing` looks at them.
        """
        return "fixed" in self.stages or is_marked_in_ledger(self)

    @cached_property
    def standing(self) -> Standing:
        """`expected-pass` if its repair must pass, else `draft` if it has one, else `open`."""
        if self.is_marked or is_marked_by_settings(self, self.repair is not None):
            return "expected-pass"
        return "draft" if self.repair else "open"
