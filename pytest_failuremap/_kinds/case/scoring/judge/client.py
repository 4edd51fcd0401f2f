"""Sends samples to an isolated process that runs the checks, and reads what comes back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pytest_failuremap._isolation.job import Ending, Job, JobOutput, ending_of
from pytest_failuremap._isolation.processes import LAUNCH
from pytest_failuremap._kinds.case.run.events import StageTranscript, run_to_the_end
from pytest_failuremap._kinds.case.scoring.child.payloads import (
    SamplesPayload,
    SpawnSettings,
    Submission,
)
from pytest_failuremap._kinds.case.scoring.score import MOST_TIMEOUTS
from pytest_failuremap._model.errors import HarnessError
from pytest_failuremap._project.context import Context

CHILD_PACKAGE = f"{__name__.rsplit('.', 2)[0]}.child"

_NOTHING_MORE = JobOutput([["loaded"]], b"", "finished")
_ENDINGS: dict[str, tuple[Ending, str]] = {
    "finished": ("finished", ""),
    "garbled": ("crash", "wrote to the result channel"),
    "memory": ("memory", "ran out of memory"),
}


@dataclass(frozen=True)
class RunMode:
    """How samples are run. `child.payloads` says what the fields mean."""

    first_failure: bool = False
    skip: Sequence[int] = ()
    careful: bool = False
    watches_files: bool = False
    records_calls: bool = False
    labels_only: bool = False


class SampleOutcome(NamedTuple):
    """What running the checks showed of one sample."""

    run: StageTranscript
    notes: Mapping[str, Any]
    """`seconds`, and perhaps `missing` and `calls`."""


class _SampleAnswer(NamedTuple):
    """What the checks process said of one sample, in one job."""

    output: JobOutput
    notes: Mapping[str, Any]
    is_unplaced: bool = False
    """The job was killed with events held back, so it does not show where it was."""


class ChecksClient(ABC):
    """Has samples run against some checks, and goes on past whatever ends a sample's process."""

    def __init__(
        self, entry: str, context: Context, preamble: str, project_files: Sequence[str]
    ) -> None:
        self.check_count = 0
        """Set it once it is known."""
        self.opened: dict[str, set[str]] = {"sample": set(), "checks": set()}
        """What either side was seen to open, in the runs that watched."""
        self.rule = "value"
        """What counts of a result. See `formats.child.agreement`."""
        self._entry = entry
        self._context = context
        self._preamble = preamble
        self._project_files = project_files

    @property
    @abstractmethod
    def prelude(self) -> str:
        """The case's code that runs before each sample."""

    @abstractmethod
    def visible_calls(self, known: str) -> list[Any]:
        """The first calls that the checks make of the known repair, as `[args, kwargs]`."""

    @abstractmethod
    def _run_job(self, samples: Sequence[Submission], mode: RunMode) -> JobOutput:
        """Run the checks process once."""

    def _may_share_process(self) -> bool:
        """Whether one checks process may take several samples."""
        return self._context.isolation.fork

    def run(self, sample: Submission, mode: RunMode) -> SampleOutcome:
        """Judge one sample."""
        return next(self.run_each([sample], mode))

    def run_each(self, samples: Sequence[Submission], mode: RunMode) -> Iterator[SampleOutcome]:
        """Judge samples in order, as many in one job as may share a checks process."""
        done = 0
        while done < len(samples):
            batch = samples[done:] if self._may_share_process() else samples[done : done + 1]
            for answer in self._ask(batch, mode):
                yield self._run_to_the_end(samples[done], answer, mode)
                done += 1

    def samples_payload(self, samples: Sequence[Submission], mode: RunMode) -> SamplesPayload:
        """What every job with these samples is given."""
        spawn = None
        if not self._context.isolation.fork:
            memory, roots = self._context.settings.memory, self._context.import_roots
            spawn = SpawnSettings(launch=LAUNCH, memory=memory, import_roots=roots)
        return SamplesPayload(
            samples=samples,
            entry=self._entry,
            preamble=self._preamble,
            project_files=self._project_files,
            watches_files=mode.watches_files,
            check_count=self.check_count,
            skip=mode.skip,
            first_failure=mode.first_failure,
            careful=mode.careful,
            spawn=spawn,
        )

    def job(self, module: str, payload: SamplesPayload, timeout: float | None = None) -> Job:
        """A job for one of the child modules, which may ask for processes for its samples."""
        roots = self._context.import_roots
        return Job(f"{CHILD_PACKAGE}.{module}", payload, roots, timeout, uses_companion=True)

    def _run_to_the_end(
        self, sample: Submission, first: _SampleAnswer, mode: RunMode
    ) -> SampleOutcome:
        """Go on past each statement that ends the sample's process, as an ordinary run does."""
        notes: dict[str, Any] = {}
        may_retry = True
        timeouts = 0

        def ask_again(skip: Sequence[int]) -> _SampleAnswer:
            return self._ask([sample], replace(mode, skip=[*mode.skip, *skip], careful=True))[0]

        def execute(skip: Sequence[int]) -> JobOutput:
            nonlocal may_retry, timeouts
            has_failed_enough = (skip and mode.first_failure) or timeouts == MOST_TIMEOUTS
            if has_failed_enough and sample["role"] == "sample":
                return _NOTHING_MORE
            answer = ask_again(skip) if skip else first
            is_first_timeout = answer.output.ending == "timeout" and may_retry
            if is_first_timeout:
                may_retry = False
            if is_first_timeout or answer.is_unplaced:
                answer = ask_again(skip)
            if answer.output.ending == "timeout":
                timeouts += 1
            notes.update(answer.notes)
            return answer.output

        return SampleOutcome(run_to_the_end(execute), notes)

    def _ask(self, samples: Sequence[Submission], mode: RunMode) -> list[_SampleAnswer]:
        """Run one job. It reports on the first one or more of the samples."""
        whole = self._run_job(samples, mode)
        answers: list[_SampleAnswer] = []
        events: list[Any] = []
        for line in whole.events:
            match line:
                case [*before, ["end", str(how), dict(notes)]]:
                    output = JobOutput(events + before, b"", *_ending(how, notes.get("detail")))
                    answers.append(_SampleAnswer(output, notes))
                    events = []
                case list():
                    events += line
                case {"opened": str(path), "by": str(side)} if mode.watches_files:
                    self.opened[side].add(path)
        if whole.ending == "finished" and not answers:
            raise HarnessError("the checks process gave no verdict")
        has_halted = bool(answers) and answers[-1].output.ending != "finished"
        if whole.ending != "finished" and not has_halted:
            output = replace(whole, events=events, output=b"")
            answers.append(_SampleAnswer(output, {}, is_unplaced=not mode.careful))
        return answers[: len(samples)]


def _ending(how: str, detail: Any) -> tuple[Ending, str]:
    if how == "died":
        return ending_of(detail)
    if how == "stranded":
        return "not-plain-data", str(detail)
    if how == "no-verdict":
        raise HarnessError(str(detail))
    if how not in _ENDINGS:
        raise HarnessError("no process could be started for the sample")
    return _ENDINGS[how]
