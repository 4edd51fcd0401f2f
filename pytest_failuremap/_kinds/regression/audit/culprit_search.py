"""Runs the whole suite with several suspects undone at once, and traces each failure to one.

A *suspect* is a fix, or a part of one, that its likely tests did not catch. A *culprit* is a
suspect without which a test of the whole suite fails.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from pytest_failuremap._kinds.regression.audit.suspects import Suspect, undone_together
from pytest_failuremap._kinds.regression.child.request import RunRequest
from pytest_failuremap._kinds.regression.child.selectors import without_parameters
from pytest_failuremap._kinds.regression.diffs.today import Today
from pytest_failuremap._kinds.regression.run.caps import Caps
from pytest_failuremap._kinds.regression.run.outcomes import PytestResults
from pytest_failuremap._kinds.regression.run.prover import Prover
from pytest_failuremap._kinds.regression.survey import SuiteSurvey

_MOST_TESTS_TRACED = 20

JudgeSuspect = Callable[[Suspect, Sequence[str]], bool]
"""Is given a suspect and tests that may fail without it. It tries them on that suspect alone, and
records the verdict. It returns False if they gave none, as when they passed."""


class CulpritSearch:
    """Sorts a batch of suspects into the culprits, and those that no test notices."""

    def __init__(self, prover: Prover, today: Today, survey: SuiteSurvey) -> None:
        self._prover = prover
        self._today = today
        self._survey = survey
        self._caps = Caps(survey.run)
        outcomes = survey.run.tests
        self._failing_anyway = [node_id for node_id in outcomes if outcomes[node_id].is_failure]

    def find_unnoticed(self, batch: Sequence[Suspect], judge: JudgeSuspect) -> Iterator[Suspect]:
        """Yield the suspects with which the whole suite passes, and hand the others to `judge`.

        The suite runs to its first failure. The culprits of that get their fixes back, and the
        run goes on with the tests that have not passed yet.
        """
        remaining = list(batch)
        left_out = list(self._failing_anyway)
        is_second_try = False
        while remaining:
            run = self._run(remaining, RunRequest([], leave_out=left_out, stops_at_failure=True))
            failing = self._failing(run)
            if not failing:
                yield from remaining
                return
            culprits = []
            for suspect in self._narrow_down(remaining, failing):
                if judge(suspect, failing):
                    culprits.append(suspect)
            if culprits:
                remaining = [suspect for suspect in remaining if suspect not in culprits]
                left_out += [node_id for node_id in run.tests if run.has_passed(node_id)]
            elif not is_second_try:
                is_second_try = True  # the test may be flaky
            else:
                yield from self._search_apart(remaining, judge, failing)
                return

    def _search_apart(
        self, batch: list[Suspect], judge: JudgeSuspect, failing: Sequence[str]
    ) -> Iterator[Suspect]:
        """Search each half of a batch, as no one suspect accounts for the `failing` tests.

        Their failure may need two suspects at once, or the tests that ran before them. So once the
        batch is down to one suspect, that is judged by all the passing tests.
        """
        if len(batch) > 1:
            middle = len(batch) // 2
            yield from self.find_unnoticed(batch[:middle], judge)
            yield from self.find_unnoticed(batch[middle:], judge)
            return
        suspect = batch[0]
        is_judged = judge(suspect, self._survey.passing)
        if not is_judged and suspect.is_whole_fix:
            suspect.fix.give_up(f"{failing[0]} fails without it, but not in every run")

    def _narrow_down(self, suspects: list[Suspect], tests: Sequence[str]) -> list[Suspect]:
        """Narrow the suspects down by halves, to those with which these tests may fail."""
        if len(suspects) == 1:
            return suspects
        request = RunRequest(tests, self._survey.run.positions(tests), stops_at_failure=True)
        narrowed = []
        middle = len(suspects) // 2
        for half in (suspects[:middle], suspects[middle:]):
            if self._failing(self._run(half, request)):
                narrowed += self._narrow_down(half, tests)
        return narrowed

    def _run(self, suspects: Sequence[Suspect], request: RunRequest) -> PytestResults:
        """Run tests with all of these suspects undone."""
        variant = undone_together(suspects, self._today)
        run = self._prover.run(request, variant, self._caps)
        self._prover.check_origin(run, variant.paths)
        return run

    def _failing(self, run: PytestResults) -> list[str]:
        """List tests that pass on the working tree, and that failed or did not load in this run.

        Where a failure is that of no known test, the first passing test stands for it.
        """
        with_fixes = self._survey.run
        nodes = [node for node in run.load_errors if node not in with_fixes.load_errors]
        nodes += [node for node, outcome in run.tests.items() if outcome.fails_the_suite]
        failing = []
        for node in nodes:
            if node in self._failing_anyway:
                continue
            # An item's id may differ from run to run.
            named = with_fixes.named(node) or with_fixes.named(without_parameters(node))
            passing = [node_id for node_id in named if with_fixes.has_passed(node_id)]
            failing += passing or self._survey.passing[:1]
        return list(dict.fromkeys(failing))[:_MOST_TESTS_TRACED]
