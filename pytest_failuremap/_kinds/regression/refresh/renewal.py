"""Works out the tests and old code that one contract needs, for its diffs to be caught again.

A change is proposed only after a run has shown that it works.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pytest_failuremap._kinds.regression.catching import TriedDiff, recorded_failures
from pytest_failuremap._kinds.regression.child.selectors import path_of
from pytest_failuremap._kinds.regression.diffs.old_code import read_old_code
from pytest_failuremap._kinds.regression.diffs.results import AlreadyBuggy, Fitted, Stale
from pytest_failuremap._kinds.regression.listing import spelling_of
from pytest_failuremap._kinds.regression.run.outcomes import (
    CannotTell,
    PytestResults,
    failure_words,
    missed_names,
)
from pytest_failuremap._kinds.regression.run.pair import UnsteadyTest
from pytest_failuremap._kinds.regression.shared_runs import ListedTests, SharedRuns
from pytest_failuremap._kinds.regression.spec import BROKEN, KnownBug, RegressionSpec
from pytest_failuremap._kinds.regression.survey import SuiteSurvey

from .contract_history import ContractHistory
from .old_code_search import OldCodeSearch


@dataclass(frozen=True)
class Renewal:
    """A contract's tests and diffs as they should be stored."""

    tests: Sequence[str]
    bugs: Mapping[str, KnownBug]
    changes: list[str] = field(default_factory=list)
    """What is different, in words. Empty if the contract is to stay as it is."""
    problems: list[str] = field(default_factory=list)
    """What still does not hold, each with what to do by hand."""


class _RenewedBug(NamedTuple):
    """How the search for a way to catch one diff ended."""

    bug: KnownBug
    """The diff, with any old code that it needs."""
    tried: TriedDiff
    """The trial that caught it, or the first one if none did."""
    passing: PytestResults
    """A run, with the fix, of the tests that caught it."""


class ContractRenewal:
    """Renews one contract. `survey` runs the whole suite, if other tests have to be found."""

    def __init__(self, spec: RegressionSpec, runs: SharedRuns, survey: SuiteSurvey) -> None:
        self._spec = spec
        self._runs = runs
        self._survey = survey
        self._history = ContractHistory(spec, runs)

    def renew(self) -> Renewal:
        """Work out the tests and old code with which each diff is caught. Nothing is written."""
        spec = self._spec
        listed = self._runs.listed_tests(spec)
        self._runs.prover.check_origin(listed.run, spec.bugs[BROKEN].diff.paths)
        if listed.failing:
            return Renewal(spec.tests, spec.bugs, problems=[self._about_failing(listed)])
        uncaught = [
            bug for bug in spec.bugs.values() if not self._runs.try_bug(bug, listed).catches
        ]
        lost = [test for test in spec.tests if not listed.has_passed(test)]
        if not uncaught and not lost:
            return Renewal(spec.tests, spec.bugs)

        tests: list[str] = []
        for test in spec.tests:
            if listed.has_passed(test):
                tests += listed.selectors[test]
        bugs = dict(spec.bugs)
        problems = {}
        for bug in uncaught:
            renewed, tried, passing = self._renew_bug(bug, tests)
            if tried.catches:
                bugs[bug.name] = _with_failures(renewed, tried)
                catching = spelling_of(tried.catches, passing)
                tests += [test for test in catching if test not in tests]
            elif bug.name == BROKEN:  # its attempts are not worth the search then
                return Renewal(spec.tests, spec.bugs, problems=[_about_uncaught(bug, tried)])
            else:
                problems[bug.name] = _about_uncaught(bug, tried)
        if problems:
            tests += lost  # they may be what would catch the rest
        return self._verified(tests, bugs, problems)

    def _renew_bug(self, bug: KnownBug, tests: Sequence[str]) -> _RenewedBug:
        """Look for a way to catch one diff, trying first what changes the contract least.

        The order is: the listed tests, those with old code, other tests, and last the tests in the
        listed tests' files with old code.
        """
        runs = self._runs
        trials = runs.trials
        expected = None if bug.accepts_any_failure else self._history.may_fail_so(bug)
        passing = runs.prover.with_fix(tests) if tests else PytestResults()
        first = trials.try_bug(bug, tests, passing, expected=expected)
        if first.catches:
            return _RenewedBug(bug, first, passing)
        nearby = [path for path in self._test_files if trials.today.project.read(path) is not None]
        search = OldCodeSearch(bug, trials, self._history, expected or recorded_failures(bug))
        if tests and not first.is_final:
            caught = search.find(tests, nearby=[])
            if caught:
                return _RenewedBug(caught.bug, caught.tried, passing)
        for others, passing in self._other_tests(bug, nearby):
            with suppress(UnsteadyTest):
                tried = trials.try_bug(bug, others, passing, expected=expected, until="a-catch")
                if tried.catches:
                    return _RenewedBug(bug, tried, passing)
        if not isinstance(first.fit, Fitted):
            caught = search.find(tests=[], nearby=nearby)
            if caught:
                return _RenewedBug(caught.bug, caught.tried, runs.prover.with_fix(nearby))
        return _RenewedBug(bug, first, passing)

    def _other_tests(
        self, bug: KnownBug, nearby: Sequence[str]
    ) -> Iterator[tuple[Sequence[str], PytestResults]]:
        """Yield today's tests in batches, the likeliest to catch first, each with a run on the fix.

        First come the `nearby` files, then the tests that reach the changed code, and then, if the
        diff merges, all the rest that pass.
        """
        done: set[str] = set()
        if nearby:
            passing = self._runs.prover.with_fix(nearby)
            done.update(passing.tests)
            yield nearby, passing
        trials = self._runs.trials
        fit = trials.fit(bug)
        changed = fit.buggy if isinstance(fit, Fitted) else trials.old_fixed_side(bug)
        if isinstance(changed, Stale):
            return
        batches = [self._survey.reaching(changed)]
        # Old code only replaces functions, so just the tests that reach those can notice it.
        if isinstance(fit, Fitted):
            batches.append(self._survey.passing)
        for batch in batches:
            untried = [node_id for node_id in batch if node_id not in done]
            if untried:
                done.update(untried)
                yield untried, self._survey.run

    @property
    def _test_files(self) -> list[str]:
        return list(dict.fromkeys(path_of(test) for test in self._spec.tests))

    def _verified(
        self, tests: Sequence[str], bugs: Mapping[str, KnownBug], problems: Mapping[str, str]
    ) -> Renewal:
        """Run the contract as it would be stored, and return that renewal.

        Raise CannotTell if a test then fails, or a diff is not caught. `problems` has, by name, the
        diffs that are known not to be caught, and those are not tried.
        """
        spec = self._spec
        changes = list(_describe_changes(spec, tests, bugs))
        if not changes:
            return Renewal(spec.tests, spec.bugs, problems=list(problems.values()))
        listed = self._runs.run_tests(tests)
        for bug in bugs.values():
            if bug.name in problems:
                continue
            if listed.failing or not self._runs.try_bug(bug, listed).catches:
                problem = f"the tests that catch `{bug.name}` do not when they run on their own"
                raise CannotTell(problem, "Make them independent of other tests.")
        return Renewal(tests, bugs, changes, list(problems.values()))

    def _about_failing(self, listed: ListedTests) -> str:
        """Say what to do about a listed test that fails on the working tree."""
        node_id = listed.failing[0]
        for bug in self._spec.bugs.values():
            fit = self._runs.trials.fit(bug)
            if isinstance(fit, AlreadyBuggy):
                return f"the bug is back: {fit.reason}, and {node_id} fails. Restore the fix."
        return f"{node_id} fails on the working tree. Make it pass first."


