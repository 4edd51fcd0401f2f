"""The `regression` kind. It is imported in every run, so it loads the rest only when it is used."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pytest_failuremap._contracts.contract import Change, Check, Contract
from pytest_failuremap._documents.validation import load_schema
from pytest_failuremap._model.check_id import Standing
from pytest_failuremap._model.document import Document
from pytest_failuremap._model.exhibits import Exhibit
from pytest_failuremap._project.context import Context

if TYPE_CHECKING:
    from .checks import RegressionChecks


class RegressionContract(Contract):
    """The project's own tests, and diffs that put a fixed bug back for them to catch."""

    kind = "regression"
    schema = load_schema(Path(__file__).with_name("regression.schema.json"))
    commands: ClassVar[Mapping[str, Any]] = {
        name: f"{__package__}.commands.{name}" for name in ("audit", "prove", "refresh")
    }

    def __init__(self, document: Document, context: Context) -> None:
        from .spec import read_spec

        super().__init__(document, context)
        self.spec = read_spec(document)

    @property
    def standing(self) -> Standing:
        """It always counts as marked, since its repair is the project itself."""
        return "expected-pass"

    @cached_property
    def _checks(self) -> RegressionChecks:
        from .checks import RegressionChecks
        from .shared_runs import SharedRuns

        return RegressionChecks(self.spec, self.shared(SharedRuns), self.context)

    def checks(self) -> Iterable[Check]:
        return self._checks.all()

    def prepare(self, checks: Sequence[Check]) -> None:
        self._checks.prepare()

    def describe(self) -> Iterable[Exhibit]:
        from .describe import describe

        return describe(self.spec)

    def terms(self) -> Mapping[str, Any]:
        return self.spec.terms()

    def changes_since(self, before: Mapping[str, Any]) -> Iterable[Change]:
        from .gate import changes
        from .shared_runs import SharedRuns

        with closing(SharedRuns(self.root)) as runs:
            return list(changes(before, self.spec, runs))
