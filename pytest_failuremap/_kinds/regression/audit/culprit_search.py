"""Runs the whole suite with several suspects undone at once, and traces each failure to one."""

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


class CulpritSearch:
    """Finds, for each suspect of a batch, the tests that may fail because of it."""

    def __init__(self, prover: Prover, today: Today, survey: SuiteSurvey) -> None:
        self._prover = prover
        self._today = today
        self._survey = survey
        self._caps = Caps(survey.run)
        self._not_passing = [node for node, each in survey.run.tests.items() if each.is_failure]

    def settle(
        self, batch: Sequence[Suspect], is_explained: Callable[[Suspect, Sequence[str]], bool]
    ) -> Iterator[Suspect]:
        """Yield the suspects with which the whole suite passes.

        `is_explained` is given a suspect and tests that fail with it alone. It judges the suspect,
        and says whether it could. If not, the tests passed when it tried them.
        """
        left, done = list(batch), list(self._not_passing)
        is_second_try = False
        while left:
            run = self._run(left, RunRequest([], leave_out=done, stops_at_failure=True))
            failing = self._failing(run)
            if not failing:
                yield from left
                return
            suspected = self._failing_alone(left, failing)
            culprits = [each for each in suspected if is_explained(each, failing)]
            if culprits:
                left = [suspect for suspect in left if suspect not in culprits]
                done += filter(run.has_passed, run.tests)
            elif not is_second_try:
                is_second_try = True  # the test may be flaky
            else:
                yield from self._settle_apart(left, is_explained, failing)
                return

    def _settle_apart(
        self,
        batch: list[Suspect],
        is_explained: Callable[[Suspect, Sequence[str]], bool],
        failing: Sequence[str],
    ) -> Iterator[Suspect]:
        """The failure needs two suspects at once, or the tests that ran before it."""
        if len(batch) > 1:
            middle = len(batch) // 2
            yield from self.settle(batch[:middle], is_explained)
            yield from self.settle(batch[middle:], is_explained)
        elif not is_explained(batch[0], self._survey.passing) and not batch[0].part:
            batch[0].fix.give_up(f"{failing[0]} fails without it, but not in every run")

    def _failing_alone(self, suspects: list[Suspect], tests: Sequence[str]) -> list[Suspect]:
        """Narrow the suspects down by halves, to those with which these tests may fail."""
        if len(suspects) == 1:
            return suspects
        request = RunRequest(tests, self._survey.run.positions(tests), stops_at_failure=True)
        found = []
        middle = len(suspects) // 2
        for half in (suspects[:middle], suspects[middle:]):
            if self._failing(self._run(half, request)):
                found += self._failing_alone(half, tests)
        return found

    def _run(self, suspects: Sequence[Suspect], request: RunRequest) -> PytestResults:
        variant = undone_together(suspects, self._today)
        run = self._prover.run(request, variant, self._caps)
        self._prover.check_origin(run, variant.paths)
        return run

    def _failing(self, run: PytestResults) -> list[str]:
        """The survey's tests that stand for what failed in a run, or did not load."""
        known = self._survey.run
        nodes = [node for node in run.load_errors if node not in known.load_errors]
        nodes += [node for node, each in run.tests.items() if each.fails_the_suite]
        failing = []
        for node in nodes:
            if node in self._not_passing:
                continue
            # An item's id may differ from run to run.
            named = known.named(node) or known.named(without_parameters(node))
            failing += list(filter(known.has_passed, named)) or self._survey.passing[:1]
        return list(dict.fromkeys(failing))[:_MOST_TESTS_TRACED]
