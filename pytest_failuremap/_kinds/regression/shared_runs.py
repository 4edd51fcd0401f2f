"""Runs the tests that contracts list. All the regression contracts of one process share this."""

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
    """For each listed test, its selectors today: itself, unless it has moved. Empty if gone."""
    run: PytestResults

    @property
    def all(self) -> list[str]:
        """The selectors of all the listed tests, each once."""
        return list(dict.fromkeys(chain.from_iterable(self.selectors.values())))

    @property
    def failing(self) -> list[str]:
        """The node ids of the items that fail on the working tree."""
        node_ids = self.run.named(*self.all)
        return [node_id for node_id in node_ids if self.run.tests[node_id].is_failure]

    def node_ids(self, test: str) -> list[str]:
        """List the items that one listed test stands for."""
        return self.run.named(*self.selectors[test])

    def has_passed(self, test: str) -> bool:
        """Whether one of the test's parameters passed, and none failed."""
        statuses = {self.run.tests[node_id].status for node_id in self.node_ids(test)}
        return "passed" in statuses and statuses <= {"passed", "skipped", "xfailed"}


class SharedRuns:
    """Runs contracts' tests and diffs, all in one copy of the project and one child pytest.

    The tests of every contract that was announced to `expect` run on the working tree together.
    """

    def __init__(self, root: Path, announce: Callable[[str], None] | None = None) -> None:
        project = RootedTree(Disk(), root)
        self.prover = Prover(root, announce)
        self.trials = BugTrials(self.prover, Today(project), SuiteLayout(project))
        self._due: dict[str, None] = {}
        """The tests that wait for the shared run, as an ordered set."""
        self._shared_run_of: dict[str, PytestResults] = {}
        """For each test that was in a shared run, that run."""

    def close(self) -> None:
        self.prover.close()

    def expect(self, spec: RegressionSpec) -> None:
        """Add a contract's tests to the shared run, which starts when a contract first needs it.

        They are left out if they may hang on the working tree, since that run has no limits.
        """
        if not self._runaway_bug(spec):
            self._due.update(dict.fromkeys(spec.tests))

    def listed_tests(self, spec: RegressionSpec) -> ListedTests:
        """Run a contract's tests on the working tree, in the shared run if they can be."""
        tests = spec.tests
        runaway_bug = self._runaway_bug(spec)
        if runaway_bug:
            return self.run_tests(tests, self._with_caps_for(runaway_bug, tests))
        if len(self._due) > len(tests) and all(test in self._due for test in tests):
            self._run_all_that_are_due()
        shared_run = self._shared_run_of.get(tests[0])
        if shared_run:
            listed = ListedTests({test: [test] for test in tests}, shared_run)
            if all(listed.has_passed(test) for test in tests):
                return listed
        # The fault may be another contract's, so these tests get a run of their own.
        return self.run_tests(tests)

    def _run_all_that_are_due(self) -> None:
        due = list(self._due)
        self._due = {}
        run = self.prover.run(RunRequest(due))
        for test in due:
            self._shared_run_of[test] = run

    def run_tests(self, tests: Sequence[str], prover: Prover | None = None) -> ListedTests:
        """Run just these tests on the working tree, and follow any that has moved."""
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
        functions = list(dict.fromkeys(without_parameters(test) for test in listed.all))
        if tried.catches or functions == listed.all or listed.failing:
            return tried
        # An id such as `case3` may have passed to another row of its table.
        passing = self.prover.with_fix(functions)
        wider = self.trials.try_bug(bug, functions, passing, expected=expected, until="a-catch")
        return wider if wider.catches else tried

    def _collect(self, paths: Sequence[str]) -> Iterable[str]:
        """Return the node ids of the tests in these files."""
        return self.prover.collect(paths).tests if paths else ()

    def _runaway_bug(self, spec: RegressionSpec) -> KnownBug | None:
        """Return a bug that hangs or eats memory and is in today's code, if there is one.

        The tests then need limits even on the working tree.
        """
        for bug in spec.bugs.values():
            is_runaway = not {"timeout", "memory"}.isdisjoint(bug.fails_with)
            if is_runaway and isinstance(self.trials.fit(bug), AlreadyBuggy):
                return bug
        return None

    def _with_caps_for(self, bug: KnownBug, tests: Sequence[str]) -> Prover:
        """Return a prover of the working tree, with limits taken from a run of the fixed code."""
        caps = Caps()
        fixed = self.trials.old_fixed_side(bug)
        if isinstance(fixed, Variant):
            run = self.prover.run(RunRequest(tests), fixed, caps)
            if run.tests and not any(outcome.is_failure for outcome in run.tests.values()):
                caps = Caps(run)
        return self.prover.at(Variant(), caps)
