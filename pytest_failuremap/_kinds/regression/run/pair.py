"""Tries tests on a pair of sides. A catch passes on the fixed side, and fails on the buggy one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from pytest_failuremap._files.access import Disk
from pytest_failuremap._files.rooted import Overlay, RootedTree
from pytest_failuremap._kinds.regression.child.request import RunRequest
from pytest_failuremap._kinds.regression.diffs.files import Variant, is_python
from pytest_failuremap._kinds.regression.run.caps import Caps
from pytest_failuremap._kinds.regression.run.evidence import (
    TWO_ANSWERS,
    Doubt,
    Evidence,
    evidence_without_fix,
)
from pytest_failuremap._kinds.regression.run.origin import check_origin
from pytest_failuremap._kinds.regression.run.outcomes import (
    CannotTell,
    Failure,
    Misfit,
    PytestResults,
)
from pytest_failuremap._kinds.regression.run.scratch_project import ScratchProject

Until = Literal["the-end", "a-hang", "a-catch"]
"""How far to go: through all tests, to the first that hangs or crashes, or to the first catch."""


class UnsteadyTest(CannotTell):
    """The only tests that failed with the bug also fail without it."""


@dataclass
class FixedSide:
    """The project with the fix, and the control runs that have been made of it."""

    runs: ScratchProject
    variant: Variant
    controls: dict[tuple[str, ...], PytestResults] = field(default_factory=dict)


class Pair:
    """A fixed side and a buggy one. `passing` is a run of the first that has all the tests."""

    def __init__(
        self, fixed: FixedSide, buggy: Variant, passing: PytestResults, doubt: Doubt
    ) -> None:
        self._fixed = fixed
        self._buggy = buggy
        self._passing = passing
        self._caps = Caps(passing)
        self._doubt = doubt
        self._unsteady: list[UnsteadyTest] = []

    def try_tests(self, node_ids: Sequence[str], until: Until) -> dict[str, Evidence]:
        """The evidence of each test that was tried. They all pass on the fixed side."""
        evidence: dict[str, Evidence] = {}
        stops_at_failure = until == "a-catch"
        untried = list(node_ids)
        while untried:
            request = replace(
                self._request(untried),
                in_order=until == "a-catch",
                stops_at_failure=stops_at_failure,
            )
            run = self._run_buggy(request, stops_at_hang=until != "the-end")
            tried = [node_id for node_id in untried if not _is_untried(run, node_id)] or untried
            found = {each: self._evidence(each, run) for each in tried}
            suspected = [node_id for node_id in tried if found[node_id].word == "catches"]
            if suspected:
                found.update(self._confirmed(suspected, found, replace(request, selectors=tried)))
            evidence.update(found)
            if until != "the-end" and any(each.word == "catches" for each in found.values()):
                return evidence
            untried = [node_id for node_id in untried if node_id not in evidence]
            stops_at_failure = False  # or each failure that does not count would cost a run
        if self._unsteady and not any(each.word == "catches" for each in evidence.values()):
            raise self._unsteady[0]
        return evidence

    def _confirmed(
        self, suspected: list[str], first: dict[str, Evidence], first_request: RunRequest
    ) -> dict[str, Evidence]:
        """A catch must happen twice, and its test must pass in a control run without the bug."""
        # Only the tests that failed run again. If that changes anything, their company may matter.
        requests = [self._request(suspected)]
        if len(first_request.selectors) > len(suspected):
            requests.append(replace(first_request, stops_at_failure=False))
        for request in requests:
            again = self._run_buggy(replace(request, watch="misfits"))
            control = self._control(request)
            repeated = [each for each in suspected if self._evidence(each, again).word == "catches"]
            steady = list(filter(control.has_passed, repeated))
            if steady == suspected:
                break

        evidence = dict.fromkeys(suspected, Evidence("no-evidence", TWO_ANSWERS))
        for node_id in suspected:
            failure = first[node_id].failure
            assert failure is not None
            if node_id in steady and self._fails_for_any_edit(node_id):
                evidence[node_id] = Evidence(
                    "no-evidence", "it fails for any edit of the code's text"
                )
            elif node_id in steady:
                evidence[node_id] = self._with_swallowed(node_id, failure, again, request)
            elif node_id in repeated:
                self._unsteady.append(_fails_in_control(node_id, control))
            else:
                evidence[node_id] = Evidence("no-evidence", TWO_ANSWERS, failure)
        return evidence

    def _fails_for_any_edit(self, node_id: str) -> bool:
        """Whether a test that opens a changed module fails if that only gets an idle statement."""
        opened = self._passing.tests[node_id].read.intersection(self._buggy.files)
        fixed = Overlay(RootedTree(Disk(), self._fixed.runs.root), self._fixed.variant.files)
        edited = {}
        for path in filter(is_python, opened):
            edited[path] = (fixed.read(path) or b"") + b"\npass\n"
        if not edited:
            return False
        harmless = self._fixed.variant.then(Variant(edited))
        run = self._fixed.runs.run(self._request([node_id]), harmless, self._caps)
        return not run.has_passed(node_id) and self._control(self._request([node_id])).has_passed(
            node_id
        )

    def _with_swallowed(
        self, node_id: str, failure: Failure, traced: PytestResults, request: RunRequest
    ) -> Evidence:
        """Judge a failure again, with the misfits that a test client or the like has swallowed."""
        outcome = traced.tests[node_id]
        if failure.word == "timeout" and outcome.failure:
            failure = outcome.failure  # it is a timeout only if it is one twice
        if outcome.swallowed:
            usual = self._swallowed_with_fix(node_id, request)
            new = [misfit for misfit in outcome.swallowed if misfit.headline not in usual]
            failure = replace(failure, misfits=(*failure.misfits, *new))
        return evidence_without_fix(node_id, replace(outcome, failure=failure), self._doubt)

    def _swallowed_with_fix(self, node_id: str, request: RunRequest) -> set[str]:
        outcome = self._control(replace(request, watch="misfits")).outcome(node_id)
        swallowed: Sequence[Misfit] = outcome.swallowed if outcome else ()
        return {misfit.headline for misfit in swallowed}

    def _request(self, node_ids: Sequence[str]) -> RunRequest:
        return RunRequest(node_ids, self._passing.positions(node_ids))

    def _evidence(self, node_id: str, run: PytestResults) -> Evidence:
        return evidence_without_fix(node_id, run.outcome(node_id), self._doubt)

    def _run_buggy(self, request: RunRequest, *, stops_at_hang: bool = False) -> PytestResults:
        def is_enough(node_id: str, failure: Failure) -> bool:
            return stops_at_hang and not self._doubt(node_id, failure)

        runs = self._fixed.runs
        run = runs.run(request, self._fixed.variant.then(self._buggy), self._caps, is_enough)
        check_origin(run, self._buggy.paths, runs.root)
        return run

    def _control(self, request: RunRequest) -> PytestResults:
        fixed = self._fixed
        key = (request.watch, *request.selectors)
        if key not in fixed.controls:
            fixed.controls[key] = fixed.runs.run(request, fixed.variant, self._caps)
        return fixed.controls[key]


def _is_untried(run: PytestResults, node_id: str) -> bool:
    """Whether the run stopped before it came to a test."""
    return node_id in run.tests and run.tests[node_id].status == "not-run"


def _fails_in_control(node_id: str, control: PytestResults) -> UnsteadyTest:
    outcome = control.outcome(node_id)
    how = f" ({outcome.failure.headline})" if outcome and outcome.failure else ""
    problem = f"{node_id} does not pass in the control run, without the diff{how}"
    return UnsteadyTest(problem, "Make it pass every time, and also when it runs alone.")
