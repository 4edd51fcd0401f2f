"""Finds out which tests catch a bug, by running them with the fix and without it."""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pytest_failuremap._files.access import Disk
from pytest_failuremap._files.rooted import RootedTree
from pytest_failuremap._kinds.regression.child.request import RunRequest
from pytest_failuremap._kinds.regression.child.selectors import path_of
from pytest_failuremap._kinds.regression.diffs.files import Variant, is_python
from pytest_failuremap._kinds.regression.run.caps import Caps
from pytest_failuremap._kinds.regression.run.evidence import (
    TWO_ANSWERS,
    Doubt,
    Evidence,
    Trial,
    evidence_with_fix,
    no_doubt,
)
from pytest_failuremap._kinds.regression.run.origin import check_origin
from pytest_failuremap._kinds.regression.run.outcomes import (
    WHOLE_RUN,
    CannotTell,
    Outcome,
    PytestResults,
)
from pytest_failuremap._kinds.regression.run.pair import FixedSide, Pair, Until
from pytest_failuremap._kinds.regression.run.scratch_project import ScratchProject
from pytest_failuremap._kinds.regression.suite.layout import SuiteLayout
from pytest_failuremap._model.text import one_line

_LAST_LINES = 4


class PytestDidNotStart(CannotTell):
    """pytest ended before it ran a test. `output` is the last lines that it printed."""

    def __init__(self, problem: str, output: list[str]) -> None:
        super().__init__(problem, "Make `pytest` itself work first.")
        self.output = output

    def show_output(self) -> None:
        for line in self.output:
            print(f"pytest: {one_line(line)}", file=sys.stderr)


def check_that_pytest_ran(run: PytestResults) -> None:
    """Raise PytestDidNotStart if pytest crashed at its start, so that no test passed or failed."""
    failure = run.load_errors.get(WHOLE_RUN)
    if failure and failure.word == "crash":
        last_lines = failure.text.splitlines()[-_LAST_LINES:]
        raise PytestDidNotStart(f"{failure.message} before it ran a test", last_lines)


class _KeptRun(NamedTuple):
    """A run of a fixed side, and the limits that it had."""

    caps: Caps | None
    results: PytestResults


def _say_nothing(text: str) -> None:
    pass


