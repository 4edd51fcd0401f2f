"""Finds out which tests catch a bug, by running them with the fix and without it."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ...._isolation.scratch_folder import ScratchFolder
from .caps import Caps
from .evidence import (
    TWO_ANSWERS,
    Evidence,
    Excuse,
    Trial,
    confirmed,
    evidence_with_fix,
    evidence_without_fix,
)
from .origin import check_origin
from .outcomes import CannotTell, ChildRun, Failure, Files, Outcome
from .project_copy import ProjectCopy
from .runner import ChildRunner

_USE_RELATIVE_PATHS = "Have it find its files from `__file__` or from the rootdir."


class Prover:
    """Runs a project's tests in a scratch copy. It starts nothing until it is asked to.

    A selector is a folder, a file or a node id, from the rootdir. A node id without brackets
    selects all of its parameters. No selectors at all means the project's usual tests.
    """

    def __init__(self, root: Path, progress: Callable[[str], None] | None = None) -> None:
        """`progress` is told what each run is for, as it starts."""
        self.root = root.resolve()
        self._progress = progress or (lambda step: None)
        self._cleanup = ExitStack()
        self._with_fix: dict[tuple[str, ...], ChildRun] = {}
        self._controls: dict[tuple[str, ...], ChildRun] = {}

    def __enter__(self) -> Prover:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    def collect(self, selectors: Sequence[str], files: Files | None = None) -> ChildRun:
        """Load the tests without running them. Each has the status `not-run`."""
        self._progress("collecting the tests")
        return self._runner.collect(selectors, files or {})

    def run_together(self, selectors: Sequence[str]) -> ChildRun:
        """One run of the working tree, with no second look at what fails."""
        self._progress("running the tests with the fix")
        return self._runner.run(selectors, {}, None)

    def with_fix(self, selectors: Sequence[str]) -> ChildRun:
        """How the tests do on the working tree. Raises CannotTell if the copy makes one fail."""
        key = tuple(selectors)
        if key not in self._with_fix:
            self._with_fix[key] = self._with_failures_confirmed(selectors)
        return self._with_fix[key]

    def check_origin(self, run: ChildRun, changed: Iterable[str]) -> None:
        """Raise CannotTell if that run loaded a changed file from outside the project."""
        check_origin(run, changed, self.root)

    def without_fix(
        self,
        selectors: Sequence[str],
        files: Files,
        excuse: Excuse | None = None,
        *,
        is_enough: Callable[[Failure], bool] | None = None,
        passing: ChildRun | None = None,
    ) -> Trial:
        """What each test says about the bug that `files` put back.

        A catch is a test that fails twice in a row, and passes in a control run without `files`.
        With `is_enough`, no tests are run after one that hangs or crashes in a way it accepts.
        `passing` is a run of the working tree that has these tests, if the caller has one.
        """
        passing = passing or self.with_fix(selectors)
        self.check_origin(passing, files)
        caps = Caps(passing)
        evidence = _evidence_with_fix(passing, selectors)
        candidates = [node_id for node_id, found in evidence.items() if found is None]

        def run_without_fix(step: str) -> tuple[ChildRun, dict[str, Evidence]]:
            self._progress(step)
            run = self._runner.run(selectors, files, caps, is_enough)
            self.check_origin(run, files)
            return run, {n: evidence_without_fix(run.outcome(n), excuse) for n in candidates}

        run, found = ChildRun(), dict[str, Evidence]()
        if candidates:
            run, found = run_without_fix("running the tests without the fix")
        if catches := _catches(found):
            _, again = run_without_fix("running them without the fix again")
            for node_id in catches:
                found[node_id] = confirmed(found[node_id], again[node_id])
        if catches := _catches(found):
            for node_id in self._failing_in_control(selectors, catches, caps):
                found[node_id] = Evidence("no-evidence", TWO_ANSWERS)
        merged = {node_id: settled or found[node_id] for node_id, settled in evidence.items()}
        return Trial(merged, run.load_errors, run.read)

    def _failing_in_control(
        self, selectors: Sequence[str], catches: list[str], caps: Caps
    ) -> list[str]:
        """The catching tests that fail with the fix too. Raises CannotTell if they all do."""
        key = tuple(selectors)
        if key not in self._controls:
            self._progress("running the tests with the fix again, as a control")
            self._controls[key] = self._runner.run(selectors, {}, caps)
        control = self._controls[key]
        failing = [node_id for node_id in catches if not _passes(control.outcome(node_id))]
        if failing == catches:
            outcome = control.outcome(catches[0])
            how = f" ({outcome.failure.headline})" if outcome and outcome.failure else ""
            problem = f"{catches[0]} does not pass in the control run, without the diff{how}"
            raise CannotTell(problem, "Make it pass every time, and also when it runs alone.")
        return failing

    def _with_failures_confirmed(self, selectors: Sequence[str]) -> ChildRun:
        """A test fails with the fix only if it does so twice, and in the working tree too."""
        run = self.run_together(selectors)
        failing = [node_id for node_id, outcome in run.tests.items() if outcome.is_failure]
        if failing:
            again = self.run_together(selectors)
            unsteady = [node_id for node_id in failing if _passes(again.outcome(node_id))]
            tests = dict(run.tests)
            for node_id in unsteady:
                tests[node_id] = replace(
                    tests[node_id], status="not-run", failure=None, reason=TWO_ANSWERS
                )
            run = replace(run, tests=tests)
        if self._has_completed_the_copy(run):
            return self._with_failures_confirmed(selectors)
        return run

    def _has_completed_the_copy(self, run: ChildRun) -> bool:
        """Add to the copy what tests that pass only in the working tree read there.

        Raises CannotTell if such a test fails, and the copy lacks nothing.
        """
        suspects = {node: each for node, each in run.tests.items() if each.is_failure}
        if not any(map(_passes, run.tests.values())):
            suspects |= {node: each for node, each in run.tests.items() if each.status == "skipped"}
        for node_id, outcome in suspects.items():
            if outcome.refused_write:
                problem = f"{node_id} tries to change {outcome.refused_write}, outside the copy"
                raise CannotTell(problem, _USE_RELATIVE_PATHS)
        # Tests that write in the project are kept out of the working tree.
        if not suspects or self._copy.was_written_to():
            return False
        self._progress("running the failing tests in the working tree")
        in_place = self._in_place_runner.run(list(suspects), {}, None)
        for node_id, outcome in suspects.items():
            outcomes = [in_place.tests[name] for name in in_place.named(node_id)]
            if not outcomes or not all(map(_passes, outcomes)):
                continue
            if self._copy.add_files(in_place.read_elsewhere):
                self._runner.close()
                return True
            if outcome.failure:
                problem = (
                    f"{node_id} passes in the working tree, but not in a copy of it "
                    f"({outcome.failure.headline})"
                )
                raise CannotTell(problem, _USE_RELATIVE_PATHS)
        return False

    @cached_property
    def _scratch(self) -> Path:
        folder = ScratchFolder()
        self._cleanup.callback(folder.close)
        return folder.path

    @cached_property
    def _copy(self) -> ProjectCopy:
        try:
            return ProjectCopy(self.root, self._scratch / "copy", self._progress)
        except OSError as error:
            problem = f"the project cannot be copied to {tempfile.gettempdir()}: {error.strerror}"
            raise CannotTell(
                problem, "Make room there, or name another folder in TMPDIR."
            ) from None

    @cached_property
    def _runner(self) -> ChildRunner:
        return self._new_runner(in_place=False)

    @cached_property
    def _in_place_runner(self) -> ChildRunner:
        return self._new_runner(in_place=True)

    def _new_runner(self, *, in_place: bool) -> ChildRunner:
        runner = ChildRunner(self._copy, self._scratch, in_place=in_place)
        self._cleanup.callback(runner.close)
        return runner


def _evidence_with_fix(passing: ChildRun, selectors: Sequence[str]) -> dict[str, Evidence | None]:
    """For each selected test, what it says by not passing with the fix. None if it passes."""
    node_ids = [node_id for name in selectors for node_id in passing.named(name)]
    if not selectors:
        node_ids = list(passing.tests)
    return {node_id: evidence_with_fix(passing.tests[node_id]) for node_id in node_ids}


def _catches(evidence: dict[str, Evidence]) -> list[str]:
    return [node_id for node_id, found in evidence.items() if found.word == "catches"]


def _passes(outcome: Outcome | None) -> bool:
    return outcome is not None and outcome.status == "passed"
