"""Finds out whether a contract's tests catch one of its diffs.

A catch needs a *pair*: a fixed side on which a test passes, and a buggy side on which it fails.
There are two ways to make one:

merged     The fixed side is today's code, and the buggy side has the diff merged into it.
old code   The fixed side has the diff's own fixed definitions in place of today's, and the buggy
           side its buggy ones. This outlives a rewrite, after which the diff no longer merges.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pytest_failuremap._files.rooted import Overlay
from pytest_failuremap._kinds.regression.diffs.files import Variant
from pytest_failuremap._kinds.regression.diffs.fit import fit_diff
from pytest_failuremap._kinds.regression.diffs.model import Diff
from pytest_failuremap._kinds.regression.diffs.old_code import (
    old_fixed_side,
    read_old_code,
    unmerged_hunks,
)
from pytest_failuremap._kinds.regression.diffs.results import AlreadyBuggy, Fitted, Stale
from pytest_failuremap._kinds.regression.diffs.syntax import words
from pytest_failuremap._kinds.regression.diffs.today import Today
from pytest_failuremap._kinds.regression.doubts import (
    BuggySide,
    any_doubt,
    later_code,
    names_in,
    other_interface,
)
from pytest_failuremap._kinds.regression.run.caps import Caps
from pytest_failuremap._kinds.regression.run.evidence import Doubt, Trial
from pytest_failuremap._kinds.regression.run.outcomes import Failure, Misfit, PytestResults
from pytest_failuremap._kinds.regression.run.pair import Until
from pytest_failuremap._kinds.regression.run.prover import Prover
from pytest_failuremap._kinds.regression.spec import BROKEN, KnownBug
from pytest_failuremap._kinds.regression.suite.layout import SuiteLayout
from pytest_failuremap._model.errors import InputError


@dataclass(frozen=True)
class TriedDiff:
    """What the tests did with one diff."""

    fit: Fitted | Stale | AlreadyBuggy
    """What came of merging it into today's code."""
    trial: Trial = field(default_factory=Trial)
    """What each test said. Empty if no pair could be made."""
    way: Literal["merged", "old code"] = "merged"
    """How the pair of that trial was made."""

    @property
    def catches(self) -> Mapping[str, Failure]:
        return self.trial.catches

    @property
    def is_final(self) -> bool:
        """Whether the diff merged and gave no misfit, so that its old code need not be tried."""
        return isinstance(self.fit, Fitted) and not self.trial.misfits


class BugTrials:
    """Tries contracts' diffs on one version of the project: the fixed side of `prover`."""

    def __init__(self, prover: Prover, today: Today, layout: SuiteLayout) -> None:
        self.prover = prover
        self.today = today
        self.layout = layout

    def at(self, variant: Variant, caps: Caps) -> BugTrials:
        """Return trials whose fixed side has these changes, and these limits."""
        project = Overlay(self.today.project, variant.files)
        return BugTrials(self.prover.at(variant, caps), Today(project), self.layout)

    def fit(self, bug: KnownBug) -> Fitted | Stale | AlreadyBuggy:
        """Merge the diff into today's code, in memory, or say why it does not merge."""
        return fit_diff(self._without_tests(bug.diff), self.today, bug.fails_with)

    def old_fixed_side(self, bug: KnownBug) -> Variant | Stale:
        """Put the diff's own fixed definitions, and its old code, in place of today's.

        Return that change, or Stale if they have no place in today's code.
        """
        for path in bug.old_code:
            if self.layout.is_test_file(path):
                problem = f"the old code of `{bug.name}` is in {path}, which is a test's file"
                raise InputError(problem, "Remove it. Old code is only ever the code under test.")
        diff = self._without_tests(bug.diff)
        return old_fixed_side(diff, read_old_code(bug.old_code), self.today)

    def try_bug(
        self,
        bug: KnownBug,
        tests: Sequence[str],
        passing: PytestResults,
        *,
        expected: Doubt | None = None,
        until: Until = "a-hang",
    ) -> TriedDiff:
        """Try the diff merged. Where it does not merge or only misfits, try it in its old code.

        `passing` is a run of the tests on the fixed side. `expected` is the doubt that says which
        failures count, by default those that the contract records. If nothing catches the diff, the
        result is that of the first way in which any test ran.
        """
        expected = expected or recorded_failures(bug)
        merged = self._try_merged(bug, tests, passing, expected, until)
        if merged.catches or merged.is_final:
            return merged
        without_catch = merged
        for fixed in self._old_fixed_sides(bug):
            trial = self._try_in_old_code(bug, fixed, tests, passing, expected, until)
            if trial is None:
                continue
            in_old_code = TriedDiff(merged.fit, trial, "old code")
            if trial.catches:
                return in_old_code
            if not without_catch.trial.evidence:
                without_catch = in_old_code
        return without_catch

    def _old_fixed_sides(self, bug: KnownBug) -> Iterator[Variant]:
        """Yield up to two fixed sides that have the diff's old definitions in place of today's.

        The first has them for every hunk, and the second only for the hunks that do not merge.
        """
        whole = self.old_fixed_side(bug)
        if isinstance(whole, Variant) and whole.paths:
            yield whole
        unmerged = unmerged_hunks(self._without_tests(bug.diff), self.today)
        least = old_fixed_side(unmerged, read_old_code(bug.old_code), self.today)
        if isinstance(least, Variant) and least.paths and least != whole:
            yield least

    def _try_merged(
        self,
        bug: KnownBug,
        tests: Sequence[str],
        passing: PytestResults,
        expected: Doubt,
        until: Until,
    ) -> TriedDiff:
        """Merge the diff and run the tests. If it needs a name that is gone, it is stale."""
        fit = self.fit(bug)
        if not isinstance(fit, Fitted):
            return TriedDiff(fit)
        side = BuggySide(self.today.project, fit.buggy, self.layout)
        doubt = any_doubt(other_interface(side), expected)
        trial = self.prover.without_fix(tests, fit.buggy, doubt, until=until, passing=passing)
        if trial.catches:
            return TriedDiff(fit, trial)
        for evidence in trial.misfits:
            if evidence.failure:
                reason = _uses_what_is_gone(bug, evidence.failure)
                if reason:
                    return TriedDiff(Stale(reason), trial)
        return TriedDiff(fit, trial)

    def _try_in_old_code(
        self,
        bug: KnownBug,
        fixed: Variant,
        tests: Sequence[str],
        passing: PytestResults,
        expected: Doubt,
        until: Until,
    ) -> Trial | None:
        """Try the diff on the old fixed side `fixed`, with the tests that pass on today's code.

        None if no test passes today, or if the diff does not merge into that side either.
        """
        candidates = [node_id for node_id in passing.named(*tests) if passing.has_passed(node_id)]
        if not candidates:
            return None
        old = self.at(fixed, Caps(passing))
        if not isinstance(old.fit(bug), Fitted):
            return None
        old_passing = old.prover.with_fix(candidates, passing)
        doubt = any_doubt(expected, _asserted_by_old_code(bug))
        return old._try_merged(bug, candidates, old_passing, doubt, until).trial

    def _without_tests(self, diff: Diff) -> Diff:
        """Drop the diff's changes to test files, or a diff could catch itself."""
        code = tuple(file for file in diff.files if not self.layout.is_test_file(file.path))
        if not code:
            problem = f"the diff changes only tests: {', '.join(diff.paths)}"
            raise InputError(problem, "Give one that puts the bug back into the project's code.")
        return Diff(code)


