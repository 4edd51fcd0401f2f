"""What all the regression contracts of one process share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from pytest_failuremap._files.access import Disk
from pytest_failuremap._files.rooted import RootedTree
from pytest_failuremap._kinds.regression.catching import BugTrials, TriedDiff
from pytest_failuremap._kinds.regression.child.request import RunRequest
from pytest_failuremap._kinds.regression.child.selectors import without_parameters
from pytest_failuremap._kinds.regression.diffs.files import Variant
from pytest_failuremap._kinds.regression.diffs.results import AlreadyBuggy
from pytest_failuremap._kinds.regression.diffs.today import Today
from pytest_failuremap._kinds.regression.run.caps import Caps
from pytest_failuremap._kinds.regression.run.evidence import Doubt
from pytest_failuremap._kinds.regression.run.outcomes import PytestResults
from pytest_failuremap._kinds.regression.run.prover import Prover
from pytest_failuremap._kinds.regression.spec import KnownBug, RegressionSpec
from pytest_failuremap._kinds.regression.suite.layout import SuiteLayout
from pytest_failuremap._kinds.regression.suite.moved import follow_test


@dataclass(frozen=True)
class ListedTests:
    """A contract's tests as they are today, and how they did on the working tree."""

    selectors: Mapping[str, Sequence[str]]
    """For each listed test, what stands for it. Nothing does for one that is gone."""
    run: PytestResults

    @property
    def all(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(self.selectors.values())))

    @property
    def failing(self) -> list[str]:
        node_ids = self.run.named(*self.all)
        return [node_id for node_id in node_ids if self.run.tests[node_id].is_failure]

    def node_ids(self, test: str) -> list[str]:
        return self.run.named(*self.selectors[test])

    def has_passed(self, test: str) -> bool:
        """Whether one of the test's parameters passed, and none failed."""
        statuses = {self.run.tests[node_id].status for node_id in self.node_ids(test)}
        return "passed" in statuses and statuses <= {"passed", "skipped", "xfailed"}


class SharedRuns:
    """One copy of the project, one child pytest, and one run of all the tests that are due."""

    def __init__(self, root: Path, announce: Callable[[str], None] | None = None) -> None:
        project = RootedTree(Disk(), root)
        self.prover = Prover(root, announce)
        self.trials = BugTrials(self.prover, Today(project), SuiteLayout(project))
        self._due: dict[str, None] = {}
        self._together: dict[str, PytestResults] = {}

    def close(self) -> None:
        self.prover.close()

    def expect(self, spec: RegressionSpec) -> None:
        """Have a contract's tests take part in the shared run, when the first one asks for it."""
        if not self._runaway_bug(spec):
            self._due.update(dict.fromkeys(spec.tests))

    def listed_tests(self, spec: RegressionSpec) -> ListedTests:
        """Run a contract's tests on the working tree, wherever they are now."""
        if bug := self._runaway_bug(spec):
            return self.run_tests(spec.tests, self._with_caps_for(bug, spec.tests))
        tests = spec.tests
        if len(self._due) > len(tests) and all(test in self._due for test in tests):
            due, self._due = list(self._due), {}
            self._together.update(dict.fromkeys(due, self.prover.run(RunRequest(due))))
        if run := self._together.get(tests[0]):
            listed = ListedTests({test: [test] for test in tests}, run)
            if all(map(listed.has_passed, tests)):
                return listed
        # The fault may be another contract's, so these tests get a run of their own.
        return self.run_tests(tests)

    def run_tests(self, tests: Sequence[str], prover: Prover | None = None) -> ListedTests:
        prover = prover or self.prover
        run = prover.with_fix(tests)
        selectors: dict[str, Sequence[str]] = {test: [test] for test in tests}
        for test in run.missing(tests):
            selectors[test] = follow_test(test, self.trials.layout, self._collect)
        listed = ListedTests(selectors, run)
        if listed.all and listed.all != list(tests):
            return ListedTests(selectors, prover.with_fix(listed.all))
        return listed

    def try_bug(
        self, bug: KnownBug, listed: ListedTests, expected: Doubt | None = None
    ) -> TriedDiff:
        """Try the listed tests. If none catches, try the other parameters of their functions."""
        tried = self.trials.try_bug(bug, listed.all, listed.run, expected=expected)
        functions = list(dict.fromkeys(map(without_parameters, listed.all)))
        if tried.catches or functions == listed.all or listed.failing:
            return tried
        # An id such as `case3` may have passed to another row of its table.
        passing = self.prover.with_fix(functions)
        wider = self.trials.try_bug(bug, functions, passing, expected=expected, until="a-catch")
        return wider if wider.catches else tried

    def _collect(self, paths: Sequence[str]) -> Iterable[str]:
        return self.prover.collect(paths).tests if paths else ()

    def _runaway_bug(self, spec: RegressionSpec) -> KnownBug | None:
        """A bug that hangs or eats memory, if its code is there. The tests then need limits."""
        for bug in spec.bugs.values():
            is_runaway = not {"timeout", "memory"}.isdisjoint(bug.fails_with)
            if is_runaway and isinstance(self.trials.fit(bug), AlreadyBuggy):
                return bug
        return None

    def _with_caps_for(self, bug: KnownBug, tests: Sequence[str]) -> Prover:
        """A prover of the working tree, with the limits that the fixed code shows to be enough."""
        caps = Caps()
        fixed = self.trials.old_fixed_side(bug)
        if isinstance(fixed, Variant):
            run = self.prover.run(RunRequest(tests), fixed, caps)
            if run.tests and not any(outcome.is_failure for outcome in run.tests.values()):
                caps = Caps(run)
        return self.prover.at(Variant(), caps)
