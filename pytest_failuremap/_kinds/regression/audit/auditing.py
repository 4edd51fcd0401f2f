"""Carries out an audit: each fix with its likely tests, and then the whole suite for the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pytest_failuremap._kinds.regression.audit.culprit_search import CulpritSearch
from pytest_failuremap._kinds.regression.audit.findings import AuditedFix, AuditResult
from pytest_failuremap._kinds.regression.audit.fix_audit import FixAudit
from pytest_failuremap._kinds.regression.audit.past_fixes import PastFix
from pytest_failuremap._kinds.regression.audit.suspects import Suspect, in_batches
from pytest_failuremap._kinds.regression.change.history import ProposedChange, change_between
from pytest_failuremap._kinds.regression.change.split import SortedFiles, sort_files
from pytest_failuremap._kinds.regression.diffs.files import is_python
from pytest_failuremap._kinds.regression.progress import Progress
from pytest_failuremap._kinds.regression.run.outcomes import CannotTell
from pytest_failuremap._kinds.regression.run.pair import UnsteadyTest
from pytest_failuremap._kinds.regression.shared_runs import SharedRuns
from pytest_failuremap._kinds.regression.survey import SuiteSurvey
from pytest_failuremap._model.errors import HarnessError, InputError


class Auditor:
    """Fills in `audit` as it goes, so that what is known can be shown at any moment.

    `on_guarded` is called for each fix as it is caught.
    """

    def __init__(
        self,
        audit: AuditResult,
        top: Path,
        runs: SharedRuns,
        progress: Progress,
        on_guarded: Callable[[FixAudit], None] | None,
    ) -> None:
        self._audit = audit
        self._top = top
        self._runs = runs
        self._progress = progress
        self._on_guarded = on_guarded
        self._survey = SuiteSurvey(runs.prover, runs.trials.today)
        self._suspects: list[Suspect] = []

    def run(self, fixes: Iterable[PastFix], most: int) -> None:
        """Judge the first `most` of the fixes that change code."""
        self._progress.step("running the whole suite once")
        self._require_a_suite()
        for past in fixes:
            audited = AuditedFix(past)
            self._progress.step(
                f"{audited.short_commit} {past.subject}", len(self._audit.fixes), most
            )
            self._first_look(audited)
            if len(self._audit.fixes) == most:
                break
        # A fix that only the whole suite catches brings its parts as new suspects.
        while self._suspects:
            batches, self._suspects = in_batches(self._suspects), []
            for done, batch in enumerate(batches):
                self._progress.step("running the whole suite without the rest", done, len(batches))
                self._settle(batch)

    def _require_a_suite(self) -> None:
        run = self._survey.run
        self._audit.passing_tests = len(self._survey.passing)
        self._audit.failing_tests = sum(outcome.is_failure for outcome in run.tests.values())
        if not self._survey.passing:
            failures = [*run.load_errors.values(), *(each.failure for each in run.tests.values())]
            first = next(filter(None, failures), None)
            why = f" ({first.headline})" if first else ""
            problem = f"no test of the project passes{why}" if failures else "pytest finds no test"
            raise CannotTell(problem, "Make `pytest` itself work here first.")

    def _first_look(self, audited: AuditedFix) -> None:
        self._audit.fixes.append(audited)
        with self._failures_cost_only(audited), self._opened(audited) as fix_audit:
            if not fix_audit.changes_code:
                self._audit.fixes.pop()
                self._audit.without_code += 1
                return
            self._suspects += fix_audit.try_likely_tests()
            if self._on_guarded and audited.verdict == "guarded":
                self._on_guarded(fix_audit)

    def _settle(self, batch: Sequence[Suspect]) -> None:
        shared = CulpritSearch(self._runs.prover, self._runs.trials.today, self._survey)
        try:
            unnoticed = list(shared.settle(batch, self._is_explained))
        except CannotTell as error:
            if len(batch) > 1:
                for suspect in batch:
                    self._settle([suspect])
            elif not batch[0].part and batch[0].fix.verdict == "unknown":
                batch[0].fix.give_up(error.problem)
            return
        for suspect in unnoticed:
            if suspect.part:
                suspect.fix.unnoticed.append(suspect.part)
                continue
            with self._failures_cost_only(suspect.fix), self._opened(suspect.fix) as fix_audit:
                fix_audit.conclude_unnoticed()

    def _is_explained(self, suspect: Suspect, tests: Sequence[str]) -> bool:
        with self._failures_cost_only(suspect.fix), self._opened(suspect.fix) as fix_audit:
            try:
                further = fix_audit.explain(suspect.part, tests)
            except UnsteadyTest:
                return False
            if further is None:
                return False
            self._suspects += further
            if self._on_guarded and not suspect.part and suspect.fix.verdict == "guarded":
                self._on_guarded(fix_audit)
        return True

    @contextmanager
    def _opened(self, audited: AuditedFix) -> Iterator[FixAudit]:
        """Read a fix from git. Nothing of it is kept, so memory does not grow with its files."""
        past, runs = audited.past, self._runs
        root, today, layout = runs.prover.root, runs.trials.today, runs.trials.layout
        with change_between(self._top, root, past.parents[0], past.commit, today, layout) as change:
            yield FixAudit(audited, change, self._sorted_files(change), runs.prover, self._survey)

    def _sorted_files(self, change: ProposedChange) -> SortedFiles:
        """A loose file at the top of the project is code only if a test opens it."""
        files = sort_files(change)
        read = self._survey.run.read
        code = [path for path in files.code if is_python(path) or "/" in path or path in read]
        return SortedFiles(files.tests, files.ancillary, code)

    @contextmanager
    def _failures_cost_only(self, audited: AuditedFix) -> Iterator[None]:
        """What goes wrong with one fix leaves that one unknown. A catch that was seen stands."""
        try:
            yield
        except (InputError, HarnessError, RecursionError) as error:
            if audited.verdict != "guarded":
                audited.give_up(error.problem if isinstance(error, InputError) else str(error))
