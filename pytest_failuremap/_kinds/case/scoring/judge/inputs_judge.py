"""Judges samples against the inputs of a task of HumanEval+ or MBPP+. They are always sealed."""

from __future__ import annotations

import marshal
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pytest_failuremap._kinds.case.child.tracebacks import call_text
from pytest_failuremap._kinds.case.run.events import StageTranscript
from pytest_failuremap._kinds.case.run.observation import Observation
from pytest_failuremap._kinds.case.scoring.child.inputs.packing import packed_calls
from pytest_failuremap._kinds.case.scoring.child.payloads import Submission
from pytest_failuremap._kinds.case.scoring.config import ScoringOptions
from pytest_failuremap._kinds.case.scoring.score import NOT_REACHED, CheckInfo
from pytest_failuremap._kinds.case.scoring.task import TaskInputs
from pytest_failuremap._project.context import Context

from .client import RunMode
from .inputs_client import InputsClient
from .judged import Judged

# Such a task has no `broken` to compare with, so every input counts as one that `broken` fails.
_UNWRITTEN = Observation("exception", message="raised NotImplementedError")


class InputsJudge:
    """Judges samples by a task's inputs, each of which is a check.

    Making one runs the canonical solution, and raises Unfit unless it answers every input.
    """

    def __init__(
        self,
        entry: str,
        inputs: TaskInputs,
        context: Context,
        options: ScoringOptions,
        project_files: Sequence[str],
    ) -> None:
        self._entry = entry
        self._inputs = inputs
        self._mode = RunMode(first_failure=options.first_failure)
        self.sealed_client = InputsClient(entry, inputs, context, options.preamble, project_files)
        self.sealed_client.learn_answers()
        self.checks = [CheckInfo(label, _UNWRITTEN, is_authored=False) for label in inputs.labels()]
        """What a score says of each check, whatever the sample."""

    def judge(self, sources: Sequence[str]) -> Iterator[Judged]:
        """Run the inputs against each sample, in order."""
        samples = [Submission(code=source, role="sample") for source in sources]
        for outcome in self.sealed_client.run_each(samples, self._mode):
            yield Judged(self._line_up(outcome.run), outcome.notes, outcome.run.unloadable)

    def _line_up(self, run: StageTranscript) -> list[Observation]:
        """Return one observation for each input. Those that failed show their call."""
        if run.unloadable:
            return [run.unloadable] * len(self.checks)
        lined_up = [NOT_REACHED] * len(self.checks)
        calls = [] if run.has_passed else packed_calls(self._inputs.packed["calls"])
        for position, step in run.steps.items():
            seen = step.fault or step.checks[0]
            position = max(position, 0)  # it may have died between loading and the first input
            if not seen.passed:
                call = call_text(self._entry, marshal.loads(calls[position]), {})
                seen = replace(seen, calls=[call])
            if lined_up[position] is NOT_REACHED:
                lined_up[position] = seen
        return lined_up