def _with_failures(bug: KnownBug, tried: TriedDiff) -> KnownBug:
    """Return the diff with each new way in which it was seen to fail recorded."""
    is_unrecorded = recorded_failures(bug)
    new = [failure for node_id, failure in tried.catches.items() if is_unrecorded(node_id, failure)]
    new_words = failure_words(new) - set(bug.fails_with)
    if any(failure.misfits for failure in new):
        names = missed_names(tried.catches.values()).union(bug.missed_names or ())
        bug = replace(bug, missed_names=tuple(sorted(names)))
    return replace(bug, fails_with=(*bug.fails_with, *sorted(new_words)))


def _about_uncaught(bug: KnownBug, tried: TriedDiff) -> str:
    """Say why a diff could not be renewed, and what to do by hand."""
    removal = "the contract" if bug.name == BROKEN else "this attempt"
    if isinstance(tried.fit, Stale):
        return (
            f"`{bug.name}` is stale: {tried.fit.reason}, and no test catches it in old code. "
            f"Put the bug back by hand and replace the diff, or remove {removal}; then waive that."
        )
    if isinstance(tried.fit, AlreadyBuggy):
        return (
            f"{tried.fit.reason}, and no test catches `{bug.name}`. "
            f"Restore the fix and its test, or remove {removal} and waive that."
        )
    misfits = tried.trial.misfits
    why = f" ({misfits[0].reason})" if misfits else ""
    return (
        f"no test catches `{bug.name}`{why}. Write one that fails with that diff, "
        f"or if the fix is needless now, remove {removal} and waive that."
    )


def _describe_changes(
    spec: RegressionSpec, tests: Sequence[str], bugs: Mapping[str, KnownBug]
) -> Iterator[str]:
    """Yield a phrase for each way in which these tests and diffs differ from the stored ones."""
    added = [test for test in tests if test not in spec.tests]
    if added:
        yield f"listed {', '.join(added)}"
    dropped = [test for test in spec.tests if test not in tests]
    if dropped:
        yield f"dropped {', '.join(dropped)}"
    for name, bug in bugs.items():
        old = spec.bugs[name]
        new_words = [word for word in bug.fails_with if word not in old.fails_with]
        if new_words:
            yield f"`{name}` may fail with {', '.join(new_words)}"
        new_names = set(bug.missed_names or ()) - set(old.missed_names or ())
        if new_names:
            yield f"`{name}` may miss {', '.join(sorted(new_names))}"
        if bug.old_code != old.old_code:
            yield _about_old_code(bug)


def _about_old_code(bug: KnownBug) -> str:
    """Say which old code a diff has now."""
    if not bug.old_code:
        return f"`{bug.name}` needs no old code"
    definitions = [old.definition for old in read_old_code(bug.old_code)]
    functions = [
        definition.full_name for definition in definitions if definition.kind == "function"
    ]
    return f"gave `{bug.name}` old code: {', '.join(functions) or 'imports'}"
