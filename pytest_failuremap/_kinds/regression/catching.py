"""Finds out whether a contract's tests catch one of its diffs, in either way of making the pair."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
from pytest_failuremap._kinds.regression.run.evidence import Doubt, Trial, no_doubt
from pytest_failuremap._kinds.regression.run.outcomes import Failure, PytestResults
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
    way: Literal["merged", "old code"] = "merged"

    @property
    def catches(self) -> Mapping[str, Failure]:
        return self.trial.catches

    @property
    def is_final(self) -> bool:
        """Whether the diff merged and ran, so that no old code may change the verdict."""
        return isinstance(self.fit, Fitted) and not self.trial.misfits


class BugTrials:
    """Tries contracts' diffs on one version of the project: the fixed side of `prover`."""

    def __init__(self, prover: Prover, today: Today, layout: SuiteLayout) -> None:
        self.prover = prover
        self.today = today
        self.layout = layout

    def at(self, variant: Variant, caps: Caps) -> BugTrials:
        """Trials on the project with these changes."""
        project = Overlay(self.today.project, variant.files)
        return BugTrials(self.prover.at(variant, caps), Today(project), self.layout)

    def fit(self, bug: KnownBug) -> Fitted | Stale | AlreadyBuggy:
        """Merge the diff into the code, in memory."""
        return fit_diff(self._without_tests(bug.diff), self.today, bug.fails_with)

    def old_fixed_side(self, bug: KnownBug) -> Variant | Stale:
        """The code with the diff's own fixed definitions, and its old code, in place of today's."""
        for path in filter(self.layout.is_test_file, bug.old_code):
            problem = f"the old code of `{bug.name}` is in {path}, which is a test's file"
            raise InputError(problem, "Remove it. Old code is only ever the code under test.")
        return old_fixed_side(
            self._without_tests(bug.diff), read_old_code(bug.old_code), self.today
        )

    def try_bug(
        self,
        bug: KnownBug,
        tests: Sequence[str],
        passing: PytestResults,
        *,
        expected: Doubt | None = None,
        until: Until = "a-hang",
    ) -> TriedDiff:
        """Try the diff merged. Where it does not merge or does not run, try it in its old code.

        `expected` takes the place of the contract's own word on how the diff must fail.
        """
        expected = expected or recorded_failures(bug)
        merged = self._merged(bug, tests, passing, expected, until)
        if merged.catches or merged.is_final:
            return merged
        told = merged
        for fixed in self._old_fixed_sides(bug):
            if tried := self._in_old_code(bug, fixed, tests, passing, expected, until):
                in_old_code = replace(tried, fit=merged.fit, way="old code")
                if tried.catches:
                    return in_old_code
                told = told if told.trial.evidence else in_old_code
        return told

    def _old_fixed_sides(self, bug: KnownBug) -> Iterator[Variant]:
        """Yield the side with all of the diff's definitions, then with only those that must be."""
        whole = self.old_fixed_side(bug)
        if isinstance(whole, Variant) and whole.paths:
            yield whole
        unmerged = unmerged_hunks(self._without_tests(bug.diff), self.today)
        least = old_fixed_side(unmerged, read_old_code(bug.old_code), self.today)
        if isinstance(least, Variant) and least.paths and least != whole:
            yield least

    def _merged(
        self,
        bug: KnownBug,
        tests: Sequence[str],
        passing: PytestResults,
        expected: Doubt,
        until: Until,
    ) -> TriedDiff:
        fit = self.fit(bug)
        if not isinstance(fit, Fitted):
            return TriedDiff(fit)
        side = BuggySide(self.today.project, fit.buggy, self.layout)
        doubt = any_doubt(other_interface(side), expected)
        trial = self.prover.without_fix(tests, fit.buggy, doubt, until=until, passing=passing)
        if not trial.catches:
            for evidence in trial.misfits:
                if evidence.failure and (name := _name_that_is_gone(bug, evidence.failure)):
                    return TriedDiff(Stale(f"it uses `{name}`, which no longer exists"), trial)
        return TriedDiff(fit, trial)

    def _in_old_code(
        self,
        bug: KnownBug,
        fixed: Variant,
        tests: Sequence[str],
        passing: PytestResults,
        expected: Doubt,
        until: Until,
    ) -> TriedDiff | None:
        """A test must pass on the working tree and with the old fixed code, to catch it there."""
        candidates = list(filter(passing.has_passed, passing.named(*tests)))
        if not candidates:
            return None
        old = self.at(fixed, Caps(passing))
        if not isinstance(old.fit(bug), Fitted):
            return None
        old_passing = old.prover.with_fix(candidates, passing)
        doubt = any_doubt(expected, _asserted_by_old_code(bug))
        return old._merged(bug, candidates, old_passing, doubt, until)

    def _without_tests(self, diff: Diff) -> Diff:
        """The tests stay as they are, or a diff could catch itself."""
        code = tuple(file for file in diff.files if not self.layout.is_test_file(file.path))
        if not code:
            problem = f"the diff changes only tests: {', '.join(diff.paths)}"
            raise InputError(problem, "Give one that puts the bug back into the project's code.")
        return Diff(code)


def recorded_failures(bug: KnownBug) -> Doubt:
    """The contract's word on how a diff must fail. A failed assertion always will do."""

    def uses_what_is_gone(node_id: str, failure: Failure) -> str | None:
        name = _name_that_is_gone(bug, failure)
        return f"it uses `{name}`, which no longer exists" if name else None

    def is_not_listed(node_id: str, failure: Failure) -> str | None:
        if failure.is_assertion or failure.is_one_of(bug.fails_with):
            return None
        return f"it fails, but not with {' or '.join(bug.fails_with)}"

    if bug.accepts_any_failure:
        return uses_what_is_gone
    misfits = later_code(bug.fails_with, bug.missed_names)
    return any_doubt(misfits, is_not_listed if bug.name == BROKEN else no_doubt)


def _name_that_is_gone(bug: KnownBug, failure: Failure) -> str | None:
    """A name that the failure missed, and that only the diff's buggy lines use."""
    fixed: set[str] = set()
    buggy: set[str] = set()
    for hunk in bug.diff.hunks:
        fixed |= words("".join(hunk.fixed))
        buggy |= words("".join(hunk.buggy))
    for misfit in failure.misfits:
        is_recorded = misfit.is_one_of(bug.fails_with) and (
            bug.missed_names is None or misfit.missed_names.issubset(bug.missed_names)
        )
        if misfit.is_about_a_value or is_recorded:
            continue
        if "TypeError" not in misfit.types and (gone := names_in(misfit) & (buggy - fixed)):
            return misfit.missing if misfit.missing in gone else min(gone)
    return None


def _asserted_by_old_code(bug: KnownBug) -> Doubt:
    """Old code that itself asserts the outcome is a test's helper, wherever it lies."""

    def doubt(node_id: str, failure: Failure) -> str | None:
        path, _, line = failure.where.rpartition(":")
        if failure.is_assertion and path in bug.old_code and path not in bug.diff.paths:
            return f"the assertion that fails is in the old code, at {path}:{line}"
        return None

    return doubt
