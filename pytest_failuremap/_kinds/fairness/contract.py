"""The kind itself. It is imported in every run, so it loads the rest only when it is used."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..._core.context import Context
from ..._core.contract import Change, Check, Contract
from ..._core.document import Document
from ..._core.exhibits import Exhibit
from ..._core.schema import load_schema

if TYPE_CHECKING:
    from .runs import Runs


class Fairness(Contract):
    kind = "fairness"
    schema = load_schema(Path(__file__).with_name("fairness.schema.json"))
    runs_ahead = True

    def __init__(self, document: Document, context: Context) -> None:
        from .spec import read_spec

        super().__init__(document, context)
        self.spec = read_spec(document)

    @cached_property
    def runs(self) -> Runs:
        from .runs import Runs

        return Runs(self.spec, self.context)

    def checks(self) -> Iterable[Check]:
        from .checks import checks

        return checks(self.runs)

    def describe(self) -> Iterable[Exhibit]:
        from .exhibits import describe

        return describe(self.spec)

    def terms(self) -> Mapping[str, Any]:
        from .terms import terms

        return terms(self.spec, self.context)

    @classmethod
    def compare(cls, before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterable[Change]:
        from .changes import changes

        return changes(before, after)
