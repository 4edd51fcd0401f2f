"""Runs a repair, or a mutant of it, against a case's checks at one value of N."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from pytest_failuremap._isolation.job import Job, JobOutput
from pytest_failuremap._kinds.case.child.harness import SCRIPT_FILE, statements_to_run
from pytest_failuremap._kinds.case.child.messages import RepairCode
from pytest_failuremap._kinds.case.repairs import Repair
from pytest_failuremap._kinds.case.run.events import StageTranscript
from pytest_failuremap._kinds.case.run.observation import Observation
from pytest_failuremap._kinds.case.run.stage_runner import StageRunner
from pytest_failuremap._model.errors import HarnessError
from pytest_failuremap._project.context import Context
from pytest_failuremap._source.script import Script

from .child.run_mutant import MutantPayload
from .edits import LineEdit

# The time limit for each check of a mutant is `_LEAST_SECONDS`, plus `_TIMES_THE_REPAIR` times what
# the repair takes for all its checks.
_LEAST_SECONDS = 0.5
_TIMES_THE_REPAIR = 10

# The events that `child/run_mutant.py` sends besides those of an ordinary run.
_MUTATION_EVENTS = ("arguments", "ran", "cpu", "elapsed", "unloadable")


@dataclass(frozen=True)
class MutatedFile:
    """One file of the repair, as it is before any mutation."""

    path: Path | None
    """None for the case's own `fixed` code, which has no file."""
    text: str
    shown: str
    """Its name in messages."""
    tree: ast.Module = field(compare=False)


@dataclass(frozen=True)
class Mutant:
    """One edit to one file of the repair."""

    file: MutatedFile
    edit: LineEdit


@dataclass(frozen=True)
class MutantRun:
    """One run of the repair or of a mutant: what its checks saw, and every event that it sent."""

    transcript: StageTranscript
    events: list[Any]

    def reported(self, name: str) -> list[Any]:
        """Return the last item, which is the content, of each event with this name."""
        return [event[-1] for event in self.events if _is_event(event, name)]


