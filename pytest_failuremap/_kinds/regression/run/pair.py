"""Tries tests on a *pair*: two versions of the project, or *sides*, that differ only in the bug.

A test catches the bug if it passes on the fixed side, and fails on the buggy one.
"""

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
    PytestResults,
)
from pytest_failuremap._kinds.regression.run.scratch_project import ScratchProject

Until = Literal["the-end", "a-hang", "a-catch"]
"""When to stop trying tests: after all of them, at the first that catches the bug by a hang or a
crash, or at the first catch of any sort. With "a-catch" they run in the order given."""


class UnsteadyTest(CannotTell):
    """The only tests that failed with the bug also fail without it."""


@dataclass
class FixedSide:
    """The project with the fix, and the control runs that have been made of it.

    A *control* runs on this side just the tests that failed on a buggy one. If they fail here
    too, the bug was not the cause.
    """

    scratch: ScratchProject
    variant: Variant
    """How it differs from the working tree."""
    controls: dict[tuple[str, ...], PytestResults] = field(default_factory=dict)
    """The control runs so far. Each key is the request's `watch`, followed by its selectors."""


class Pair:
    """Runs tests on a buggy side, and checks each failure before it calls it a catch."""

    def __init__(
        self, fixed: FixedSide, buggy: Variant, passing: PytestResults, doubt: Doubt
    ) -> None:
        """`buggy` is how that side differs from `fixed`, and `passing` a run of `fixed`."""
        self._fixed = fixed
        self._buggy = buggy
        self._passing = passing
        self._caps = Caps(passing)
        self._doubt = doubt
        self._unsteady: list[UnsteadyTest] = []
        """An error for each test that failed in its control run, raised if no other catches."""

    def try_tests(self, node_ids: Sequence[str], until: Until) -> dict[str, Evidence]:
        """Run tests that pass on the fixed side, and return the evidence of each that was tried.

        Raises UnsteadyTest if none catches the bug, and one failed in its control run too.
        """
        evidence: dict[str, Evidence] = {}
        stops_at_failure = until == "a-catch"
        untried = list(node_ids)
        while untried:
            request = replace(
                self._request(untried),
                in_order=until == "a-catch",
                stops_at_failure=stops_at_failure,
            )
            evidence.update(self._try_once(request, stops_at_hang=until != "the-end"))
            if until != "the-end" and _catching(evidence):
                return evidence
            untried = [node_id for node_id in untried if node_id not in evidence]
            stops_at_failure = False  # or each failure that does not count would cost a run
        if self._unsteady and not _catching(evidence):
            raise self._unsteady[0]
        return evidence

    def _try_once(self, request: RunRequest, *, stops_at_hang: bool) -> dict[str, Evidence]:
        """Run the buggy side, and return the confirmed evidence of the tests that it got to."""
        run = self._run_buggy(request, stops_at_hang=stops_at_hang)
        tried = [node_id for node_id in request.selectors if not _is_untried(run, node_id)]
        if not tried:
            tried = list(request.selectors)  # or the same run would be made for ever
        evidence = {node_id: self._evidence(node_id, run) for node_id in tried}
        if _catching(evidence):
            evidence.update(self._confirm_catches(evidence, replace(request, selectors=tried)))
        return evidence

    def _confirm_catches(
        self, first: dict[str, Evidence], first_request: RunRequest
    ) -> dict[str, Evidence]:
        """Judge again the tests that seemed to catch the bug in the `first` run.

        A catch must happen twice, and its test must pass in a control run without the bug.
        """
        suspected = _catching(first)
        # First rerun only the tests that failed. If they do not all hold up, they may depend on
        # the tests that ran with them, so then rerun the whole first request.
        requests = [self._request(suspected)]
        if len(first_request.selectors) > len(suspected):
            requests.append(replace(first_request, stops_at_failure=False))
        for request in requests:
            again = self._run_buggy(replace(request, watch="misfits"))
            control = self._control(request)
            repeated = _catching({node: self._evidence(node, again) for node in suspected})
            steady = [node_id for node_id in repeated if control.has_passed(node_id)]
            if steady == suspected:
                break

        evidence = {}
        for node_id in suspected:
            failure = first[node_id].failure
            assert failure is not None
            if node_id not in repeated:
                evidence[node_id] = Evidence("no-evidence", TWO_ANSWERS, failure)
            elif node_id not in steady:
                evidence[node_id] = Evidence("no-evidence", TWO_ANSWERS)
                self._unsteady.append(_fails_in_control(node_id, control))
            elif self._fails_for_any_edit(node_id):
                reason = "it fails for any edit of the code's text"
                evidence[node_id] = Evidence("no-evidence", reason)
            else:
                evidence[node_id] = self._judge_with_swallowed(node_id, failure, again, request)
        return evidence

    def _fails_for_any_edit(self, node_id: str) -> bool:
        """Whether a test that opens a changed module also fails if that only gets a `pass` added.

        Such a test checks the module's text, and not what it does.
        """
        scratch = self._fixed.scratch
        opened = self._passing.tests[node_id].read.intersection(self._buggy.files)
        fixed_files = Overlay(RootedTree(Disk(), scratch.root), self._fixed.variant.files)
        edited = {}
        for path in opened:
            if is_python(path):
                edited[path] = (fixed_files.read(path) or b"") + b"\npass\n"
        if not edited:
            return False
        request = self._request([node_id])
        harmless = self._fixed.variant.then(Variant(edited))
        if scratch.run(request, harmless, self._caps).has_passed(node_id):
            return False
        return self._control(request).has_passed(node_id)

    def _judge_with_swallowed(
        self, node_id: str, failure: Failure, traced: PytestResults, request: RunRequest
    ) -> Evidence:
        """Judge a failure again, with the misfits that a test client or the like has swallowed.

        `traced` is the second run of the buggy side, in which those were watched.
        """
        outcome = traced.tests[node_id]
        if failure.word == "timeout" and outcome.failure:
            failure = outcome.failure  # it is a timeout only if it is one twice
        if outcome.swallowed:
            usual = self._swallowed_with_fix(node_id, request)
            new = [misfit for misfit in outcome.swallowed if misfit.headline not in usual]
            failure = replace(failure, misfits=(*failure.misfits, *new))
        return evidence_without_fix(node_id, replace(outcome, failure=failure), self._doubt)

    def _swallowed_with_fix(self, node_id: str, request: RunRequest) -> set[str]:
        """Return the headlines of the misfits that are swallowed on the fixed side too."""
        outcome = self._control(replace(request, watch="misfits")).outcome(node_id)
        if outcome is None:
            return set()
        return {misfit.headline for misfit in outcome.swallowed}

    def _request(self, node_ids: Sequence[str]) -> RunRequest:
        return RunRequest(node_ids, self._passing.positions(node_ids))

    def _evidence(self, node_id: str, buggy_run: PytestResults) -> Evidence:
        return evidence_without_fix(node_id, buggy_run.outcome(node_id), self._doubt)

    def _run_buggy(self, request: RunRequest, *, stops_at_hang: bool = False) -> PytestResults:
        """Run the buggy side. Raises CannotTell if the changed code came from somewhere else."""

        def is_enough(node_id: str, failure: Failure) -> bool:
            return stops_at_hang and not self._doubt(node_id, failure)

        scratch = self._fixed.scratch
        run = scratch.run(request, self._fixed.variant.then(self._buggy), self._caps, is_enough)
        check_origin(run, self._buggy.paths, scratch.root)
        return run

    def _control(self, request: RunRequest) -> PytestResults:
        """Run the request on the fixed side, unless that has been done before."""
        fixed = self._fixed
        key = (request.watch, *request.selectors)
        if key not in fixed.controls:
            fixed.controls[key] = fixed.scratch.run(request, fixed.variant, self._caps)
        return fixed.controls[key]


def _catching(evidence: dict[str, Evidence]) -> list[str]:
    """List the tests whose word is `catches`."""
    return [node_id for node_id in evidence if evidence[node_id].word == "catches"]


def _is_untried(run: PytestResults, node_id: str) -> bool:
    """Whether the run stopped before it came to a test."""
    return node_id in run.tests and run.tests[node_id].status == "not-run"


def _fails_in_control(node_id: str, control: PytestResults) -> UnsteadyTest:
    """Make the error for a test that fails without the bug too."""
    outcome = control.outcome(node_id)
    how = f" ({outcome.failure.headline})" if outcome and outcome.failure else ""
    problem = f"{node_id} does not pass in the control run, without the diff{how}"
    return UnsteadyTest(problem, "Make it pass every time, and also when it runs alone.")
