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
    """Judges past fixes, and fills in `audit` as it goes, so that it can be shown at any moment.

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
        """The fixes and parts that no likely test caught, which wait for the whole suite."""

    def run(self, fixes: Iterable[PastFix], most: int) -> None:
        """Judge the first `most` of the fixes that change code."""
        self._progress.step("running the whole suite once")
        self._require_a_suite()
        for past in fixes:
            audited = AuditedFix(past)
            title = f"{audited.short_commit} {past.subject}"
            self._progress.step(title, len(self._audit.fixes), most)
            self._try_likely_tests(audited)
            if len(self._audit.fixes) == most:
                break
        # A fix that only the whole suite catches brings its parts as new suspects.
        while self._suspects:
            batches = in_batches(self._suspects)
            self._suspects = []
            for done, batch in enumerate(batches):
                self._progress.step("running the whole suite without the rest", done, len(batches))
                self._settle(batch)

    def _require_a_suite(self) -> None:
        """Run the whole suite, and count its tests. Raises CannotTell if none passes."""
        run = self._survey.run
        self._audit.passing_tests = len(self._survey.passing)
        self._audit.failing_tests = sum(outcome.is_failure for outcome in run.tests.values())
        if self._survey.passing:
            return
        failures = list(run.load_errors.values())
        failures += [outcome.failure for outcome in run.tests.values() if outcome.failure]
        if failures:
            problem = f"no test of the project passes ({failures[0].headline})"
        elif run.tests:
            problem = "no test of the project passes"
        else:
            problem = "pytest finds no test"
        raise CannotTell(problem, "Make `pytest` itself work here first.")

    def _try_likely_tests(self, audited: AuditedFix) -> None:
        """Add a fix to the audit and try its likely tests, or only count it if it has no code."""
        self._audit.fixes.append(audited)
        with self._unknown_on_error(audited), self._opened(audited) as fix_audit:
            if not fix_audit.changes_code:
                self._audit.fixes.pop()
                self._audit.without_code += 1
                return
            self._suspects += fix_audit.try_likely_tests()
            if self._on_guarded and audited.verdict == "guarded":
                self._on_guarded(fix_audit)

    def _settle(self, batch: Sequence[Suspect]) -> None:
        """Run the whole suite with a batch of suspects undone, and give each its verdict."""
        search = CulpritSearch(self._runs.prover, self._runs.trials.today, self._survey)
        try:
            unnoticed = list(search.find_unnoticed(batch, self._judge_by))
        except CannotTell as error:
            if len(batch) > 1:  # one suspect's trouble must not cost the others their verdicts
                for suspect in batch:
                    self._settle([suspect])
            elif batch[0].is_whole_fix and batch[0].fix.verdict == "unknown":
                batch[0].fix.give_up(error.problem)
            return
        for suspect in unnoticed:
            if suspect.is_whole_fix:
                with self._unknown_on_error(suspect.fix), self._opened(suspect.fix) as fix_audit:
                    fix_audit.conclude_unnoticed()
            else:
                suspect.fix.unnoticed.append(suspect.part)

    def _judge_by(self, suspect: Suspect, tests: Sequence[str]) -> bool:
        """Judge a suspect by tests that failed in a run of the whole suite.

        False if that does not settle it, because they pass now or fail without the bug too. An
        error counts as settling it, and leaves the fix unknown unless it is guarded.
        """
        with self._unknown_on_error(suspect.fix), self._opened(suspect.fix) as fix_audit:
            try:
                new_suspects = fix_audit.judge_by(suspect.part, tests)
            except UnsteadyTest:
                return False
            if new_suspects is None:
                return False
            self._suspects += new_suspects
            if self._on_guarded and suspect.is_whole_fix and suspect.fix.verdict == "guarded":
                self._on_guarded(fix_audit)
        return True

    @contextmanager
    def _opened(self, audited: AuditedFix) -> Iterator[FixAudit]:
        """Read a fix from git. Nothing of it is kept, so memory does not grow with its files."""
        past = audited.past
        prover = self._runs.prover
        trials = self._runs.trials
        with change_between(
            self._top, prover.root, past.parents[0], past.commit, trials.today, trials.layout
        ) as change:
            yield FixAudit(audited, change, self._sorted_files(change), prover, self._survey)

    def _sorted_files(self, change: ProposedChange) -> SortedFiles:
        """Sort a change's files into tests, code and the rest.

        A file directly in the rootdir that is not Python counts as code only if a test opens it.
        """
        files = sort_files(change)
        read = self._survey.run.read
        code = [path for path in files.code if is_python(path) or "/" in path or path in read]
        return SortedFiles(files.tests, files.ancillary, code)

    @contextmanager
    def _unknown_on_error(self, audited: AuditedFix) -> Iterator[None]:
        """Catch an error in the work on one fix, and leave that unknown unless it is guarded."""
        try:
            yield
        except (InputError, HarnessError, RecursionError) as error:
            if audited.verdict != "guarded":
                reason = error.problem if isinstance(error, InputError) else str(error)
                audited.give_up(reason)