def recorded_failures(bug: KnownBug) -> Doubt:
    """Return the doubt that refuses a failure unless the contract allows it for this diff.

    For `broken`, a failure must be an assertion or be listed in `fails_with`. An attempt may fail
    in any way. For both, a misfit behind the failure must be one that the contract records. If the
    contract has no `fails_with`, only the use of a name that is gone is refused.
    """

    def uses_what_is_gone(node_id: str, failure: Failure) -> str | None:
        return _uses_what_is_gone(bug, failure)

    def is_not_listed(node_id: str, failure: Failure) -> str | None:
        if failure.is_assertion or failure.is_one_of(bug.fails_with):
            return None
        return f"it fails, but not with {' or '.join(bug.fails_with)}"

    if bug.accepts_any_failure:
        return uses_what_is_gone
    is_unrecorded_misfit = later_code(bug.fails_with, bug.missed_names)
    if bug.name == BROKEN:
        return any_doubt(is_unrecorded_misfit, is_not_listed)
    return is_unrecorded_misfit


def _uses_what_is_gone(bug: KnownBug, failure: Failure) -> str | None:
    """Return a reason if the diff's buggy lines failed by using a name that no longer exists.

    For example, they call a helper that has since been deleted. The diff is then stale, and the
    failure is not its bug. Otherwise return None.
    """
    fixed_words: set[str] = set()
    buggy_words: set[str] = set()
    for hunk in bug.diff.hunks:
        fixed_words |= words("".join(hunk.fixed))
        buggy_words |= words("".join(hunk.buggy))
    for misfit in failure.misfits:
        if misfit.is_about_a_value or "TypeError" in misfit.types or _is_recorded(bug, misfit):
            continue
        gone = names_in(misfit) & (buggy_words - fixed_words)
        if gone:
            name = misfit.missing if misfit.missing in gone else min(gone)
            return f"it uses `{name}`, which no longer exists"
    return None


def _is_recorded(bug: KnownBug, misfit: Misfit) -> bool:
    """Whether the contract lists this misfit's type for the diff, and the names that it missed."""
    if not misfit.is_one_of(bug.fails_with):
        return False
    return bug.missed_names is None or misfit.missed_names.issubset(bug.missed_names)


def _asserted_by_old_code(bug: KnownBug) -> Doubt:
    """Return the doubt that refuses a failed assertion inside the contract's old code.

    Old code that itself asserts the outcome is a test's helper, wherever it lies.
    """

    def doubt(node_id: str, failure: Failure) -> str | None:
        path, _, line = failure.where.rpartition(":")
        if failure.is_assertion and path in bug.old_code and path not in bug.diff.paths:
            return f"the assertion that fails is in the old code, at {path}:{line}"
        return None

    return doubt