class Prover:
    """Runs a project's tests in a scratch copy, with the fix and with a bug put back.

    Its *fixed side*, the version of the project that has the fix, is the working tree unless it
    was made by `at`. A *variant* says how another version differs from that side.

    A selector is a folder, a file or a node id, from the rootdir. A node id without brackets
    selects all of its parameters. No selectors at all means the project's usual tests.
    """

    def __init__(self, root: Path, announce: Callable[[str], None] | None = None) -> None:
        """`announce` is told what the user should know at once."""
        self.root = root.resolve()
        scratch = ScratchProject(self.root, announce or _say_nothing)
        self._side = FixedSide(scratch, Variant())
        self._with_fix: dict[tuple[int, tuple[str, ...]], list[_KeptRun]] = {}
        """The runs that `with_fix` has made, by the hash of the side's files and the selectors.

        The provers that `at` makes share this dict.
        """
        self.caps: Caps | None = None
        """The limits of time and memory for runs of the fixed side, or None for no limits.

        `at` sets them, since old code, or a working tree with the bug back, may hang.
        """

    def __enter__(self) -> Prover:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._side.scratch.close()

    def at(self, variant: Variant, caps: Caps) -> Prover:
        """Return a prover in the same copy, whose fixed side has these changes and these limits."""
        other = copy.copy(self)
        other._side = FixedSide(self._side.scratch, self._side.variant.then(variant))
        other.caps = caps
        return other

    def collect(self, selectors: Sequence[str], variant: Variant | None = None) -> PytestResults:
        """Load the tests without running them. Each has the status `not-run`."""
        return self.run(RunRequest(selectors, collect_only=True), variant)

    def run(
        self, request: RunRequest, variant: Variant | None = None, caps: Caps | None = None
    ) -> PytestResults:
        """Run tests once on the fixed side, or on this variant of it. No failure is checked."""
        side = self._side.variant.then(variant or Variant())
        return self._side.scratch.run(request, side, caps or self.caps)

    def with_fix(
        self, selectors: Sequence[str], collected: PytestResults | None = None
    ) -> PytestResults:
        """Return the tests' results on the fixed side. They are kept for the next such call.

        If the selectors are node ids from an earlier run, pass that run as `collected`. A test
        whose id changes from run to run is then found by its position.
        Raises CannotTell if a test fails only because it runs in a copy.
        """
        positions = collected.positions(selectors) if collected else {}
        request = RunRequest(selectors, positions)
        variant = self._side.variant
        changes = frozenset([*variant.files.items(), *variant.executable.items()])
        key = (hash(changes), tuple(selectors))
        kept_runs = self._with_fix.setdefault(key, [])
        for kept in kept_runs:
            # A test that passed under other limits may break ours. With no limits any run serves,
            # which spares running again a test that hung.
            if self.caps is None or kept.caps == self.caps:
                return kept.results
        # A failure on the working tree is reported as the user's, so it is checked by a second run.
        # On any other fixed side it only rules that test out as a catch, so one run is enough.
        results = self.run(request) if variant.paths else self._run_working_tree(request)
        kept_runs.append(_KeptRun(self.caps, results))
        return results

    def run_suite(self, request: RunRequest) -> PytestResults:
        """Run many tests on the fixed side. Those that fail get a second, untraced run.

        A test that passes then counts as passed. On the working tree, `with_fix` repeats a run
        that has failures, so a test that keeps failing runs at least three times in all.
        """
        run = self.run(request)
        failing = [
            node for node, outcome in run.tests.items() if outcome.is_failure and node != WHOLE_RUN
        ]
        if not failing or run.load_errors.get(WHOLE_RUN):
            return run
        try:
            again = self.with_fix(failing, run)
        except CannotTell:
            return run
        passed = {node: outcome for node, outcome in again.tests.items() if outcome.has_passed}
        return replace(run, tests={**run.tests, **passed})

    def check_origin(self, run: PytestResults, changed: Iterable[str]) -> None:
        """Raise CannotTell if that run loaded a changed file from outside the project."""
        check_origin(run, changed, self.root)

    def without_fix(
        self,
        selectors: Sequence[str],
        buggy: Variant,
        doubt: Doubt = no_doubt,
        *,
        until: Until = "the-end",
        passing: PytestResults | None = None,
    ) -> Trial:
        """Run the tests with the bug that `buggy` puts back, and return what each says about it.

        `doubt` refuses the failures that may not be the bug's. `passing` is a run of the fixed side
        that has these tests, if the caller has one.
        """
        passing = passing or self.with_fix(selectors)
        self.check_origin(passing, buggy.paths)
        node_ids = passing.named(*selectors)
        evidence: dict[str, Evidence] = {}
        candidates = []
        for node_id in node_ids:
            outcome = passing.tests[node_id]
            if_not_passing = evidence_with_fix(outcome)
            if if_not_passing:
                evidence[node_id] = if_not_passing
            elif self._is_linter_item(node_id, outcome):
                evidence[node_id] = Evidence("no-evidence", "it reads the code, and runs none")
            else:
                candidates.append(node_id)
        evidence.update(Pair(self._side, buggy, passing, doubt).try_tests(candidates, until))
        return Trial({node_id: evidence[node_id] for node_id in node_ids if node_id in evidence})

    def _is_linter_item(self, node_id: str, outcome: Outcome) -> bool:
        """Whether the item only inspects source code, as those of a linter's plugin do.

        That is assumed of any item that is neither a test function nor a doctest, and was made from
        a Python file that is not a test's data.
        """
        path = path_of(node_id)
        return outcome.kind == "other" and is_python(path) and not self._layout.is_test_data(path)

    @cached_property
    def _layout(self) -> SuiteLayout:
        return SuiteLayout(RootedTree(Disk(), self.root))

    def _run_working_tree(self, request: RunRequest) -> PytestResults:
        """Run the tests on the copy of the working tree, and again if it lacked files they need."""
        run = self._run_confirming_failures(request)
        while self._side.scratch.complete_the_copy(run):
            run = self._run_confirming_failures(request)
        return run

    def _run_confirming_failures(self, request: RunRequest) -> PytestResults:
        """Run the tests, twice if any fails. One that passes the second time counts as not run."""
        run = self.run(request)
        failing = [node_id for node_id, outcome in run.tests.items() if outcome.is_failure]
        if not failing:
            return run
        positions = {**request.positions, **run.positions(failing)}
        again = self.run(replace(request, positions=positions))
        tests = dict(run.tests)
        for node_id in failing:
            if again.has_passed(node_id):
                outcome = tests[node_id]
                tests[node_id] = replace(
                    outcome, status="not-run", failure=None, reason=TWO_ANSWERS
                )
        return replace(run, tests=tests)
