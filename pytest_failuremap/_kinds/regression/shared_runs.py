"""What all the regression contracts of one pytest process share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from .diffs.files import DiskFiles
from .run.outcomes import ChildRun
from .run.prover import Prover


class SharedRuns:
    """One copy of the project, one child pytest, and one run of all the tests that are due."""

    def __init__(self, root: Path) -> None:
        self.prover = Prover(root)
        self.project = DiskFiles(root)
        self._due: dict[str, None] = {}
        self._together: dict[str, ChildRun] = {}

    def close(self) -> None:
        self.prover.close()

    def expect(self, tests: Iterable[str]) -> None:
        """Have these tests take part in the shared run, when the first contract asks for it."""
        self._due.update(dict.fromkeys(tests))

    def with_fix(self, tests: Sequence[str]) -> ChildRun:
        """A run of the working tree that has these tests, and perhaps others."""
        if len(self._due) > len(tests) and all(test in self._due for test in tests):
            due, self._due = list(self._due), {}
            self._together.update(dict.fromkeys(due, self.prover.run_together(due)))
        run = self._together.get(tests[0])
        if run and all(_has_passed(test, run) for test in tests):
            return run
        # The fault may be another contract's, so these tests get a run of their own.
        return self.prover.with_fix(tests)


def _has_passed(test: str, run: ChildRun) -> bool:
    statuses = {run.tests[node_id].status for node_id in run.named(test)}
    return "passed" in statuses and statuses <= {"passed", "skipped", "xfailed"}
