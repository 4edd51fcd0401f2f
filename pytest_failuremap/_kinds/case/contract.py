"""The `case` kind."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar, cast

from pytest_failuremap._contracts.contract import Change, Check
from pytest_failuremap._documents.validation import Validator, load_schema
from pytest_failuremap._model.document import Document
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.exhibits import Exhibit
from pytest_failuremap._model.result import Result, invalid

from . import checks
from .base import CaseBase
from .child.harness import MOST_CHECKS
from .describe import describe_case
from .formats.humaneval import adopt_task, is_task
from .formats.saved_page import read_page
from .formats.stages import WRONG_STAGES
from .reads import with_reads
from .repairs import Repair
from .run.observation import Observation
from .run.stage_runner import StageRunner
from .variants import other_values, runner_at

PUBLISHED_SCHEMA = load_schema(Path(__file__).with_name("published.schema.json"))
_PUBLISHED = Validator(PUBLISHED_SCHEMA)


class Case(CaseBase):
    """One bug, the checks that catch it, and the user's repair, judged by the same checks."""

    kind = "case"
    schema = load_schema(Path(__file__).with_name("short.schema.json"))
    runs_ahead = True
    reports_reads = True
    commands: ClassVar[Mapping[str, Any]] = {
        name: f"{__package__}.commands.{name}"
        for name in ("mutate", "new", "record", "repair", "score", "split", "tasks")
    }

    @classmethod
    def adopt(cls, document: Document) -> Document | None:
        """Take a published record or a benchmark's task, which have no `failuremap` key."""
        if "implementations" in document.data:
            return _PUBLISHED.validate(document)
        return adopt_task(document) if is_task(document.data) else None

    @classmethod
    def parse_text(cls, text: str, place: str) -> Mapping[str, Any] | None:
        """Read a case's web page that was saved as text."""
        return read_page(text, place)

    def checks(self) -> Iterator[Check]:
        """Yield the integrity check, and each check for each known-bad stage and the repair."""
        has_checks = 0 < len(self.stage_runner.labels) <= MOST_CHECKS
        # With no checks, the repair has no items. The integrity check then counts as the repair's,
        # so that a marked case cannot pass with nothing judged.
        yield Check("record", "integrity", self._judge_integrity, of_repair=not has_checks)
        if not has_checks:
            return
        for name in WRONG_STAGES:
            if name not in self.stages:
                continue
            for index, label in enumerate(self.stage_runner.labels_of(name)):
                yield Check(name, label, partial(checks.judge_wrong_stage, self, name, index))
        yield from self._repair_checks("fixed", self.stage_runner)
        if self.context.settings.variants:
            yield from self._variant_checks()

    def prepare(self, checks: Sequence[Check]) -> None:
        """Queue the runs that these checks need, so that they go to the server in one request."""
        groups = {check.group for check in checks}
        if "fixed" in groups and self.standing == "expected-pass":
            groups.add("broken")  # for `judge_mark`
        stages = [name for name in WRONG_STAGES if name in groups or "record" in groups]
        repair = self.repair if "fixed" in groups else None
        self.stage_runner.expect(stages, repair)

    def variant_runners(self) -> Mapping[str, StageRunner]:
        """Return a runner for each other `N`, by the name of its group: `fixed-n2`.

        Raises InputError if an `N` cannot be set, or gives no checks or too many.
        """
        return {group: runner_at(self, n) for group, n in other_values(self).items()}

    def _judge_integrity(self) -> Result:
        return self._with_reads(checks.judge_integrity(self), self.stage_runner, repair=None)

    def _with_reads(self, result: Result, runner: StageRunner, repair: Repair | None) -> Result:
        """Add to a result the project's code and files that the checks used, if the gate asks."""
        if not self.context.settings.reports_reads:
            return result
        return with_reads(result, self, runner, repair)

    def _variant_checks(self) -> Iterator[Check]:
        """Yield the repair's checks at each other `N`, or one that fails if that cannot run."""
        for group, n in other_values(self).items():
            try:
                yield from self._repair_checks(group, runner_at(self, n))
            except InputError as error:
                yield Check(group, "variant", partial(invalid, error), of_repair=True)

    def _repair_checks(self, group: str, runner: StageRunner) -> Iterator[Check]:
        """Yield a check of the repair for each label. They all share one run."""

        @cache
        def observe(repair: Repair) -> list[Observation]:
            return runner.line_up(runner.run_repair_once(repair))

        def judge(index: int) -> Result:
            if self.repair is None:
                return checks.judge_missing_repair(self)
            result = checks.judge_repair(self, runner, observe(self.repair)[index], index)
            if index > 0:
                return result
            # What concerns the whole run is reported once, on the first check: a `broken` that
            # fails only by accident, and what the checks used.
            if group == "fixed" and result.outcome == "passed":
                result = checks.judge_mark(self) or result
            return self._with_reads(result, runner, self.repair)

        for index, label in enumerate(runner.labels):
            yield Check(group, label, partial(judge, index), of_repair=True)

    def describe(self) -> Iterable[Exhibit]:
        return describe_case(self)

    def terms(self) -> Mapping[str, Any]:
        from .gate import case_terms  # loaded only in a run with the gate

        return case_terms(self)

    @classmethod
    def compare(cls, before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterable[Change]:
        from .gate import CaseTerms, compare_cases

        return compare_cases(cast(CaseTerms, before), cast(CaseTerms, after))
