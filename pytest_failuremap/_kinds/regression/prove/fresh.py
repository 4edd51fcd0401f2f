"""Tries an earlier fix as it was when it was fresh: at its own commit, against the one before."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from pytest_failuremap._files.rooted import Overlay
from pytest_failuremap._kinds.regression.change.ancillary import is_ancillary
from pytest_failuremap._kinds.regression.change.fix import Fix
from pytest_failuremap._kinds.regression.change.history import ProposedChange
from pytest_failuremap._kinds.regression.change.split import SortedFiles, pieces_of
from pytest_failuremap._kinds.regression.child.selectors import without_parameters
from pytest_failuremap._kinds.regression.diffs.files import Variant
from pytest_failuremap._kinds.regression.diffs.model import Diff
from pytest_failuremap._kinds.regression.diffs.write import make_diff
from pytest_failuremap._kinds.regression.doubts import later_code_as_in
from pytest_failuremap._kinds.regression.prove.changed_tests import ChangedTests
from pytest_failuremap._kinds.regression.prove.trials import FixTrials
from pytest_failuremap._kinds.regression.run.caps import Caps
from pytest_failuremap._kinds.regression.run.evidence import Trial
from pytest_failuremap._kinds.regression.run.outcomes import CannotTell, Failure
from pytest_failuremap._kinds.regression.run.prover import Prover


class FreshFix:
    """Finds out how the bug of an earlier commit failed in the code of its own time.

    That tells whether a misfit in today's code is the bug, or only old code that no longer fits.
    It runs nothing until it is asked.
    """

    def __init__(self, change: ProposedChange, files: SortedFiles, prover: Prover) -> None:
        self._change = change
        self._files = files
        self._prover = prover
        self._by_todays_test: dict[str, Trial] = {}
        """What `_trial_of_todays_test` has found, by test function."""

    def doubt(self, node_id: str, failure: Failure) -> str | None:
        """Refuse a misfit, unless the bug failed in the same way in the code of its own time.

        That is tried first with this test as it is today, and then with the tests that came with
        the fix.
        """
        if not failure.misfits:
            return None
        doubt_by_todays_test = later_code_as_in(self._trial_of_todays_test(node_id))
        if doubt_by_todays_test(node_id, failure) is None:
            return None
        doubt_by_own_tests = later_code_as_in(self.own_trial)
        return doubt_by_own_tests(node_id, failure)

    def is_caught_by(self, node_id: str) -> bool:
        """Whether one of today's tests catches the bug in the code of that time."""
        return bool(self._trial_of_todays_test(node_id).catches)

    @cached_property
    def diff(self) -> Diff:
        """The diff that put the bug back at the commit."""
        fresh = self._change.seen_in(self._change.after)
        fix = Fix(pieces_of(fresh, self._files), fresh)
        return make_diff(fresh.today, fix.without(fix.undoable))

    @cached_property
    def own_trial(self) -> Trial:
        """What the tests that came with the fix said of it then. Empty unless one caught it."""
        fresh, prover = self._project_with(self._whole_commit)
        with suppress(CannotTell):
            tests = ChangedTests(fresh, self._files, prover)
            for selectors in tests.rounds():
                passing = prover.with_fix(selectors, tests.collected)
                trial = self._trials(fresh, prover).whole(selectors, passing, "a-hang").trial
                if trial.catches:
                    return trial
        return Trial()

    def _trial_of_todays_test(self, node_id: str) -> Trial:
        """Try one of today's tests on the code of that time, as the fix may have had no test."""
        test = without_parameters(node_id)
        if test not in self._by_todays_test:
            self._by_todays_test[test] = Trial()
            fresh, prover = self._project_with(self._code_of_commit)
            with suppress(CannotTell):
                trials = self._trials(fresh, prover)
                undone = trials.whole([test], prover.with_fix([test]), "a-hang")
                self._by_todays_test[test] = undone.trial
        return self._by_todays_test[test]

    def _trials(self, fresh: ProposedChange, prover: Prover) -> FixTrials:
        return FixTrials(Fix(pieces_of(fresh, self._files), fresh), prover)

    def _project_with(self, variant: Variant) -> tuple[ProposedChange, Prover]:
        """Return the change and a prover, both with this variant of the project as today's."""
        project = Overlay(self._change.today, variant.files)
        fresh = replace(self._change.seen_in(project), after=project)
        return fresh, self._prover.at(variant, Caps())

    @cached_property
    def _whole_commit(self) -> Variant:
        """What turns today's project into the commit's, with its tests and settings."""
        return self._change.back_to_commit()

    @cached_property
    def _code_of_commit(self) -> Variant:
        """What puts the commit's code under today's tests and settings.

        Modules that were added later stay, for the tests.
        """
        change = self._change
        files = {}
        for path, content in self._whole_commit.files.items():
            is_code = not change.layout.is_test_file(path) and not is_ancillary(path, change.today)
            if path in self._files.code or (is_code and content is not None):
                files[path] = content
        return Variant(files)
