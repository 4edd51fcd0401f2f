"""The items of a regression contract: `fixed::<test>` and `must-catch::<diff>`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from pytest_failuremap._contracts.contract import Check
from pytest_failuremap._kinds.regression import messages
from pytest_failuremap._kinds.regression.child.selectors import (
    path_of,
    without_parameters,
    without_path,
)
from pytest_failuremap._kinds.regression.diffs.results import AlreadyBuggy, Fitted, Stale
from pytest_failuremap._kinds.regression.run.outcomes import CannotTell
from pytest_failuremap._kinds.regression.shared_runs import ListedTests, SharedRuns
from pytest_failuremap._kinds.regression.spec import KnownBug, RegressionSpec
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug
from pytest_failuremap._model.result import Result
from pytest_failuremap._model.text import command, suggestion
from pytest_failuremap._project.context import Context


class RegressionChecks:
    """Judges the items of one contract."""

    def __init__(self, spec: RegressionSpec, runs: SharedRuns, context: Context) -> None:
        self._spec = spec
        self._runs = runs
        self._context = context

    def all(self) -> Iterator[Check]:
        """Yield a `fixed` check for each listed test, and a `must-catch` check for each diff."""
        for test, label in _labels(self._spec.tests).items():
            yield Check("fixed", label, partial(self._fixed, test), of_repair=True)
        for bug in self._spec.bugs.values():
            yield Check("must-catch", bug.name, partial(self._must_catch, bug))

    def prepare(self) -> None:
        """Have the listed tests take part in the run that all contracts share."""
        self._runs.expect(self._spec)

    def _fixed(self, test: str) -> Result:
        """Judge whether a listed test passes on the working tree."""
        try:
            listed = self._listed_tests
            # Tests that pass against an installed copy say nothing about the working tree.
            self._runs.prover.check_origin(listed.run, self._changed_paths())
        except CannotTell as error:
            return messages.cannot_tell(error)
        outcomes = {node_id: listed.run.tests[node_id] for node_id in listed.node_ids(test)}
        if not outcomes:
            raise self._test_is_gone(test)
        in_the_code = [fit for fit in self._fits.values() if isinstance(fit, AlreadyBuggy)]
        return messages.with_fix(outcomes, in_the_code, self._refresh_command)

    def _must_catch(self, bug: KnownBug) -> Result:
        """Judge whether a listed test fails once this bug is put back."""
        fit = self._fits[bug.name]
        try:
            if isinstance(fit, AlreadyBuggy) and self._listed_tests.failing:
                return messages.bug_is_back(fit)
            tried = self._runs.try_bug(bug, self._listed_tests)
        except CannotTell as error:
            return messages.cannot_tell(error)
        if tried.catches:
            return messages.caught(bug, tried)
        if isinstance(tried.fit, Stale):
            is_gated = self._context.settings.is_gated
            return messages.stale(bug, tried, tried.fit, self._refresh_command, is_gated=is_gated)
        return messages.not_caught(bug, tried, self._refresh_command)

    @cached_property
    def _listed_tests(self) -> ListedTests:
        return self._runs.listed_tests(self._spec)

    @cached_property
    def _fits(self) -> dict[str, Fitted | Stale | AlreadyBuggy]:
        """By the name of each diff, what came of merging it into today's code."""
        return {bug.name: self._runs.trials.fit(bug) for bug in self._spec.bugs.values()}

    @cached_property
    def _refresh_command(self) -> str:
        """The command that renews this contract."""
        cases_option = self._context.cases_option(self._spec.document.path)
        return command("failuremap", "refresh", *cases_option)

    def _changed_paths(self) -> set[str]:
        """Return where the fixed code was when the diffs were written, and where it is now."""
        paths: set[str] = set()
        for name, fit in self._fits.items():
            paths.update(self._spec.bugs[name].diff.paths)
            if isinstance(fit, Fitted):
                paths.update(fit.buggy.paths)
        return paths

    def _test_is_gone(self, test: str) -> InputError:
        """Make the error for a listed test that does not exist, with a likely spelling if any."""
        prover = self._runs.prover
        path = path_of(test)
        remedy = f"To find the test that took its place, run `{self._refresh_command}`."
        if (prover.root / path).exists():
            by_name = {}
            for node_id in prover.collect([path]).tests:
                function = without_parameters(node_id)
                by_name[function.partition("::")[2]] = function
            likely = suggestion(test.partition("::")[2], by_name)
            remedy = f"{likely} {remedy}".lstrip()
        else:
            remedy += f" Paths start at pytest's rootdir, {prover.root}."
        at = ("tests", self._spec.tests.index(test))
        return self._spec.document.error(f"there is no test {test}", remedy, at=at)


def _labels(tests: Sequence[str]) -> dict[str, str]:
    """Name each test's item: by its id without the file, unless only the file tells two apart."""
    uses = Counter(slug(without_path(test)) for test in tests)
    labels = {}
    for test in tests:
        is_unique = uses[slug(without_path(test))] == 1
        labels[test] = without_path(test) if is_unique else test
    return labels
