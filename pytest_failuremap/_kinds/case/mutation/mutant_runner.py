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
from pytest_failuremap._kinds.case.run.events import StageTranscript, StatementResult
from pytest_failuremap._kinds.case.run.observation import Observation
from pytest_failuremap._kinds.case.run.stage_runner import StageRunner
from pytest_failuremap._model.errors import HarnessError
from pytest_failuremap._project.context import Context
from pytest_failuremap._source.script import Script

from .child.run_mutant import MutantPayload
from .edits import LineEdit

# A mutant's check gets this long, plus so many times what the repair takes over all its checks.
_LEAST_SECONDS = 0.5
_TIMES_THE_REPAIR = 10

_OUR_EVENTS = ("arguments", "ran", "cpu", "elapsed", "unloadable")


@dataclass(frozen=True)
class MutatedFile:
    """A file that the repair is made of, or the code in the record."""

    file: Path | None
    text: str
    shown: str
    tree: ast.Module = field(compare=False)


@dataclass(frozen=True)
class Mutant:
    """One edit to one file of the repair."""

    source: MutatedFile
    edit: LineEdit


@dataclass(frozen=True)
class MutantRun:
    """One run, with the events that only the mutation child sends."""

    run: StageTranscript
    events: list[Any]

    def reported(self, name: str) -> list[Any]:
        return [event[-1] for event in self.events if _is_event(event, name)]


class MutantRunner:
    """Runs code against one variant's checks. Make it in one thread, and then use it from any."""

    def __init__(self, runner: StageRunner, repair: Repair, context: Context) -> None:
        self.stage_runner = runner
        self.script = Script(runner.stages["broken"].script, SCRIPT_FILE)
        self._context = context
        self._code = repair.payload(context) or {}
        self._file = repair.file
        self._roots = repair.import_roots(context)
        is_short = runner.stages["broken"].is_short
        self._statements = statements_to_run(self.script, runner.entry, is_short=is_short)
        self._time_limit: float | None = None
        self.elapsed = 0.0
        """The time on the clock that the repair takes over all the checks."""
        self.seconds = 0.0
        """The processor time that the repair takes over all the checks."""

    def survey(self) -> MutantRun:
        """Run the repair, and learn its arguments and which functions it calls."""
        payload = self._payload(self._code)
        payload["survey"] = True
        return self._passing(self._run(payload))

    def calibrate(self, source: MutatedFile) -> None:
        """Run unchanged code as if it were a mutant: were it to fail, every kill would be false."""
        self._time_limit = None
        trial = self._passing(self._run(self._in_place_of(source, source.text)))
        self.seconds = max([self.seconds, *map(float, trial.reported("cpu"))])
        # The limit counts time asleep too, so it must follow from the time on the clock.
        self.elapsed = max([self.elapsed, *map(float, trial.reported("elapsed"))])
        limit = _LEAST_SECONDS + _TIMES_THE_REPAIR * self.elapsed
        self._time_limit = min(limit, self._context.settings.timeout)

    def first_failure(self, mutant: Mutant) -> Observation | None:
        """Run a mutant, and return its first failed check. That is no catch if it did not load."""
        trial = self._run(self._mutated(mutant))
        if trial.run.unloadable or trial.reported("unloadable"):
            return Observation("exception", is_catch=False)
        # Lining a run up can take a run of the broken stage, which need not end.
        run = trial.run
        seen = [*run.checks, *run.faults]
        seen = self.stage_runner.line_up(run) if all(s.passed for s in seen) else seen
        return next((replace(s, is_catch=True) for s in seen if not s.passed), None)

    def append(self, lines: Sequence[str], mutant: Mutant | None = None) -> list[Observation]:
        """Run these checks after the case's own, and observe them as far as the process lives."""
        own = self.script.lines[: self._statements[-1].end_lineno]
        payload = self._mutated(mutant) if mutant else self._payload(self._code)
        payload["script"] = "\n".join([*own, *lines])
        steps = self._run(payload).run.steps
        seen = []
        for position in range(len(self._statements), len(self._statements) + len(lines)):
            step = steps.get(position, StatementResult())
            if not (step.fault or step.checks):
                break
            seen.append(step.fault or step.checks[0])
        return seen

    def _passing(self, trial: MutantRun) -> MutantRun:
        for seen in self.stage_runner.line_up(trial.run):
            if not seen.passed:
                why = seen.message or f'failed "{seen.label}"'
                raise HarnessError(f"the repair passed, but in a second run it {why}")
        return trial

    def _mutated(self, mutant: Mutant) -> MutantPayload:
        return self._in_place_of(mutant.source, mutant.edit.applied_to(mutant.source.text))

    def _in_place_of(self, source: MutatedFile, text: str) -> MutantPayload:
        code = self._code
        if "source" in code and source.file == self._file:
            code = {**code, "source": text}
        payload = self._payload(code)
        if source.file:
            payload["replace"] = {"file": str(source.file), "source": text}
        return payload

    def _payload(self, code: RepairCode) -> MutantPayload:
        return cast(MutantPayload, self.stage_runner.repair_payload(code))

    def _run(self, payload: MutantPayload) -> MutantRun:
        executor = _MutantExecutor(self._context, self._time_limit)
        run = self.stage_runner.run_payload(payload, executor, self._roots)
        return MutantRun(run, executor.events)


class _MutantExecutor:
    """Runs a job with the child that can swap a file, and keeps the events that only it sends."""

    def __init__(self, context: Context, time_limit: float | None) -> None:
        self._context = context
        self._time_limit = time_limit
        self.events: list[Any] = []

    def execute(self, job: Job) -> JobOutput:
        job = replace(job, task=f"{__package__}.child.run_mutant", timeout=self._time_limit)
        output = self._context.runner().run(job)
        self.events = output.events
        return _for_one_run(output)


def _for_one_run(output: JobOutput) -> JobOutput:
    """Turn a process's death into an ordinary fault, so that the checks do not start again."""
    events = [event for event in output.events if not _is_event(event, *_OUR_EVENTS)]
    if output.ending != "finished":
        status = "not-plain-data" if output.ending == "flood" else output.ending
        events.append(["fault", {"status": status, "message": output.detail}])
    return JobOutput(events, output.output, "finished")


def _is_event(event: Any, *names: str) -> bool:
    return isinstance(event, list) and bool(event) and event[0] in names
