"""The kind itself. It is imported in every run, so it loads the rest only when it is used."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pytest_failuremap._contracts.contract import Change, Check
from pytest_failuremap._documents.validation import load_schema
from pytest_failuremap._model.document import Document, FieldPath
from pytest_failuremap._model.exhibits import Exhibit
from pytest_failuremap._project.context import Context
from pytest_failuremap._usage.judges import NamesJudges

if TYPE_CHECKING:
    from .runs import FairnessRuns


class Fairness(NamesJudges):
    """A contract that holds a seeded generator, a sequence or a recorded trace to rules."""

    kind = "fairness"
    schema = load_schema(Path(__file__).with_name("fairness.schema.json"))
    commands: ClassVar[Mapping[str, Any]] = {"evidence": f"{__package__}.commands.evidence"}
    runs_ahead = True

    def __init__(self, document: Document, context: Context) -> None:
        from .spec.read import read_spec

        super().__init__(document, context)
        self.spec = read_spec(document)

    @cached_property
    def runs(self) -> FairnessRuns:
        """The runs that the checks share, each made on first need."""
        from .runs import FairnessRuns

        return FairnessRuns(self.spec, self.context)

    def checks(self) -> Iterable[Check]:
        from .checks import checks

        return checks(self.runs)

    def describe(self) -> Iterable[Exhibit]:
        from .describe import describe

        return describe(self.spec)

    def terms(self) -> Mapping[str, Any]:
        from .terms import terms

        return terms(self.spec, self.context)

    def judge_sites(self) -> Mapping[FieldPath, tuple[Path | None, str]]:
        from .terms import judge_sites

        return judge_sites(self.spec, self.context)

    @classmethod
    def compare(cls, before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterable[Change]:
        from .gate import changes

        return changes(before, after)
