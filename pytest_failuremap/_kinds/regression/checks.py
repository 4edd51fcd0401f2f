"""The items of a regression contract: `fixed::<test>` and `must-catch::<diff>`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial

from ..._contracts.contract import Check
from ..._model.names import slug
from ..._model.result import Result
from . import messages
from .catching import Tried, fit_bug, try_bug
from .diffs.results import BugIsBack, Fitted, Stale
from .renamed import likely_new_name
from .run.outcomes import CannotTell
from .shared_runs import SharedRuns
from .spec import BROKEN, KnownBug, RegressionSpec

_NEVER_ENDING = frozenset({"timeout", "memory"})


class RegressionChecks:
    def __init__(self, spec: RegressionSpec, runs: SharedRuns) -> None:
        self._spec = spec
        self._runs = runs

    def all(self) -> Iterator[Check]:
        for test, label in _labels(self._spec.tests).items():
            yield Check("fixed", label, partial(self._fixed, test), of_repair=True)
        for bug in self._spec.bugs.values():
            yield Check("must-catch", bug.name, partial(self._must_catch, bug))

    def prepare(self) -> None:
        if not self._runaway_bug:
            self._runs.expect(self._spec.tests)

    def _fixed(self, test: str) -> Result:
        if self._runaway_bug:
            return messages.bug_is_back(self._runaway_bug)
        try:
            run = self._runs.with_fix(self._spec.tests)
            # Tests that pass against an installed copy say nothing about the working tree.
            self._runs.prover.check_origin(run, self._changed_paths())
        except CannotTell as error:
            return messages.cannot_tell(error)
        outcomes = {node_id: run.tests[node_id] for node_id in run.named(test)}
        if not outcomes:
            name = likely_new_name(test, self._runs.prover, self._catching_tests)
            raise messages.test_is_gone(self._spec, test, name, self._runs.prover.root)
        return messages.with_fix(outcomes)

    def _must_catch(self, bug: KnownBug) -> Result:
        fit = self._runaway_bug or self._fits[bug.name]
        if isinstance(fit, BugIsBack):
            return messages.bug_is_back(fit)
        try:
            tried = (
                fit if isinstance(fit, Stale) else try_bug(bug, fit, self._spec.tests, self._runs)
            )
        except CannotTell as error:
            return messages.cannot_tell(error)
        if isinstance(tried, Stale):
            return messages.stale(bug, tried, self._spec)
        return messages.without_fix(bug, tried)

    @cached_property
    def _fits(self) -> dict[str, Fitted | Stale | BugIsBack]:
        bugs = self._spec.bugs.values()
        return {bug.name: fit_bug(bug, self._runs.project) for bug in bugs}

    @property
    def _runaway_bug(self) -> BugIsBack | None:
        """A bug that hangs or eats memory, if it is back. With no passing run, it has no cap."""
        if _NEVER_ENDING.isdisjoint(self._spec.bugs[BROKEN].fails_with):
            return None
        return next((fit for fit in self._fits.values() if isinstance(fit, BugIsBack)), None)

    def _changed_paths(self) -> set[str]:
        """Where the fixed code was when the diffs were written, and where it is now."""
        paths = {path for bug in self._spec.bugs.values() for path in bug.diff.paths}
        for fit in self._fits.values():
            if isinstance(fit, Fitted):
                paths.update(fit.files)
        return paths

    def _catching_tests(self, tests: Sequence[str]) -> Collection[str]:
        """Which of some other tests catch `broken`."""
        fit = self._fits[BROKEN]
        if isinstance(fit, Fitted):
            with suppress(CannotTell):
                tried = try_bug(self._spec.bugs[BROKEN], fit, tests, self._runs)
                if isinstance(tried, Tried):
                    return tried.catches
        return ()


def _labels(tests: Sequence[str]) -> dict[str, str]:
    """Each test without its file, unless only the file tells it from another."""
    short = {test: test.partition("::")[2] or test for test in tests}
    uses = Counter(map(slug, short.values()))
    return {test: label if uses[slug(label)] == 1 else test for test, label in short.items()}
