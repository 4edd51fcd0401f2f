"""Works out what one contract must say to hold again. It keeps only what it has seen caught."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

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


class ContractRenewal:
    """Renews one contract. `survey` runs the whole suite, if it comes to that."""

    def __init__(self, spec: RegressionSpec, runs: SharedRuns, survey: SuiteSurvey) -> None:
        self._spec = spec
        self._runs = runs
        self._survey = survey
        self._history = ContractHistory(spec, runs)

    def renew(self) -> Renewal:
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
        for test in filter(listed.has_passed, spec.tests):
            tests += listed.selectors[test]
        bugs = dict(spec.bugs)
        problems = {}
        for bug in uncaught:
            renewed, tried, passing = self._renew_bug(bug, tests)
            if tried.catches:
                bugs[bug.name] = _with_failures(renewed, tried)
                tests += [each for each in spelling_of(tried.catches, passing) if each not in tests]
            elif bug.name == BROKEN:  # its attempts are not worth the search then
                return Renewal(spec.tests, spec.bugs, problems=[_about_uncaught(bug, tried)])
            else:
                problems[bug.name] = _about_uncaught(bug, tried)
        if problems:
            tests += lost  # they may be what would catch the rest
        return self._verified(tests, bugs, problems)

    def _renew_bug(
        self, bug: KnownBug, tests: Sequence[str]
    ) -> tuple[KnownBug, TriedDiff, PytestResults]:
        """Try what changes the contract least: the listed tests, old code, and then other tests."""
        runs, trials = self._runs, self._runs.trials
        expected = None if bug.accepts_any_failure else self._history.may_fail_so(bug)
        passing = runs.prover.with_fix(tests) if tests else PytestResults()
        first = trials.try_bug(bug, tests, passing, expected=expected)
        if first.catches:
            return bug, first, passing
        nearby = [path for path in self._test_files if trials.today.project.read(path) is not None]
        search = OldCodeSearch(bug, trials, self._history, expected or recorded_failures(bug))
        if tests and not first.is_final and (found := search.find(tests, [])):
            return *found, passing
        for others, passing in self._other_tests(bug, nearby):
            with suppress(UnsteadyTest):
                tried = trials.try_bug(bug, others, passing, expected=expected, until="a-catch")
                if tried.catches:
                    return bug, tried, passing
        if not isinstance(first.fit, Fitted) and (found := search.find([], nearby)):
            return *found, runs.prover.with_fix(nearby)
        return bug, first, passing

    def _other_tests(
        self, bug: KnownBug, nearby: Sequence[str]
    ) -> Iterator[tuple[Sequence[str], PytestResults]]:
        """Yield today's tests in batches, the likeliest first, each with its passing run."""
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
        if isinstance(fit, Fitted):  # old code takes the place of functions, which reach has seen
            batches.append(self._survey.passing)
        for batch in batches:
            untried = [node_id for node_id in batch if node_id not in done]
            if untried:
                done.update(untried)
                yield untried, self._survey.run

    @property
    def _test_files(self) -> list[str]:
        return list(dict.fromkeys(map(path_of, self._spec.tests)))

    def _verified(
        self, tests: Sequence[str], bugs: Mapping[str, KnownBug], problems: Mapping[str, str]
    ) -> Renewal:
        """Run the contract as it would be stored. Raises CannotTell if it does not hold so."""
        spec = self._spec
        changes = list(_changes(spec, tests, bugs))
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
        node_id = listed.failing[0]
        for bug in self._spec.bugs.values():
            if isinstance(fit := self._runs.trials.fit(bug), AlreadyBuggy):
                return f"the bug is back: {fit.reason}, and {node_id} fails. Restore the fix."
        return f"{node_id} fails on the working tree. Make it pass first."


def _with_failures(bug: KnownBug, tried: TriedDiff) -> KnownBug:
    """The diff with each new way in which it was seen to fail."""
    unrecorded = recorded_failures(bug)
    new = [failure for node_id, failure in tried.catches.items() if unrecorded(node_id, failure)]
    new_words = failure_words(new) - set(bug.fails_with)
    if any(failure.misfits for failure in new):
        names = missed_names(tried.catches.values()).union(bug.missed_names or ())
        bug = replace(bug, missed_names=tuple(sorted(names)))
    return replace(bug, fails_with=(*bug.fails_with, *sorted(new_words)))


def _about_uncaught(bug: KnownBug, tried: TriedDiff) -> str:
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
    doubted = [found.reason for found in tried.trial.misfits]
    why = f" ({doubted[0]})" if doubted else ""
    return (
        f"no test catches `{bug.name}`{why}. Write one that fails with that diff, "
        f"or if the fix is needless now, remove {removal} and waive that."
    )


def _changes(
    spec: RegressionSpec, tests: Sequence[str], bugs: Mapping[str, KnownBug]
) -> Iterator[str]:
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
        if new_names := sorted(set(bug.missed_names or ()).difference(old.missed_names or ())):
            yield f"`{name}` may miss {', '.join(new_names)}"
        if bug.old_code != old.old_code:
            yield _about_old_code(bug)


def _about_old_code(bug: KnownBug) -> str:
    if not bug.old_code:
        return f"`{bug.name}` needs no old code"
    definitions = [each.definition for each in read_old_code(bug.old_code)]
    functions = [each.full_name for each in definitions if each.kind == "function"]
    return f"gave `{bug.name}` old code: {', '.join(functions) or 'imports'}"