class MutantRunner:
    """Runs code against one variant's checks. Make it in one thread, and then use it from any."""

    def __init__(self, runner: StageRunner, repair: Repair, context: Context) -> None:
        self.stage_runner = runner
        self.script = Script(runner.stages["broken"].script, SCRIPT_FILE)
        self._context = context
        self._repair_code = repair.payload(context) or {}
        self._repair_file = repair.file
        self._roots = repair.import_roots(context)
        is_short = runner.stages["broken"].is_short
        self._statements = statements_to_run(self.script, runner.entry, is_short=is_short)
        self._time_limit: float | None = None
        """Seconds for each of a mutant's checks. Until `calibrate` sets it, the usual limit."""
        self.clock_seconds = 0.0
        """The time on the clock that the repair takes over all the checks."""
        self.cpu_seconds = 0.0
        """The processor time that the repair takes over all the checks."""

    def survey(self) -> MutantRun:
        """Run the repair, and learn its arguments and which functions it calls."""
        payload = self._payload_for_code(self._repair_code)
        payload["survey"] = True
        run = self._run(payload)
        self._require_passing(run)
        return run

    def calibrate(self, file: MutatedFile) -> None:
        """Run a file unchanged as if it were a mutant, and set the mutants' time limit by that run.

        Raises HarnessError if that run fails, since every kill would then be false.
        """
        self._time_limit = None
        run = self._run(self._payload_with_text(file, file.text))
        self._require_passing(run)
        for seconds in run.reported("cpu"):
            self.cpu_seconds = max(self.cpu_seconds, float(seconds))
        for seconds in run.reported("elapsed"):
            self.clock_seconds = max(self.clock_seconds, float(seconds))
        # The limit counts time asleep too, so it must follow from the time on the clock.
        limit = _LEAST_SECONDS + _TIMES_THE_REPAIR * self.clock_seconds
        self._time_limit = min(limit, self._context.settings.timeout)

    def first_failure(self, mutant: Mutant) -> Observation | None:
        """Run a mutant, and return its first failed check, or None if it passes them all.

        The failure's `is_catch` says whether it counts as a kill. It is false only for a mutant
        that did not load.
        """
        run = self._run(self._payload_for_mutant(mutant))
        transcript = run.transcript
        if transcript.unloadable or run.reported("unloadable"):
            return Observation("exception", is_catch=False)
        observations = [*transcript.checks, *transcript.faults]
        if all(observation.passed for observation in observations):
            # A check may never have been reached, which only a comparison with the planned checks
            # shows. That comes last, since it may have to run the broken stage, which may hang.
            observations = self.stage_runner.line_up(transcript)
        for observation in observations:
            if not observation.passed:
                return replace(observation, is_catch=True)
        return None

    def run_extra_checks(
        self, lines: Sequence[str], mutant: Mutant | None = None
    ) -> list[Observation]:
        """Run these one-line checks after the case's own, against a mutant or else the repair.

        Returns an observation for each line, or fewer if the process ends on the way.
        """
        case_lines = self.script.lines[: self._statements[-1].end_lineno]
        if mutant:
            payload = self._payload_for_mutant(mutant)
        else:
            payload = self._payload_for_code(self._repair_code)
        payload["script"] = "\n".join([*case_lines, *lines])
        steps = self._run(payload).transcript.steps
        first_position = len(self._statements)
        observations = []
        for position in range(first_position, first_position + len(lines)):
            step = steps.get(position)
            if step is None or not (step.fault or step.checks):
                break
            observations.append(step.fault or step.checks[0])
        return observations

    def _require_passing(self, run: MutantRun) -> None:
        """Raise HarnessError if a run of the unchanged repair, which passed before, fails now."""
        for observation in self.stage_runner.line_up(run.transcript):
            if not observation.passed:
                why = observation.message or f'failed "{observation.label}"'
                raise HarnessError(f"the repair passed, but in a second run it {why}")

    def _payload_for_mutant(self, mutant: Mutant) -> MutantPayload:
        return self._payload_with_text(mutant.file, mutant.edit.applied_to(mutant.file.text))

    def _payload_with_text(self, file: MutatedFile, text: str) -> MutantPayload:
        """Make the payload that runs the repair with `text` in place of one of its files."""
        code = self._repair_code
        is_sent_as_source = "source" in code and file.path == self._repair_file
        if is_sent_as_source:
            code = {**code, "source": text}
        payload = self._payload_for_code(code)
        if file.path:  # for when it is imported
            payload["replace"] = {"file": str(file.path), "source": text}
        return payload

    def _payload_for_code(self, code: RepairCode) -> MutantPayload:
        return cast(MutantPayload, self.stage_runner.repair_payload(code))

    def _run(self, payload: MutantPayload) -> MutantRun:
        executor = _MutantExecutor(self._context, self._time_limit)
        transcript = self.stage_runner.run_payload(payload, executor, self._roots)
        return MutantRun(transcript, executor.events)


class _MutantExecutor:
    """Runs a stage runner's job in `child/run_mutant.py`, under the mutants' time limit.

    All the child's events are kept in `events`, since the stage runner is given only the usual
    ones.
    """

    def __init__(self, context: Context, time_limit: float | None) -> None:
        self._context = context
        self._time_limit = time_limit
        self.events: list[Any] = []

    def execute(self, job: Job) -> JobOutput:
        job = replace(job, task=f"{__package__}.child.run_mutant", timeout=self._time_limit)
        output = self._context.runner().run(job)
        self.events = output.events
        return _as_finished_run(output)


def _as_finished_run(output: JobOutput) -> JobOutput:
    """Make a job's output look like that of an ordinary run that finished.

    The mutation events are dropped. A process's death becomes a fault, since the stage runner would
    otherwise start the remaining checks again in a new process.
    """
    events = [event for event in output.events if not _is_event(event, *_MUTATION_EVENTS)]
    if output.ending != "finished":
        status = "not-plain-data" if output.ending == "flood" else output.ending
        events.append(["fault", {"status": status, "message": output.detail}])
    return JobOutput(events, output.output, "finished")


def _is_event(event: Any, *names: str) -> bool:
    """Whether an event, which may be of any shape, is a list that starts with one of the names."""
    return isinstance(event, list) and bool(event) and event[0] in names
