"""Has samples run against the inputs of a task of HumanEval+ or MBPP+."""

from __future__ import annotations

import marshal
from collections.abc import Sequence
from typing import Any

from pytest_failuremap._isolation.job import Job, JobOutput
from pytest_failuremap._kinds.case.scoring.child.inputs.packing import packed_calls
from pytest_failuremap._kinds.case.scoring.child.payloads import (
    AnswerKeyPayload,
    InputsPayload,
    Submission,
)
from pytest_failuremap._kinds.case.scoring.task import TaskInputs
from pytest_failuremap._project.context import Context

from .client import CHILD_PACKAGE, ChecksClient, RunMode
from .judged import faulty_case

# Unless a limit is given, a sample gets for each input what evalplus gives: four times what the
# canonical solution took, and at least a second.
_TIMES_THE_CANONICAL = 4
_LEAST_SECONDS = 1.0
_CANONICAL_SECONDS = 30.0
"""The canonical solution's own limit for each input."""
_SPARE_SECONDS = 20.0
# How many calls `--probe` starts from, and the most bytes in one.
_CALLS_SHOWN = 30
_LONGEST_CALL_SHOWN = 1000


class InputsClient(ChecksClient):
    """Runs samples on a task's inputs.

    Until `learn_answers` has been called, a run loads each sample and tries no input.
    """

    def __init__(
        self,
        entry: str,
        inputs: TaskInputs,
        context: Context,
        preamble: str,
        project_files: Sequence[str] = (),
    ) -> None:
        super().__init__(entry, context, preamble, project_files)
        self.rule = inputs.packed["rule"]
        self._inputs = inputs
        self._canonical_limit = inputs.time_limit or _CANONICAL_SECONDS
        self._digests: list[str | None] = []
        """For each input, the digest of the canonical answer. None if it is compared by value."""
        self._limits: list[float] = []
        """For each input, the seconds that a sample gets."""

    @property
    def prelude(self) -> str:
        return self._inputs.prelude

    def visible_calls(self, known: str) -> list[Any]:
        calls = packed_calls(self._inputs.packed["calls"])
        small = [call for call in calls if len(call) < _LONGEST_CALL_SHOWN]
        return [[tuple(marshal.loads(call)), {}] for call in small[:_CALLS_SHOWN]]

    def learn_answers(self) -> None:
        """Run the canonical solution on every input, and keep each one's digest and time limit.

        Raises Unfit unless it answers them all.
        """
        output = self._run_canonical(watches_files=False)
        fault = output.detail
        for event in output.events:
            match event:
                case [digest, seconds]:
                    own_limit = max(_TIMES_THE_CANONICAL * seconds, _LEAST_SECONDS)
                    self._digests.append(digest)
                    self._limits.append(self._inputs.time_limit or own_limit)
                case {"fault": str(what)}:
                    fault = what
        labels = self._inputs.labels()
        if len(self._digests) < len(labels):
            has_loaded = "loaded" in output.events
            place = f'at "{labels[len(self._digests)]}"' if has_loaded else "as it loaded"
            raise faulty_case(f"its canonical solution {fault} {place}")
        self.check_count = len(labels)

    def watch_canonical(self) -> None:
        """Run the canonical solution, and note in `opened` which files it opens."""
        for event in self._run_canonical(watches_files=True).events:
            match event:
                case {"opened": str(path)}:
                    self.opened["checks"].add(path)

    def _run_canonical(self, *, watches_files: bool) -> JobOutput:
        packed = self._inputs.packed
        payload = AnswerKeyPayload(inputs=packed, entry=self._entry, watches_files=watches_files)
        roots = self._context.import_roots
        job = Job(f"{CHILD_PACKAGE}.inputs.answer_key", payload, roots, self._canonical_limit)
        return self._context.runner().run(job)

    def _run_job(self, samples: Sequence[Submission], mode: RunMode) -> JobOutput:
        payload: InputsPayload = {
            **self.samples_payload(samples, mode),
            "inputs": self._inputs.packed,
            "prelude": self.prelude,
            "digests": self._digests,
            "limits": self._limits,
            "loading_limit": self._context.settings.timeout,
        }
        # This limit is for the canonical solution. The child sets another for a sample's calls.
        longest = _TIMES_THE_CANONICAL * self._canonical_limit + _SPARE_SECONDS
        return self._context.runner().run(self.job("inputs.input_checks", payload, longest))
