"""Finds out whether a contract's tests catch one of its diffs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..._model.errors import InputError
from .diffs.files import ProjectFiles
from .diffs.fit import fit_diff
from .diffs.model import Diff
from .diffs.results import BugIsBack, Fitted, Stale
from .run.evidence import Evidence
from .run.outcomes import Failure
from .shared_runs import SharedRuns
from .spec import KnownBug
from .suite.layout import SuiteLayout


@dataclass(frozen=True)
class Tried:
    """What the tests did with a diff applied."""

    evidence: Mapping[str, Evidence]
    catches: Mapping[str, Failure]
    """By node id, the failures that count: those that `fails_with` accepts."""


def fit_bug(bug: KnownBug, project: ProjectFiles) -> Fitted | Stale | BugIsBack:
    """Put the bug back, in memory. The tests stay as they are, or a diff could catch itself."""
    layout = SuiteLayout(project)
    code = tuple(file for file in bug.diff.files if not layout.is_test_file(file.path))
    if not code:
        problem = f"the diff changes only tests: {', '.join(bug.diff.paths)}"
        raise InputError(problem, "Give one that puts the bug back into the project's code.")
    return fit_diff(Diff(code), project, bug.fails_with)


def try_bug(bug: KnownBug, fitted: Fitted, tests: Sequence[str], runs: SharedRuns) -> Tried | Stale:
    """Run the tests with the bug. Only a run can show that it uses an attribute that is gone."""

    def excuse(failure: Failure) -> str | None:
        return fitted.vanished.explain(failure) or fitted.added.excuse(failure)

    def counts(failure: Failure) -> bool:
        return not bug.fails_with or failure.is_one_of(bug.fails_with)

    trial = runs.prover.without_fix(
        tests, fitted.files, excuse, is_enough=counts, passing=runs.with_fix(tests)
    )
    catches = {node_id: failure for node_id, failure in trial.catches.items() if counts(failure)}
    if not catches:
        for evidence in trial.evidence.values():
            failure = evidence.failure if evidence.word == "no-evidence" else None
            if failure and (reason := fitted.vanished.explain(failure)):
                return Stale(reason)
    return Tried(trial.evidence, catches)
