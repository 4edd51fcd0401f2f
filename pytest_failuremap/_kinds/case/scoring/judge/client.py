"""Sends samples to the *checks process*, and reads what comes back.

That is a sandboxed job which holds a case's checks. It starts a further process for each sample.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

from pytest_failuremap._isolation.job import Ending, Job, JobOutput, ending_of
from pytest_failuremap._isolation.processes import LAUNCH
from pytest_failuremap._kinds.case.run.events import StageTranscript, run_to_the_end
from pytest_failuremap._kinds.case.scoring.child.payloads import (
    SampleEnding,
    SampleNotes,
    SamplesPayload,
    SpawnSettings,
    Submission,
)
from pytest_failuremap._kinds.case.scoring.score import MOST_TIMEOUTS
from pytest_failuremap._model.errors import HarnessError
from pytest_failuremap._project.context import Context

CHILD_PACKAGE = f"{__name__.rsplit('.', 2)[0]}.child"

_NOTHING_MORE = JobOutput([["loaded"]], b"", "finished")
"""Given to `run_to_the_end` in place of a further run, to stop a sample that has failed enough. It
says that the script loaded and then finished."""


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
    """What running the checks showed of one sample, over all the jobs that it took."""

    run: StageTranscript
    notes: SampleNotes


class _SampleAnswer(NamedTuple):
    """What the checks process said of one sample, in one job."""

    output: JobOutput
    notes: SampleNotes
    has_lost_events: bool = False
    """The job was killed before it sent the events that it held back. So the statement at fault is
    not known, and the sample must run again with `careful`."""


class ChecksClient(ABC):
    """Runs samples against some checks, in sandboxed jobs. A subclass supplies the checks.

    If a sample crashes or hangs at one check, it is started again for the checks that remain.
    """

    def __init__(
        self, entry: str, context: Context, preamble: str, project_files: Sequence[str]
    ) -> None:
        self.check_count = 0
        """How many checks there are. It is 0 until a judge has found that out, and set it."""
        self.opened: dict[str, set[str]] = {"sample": set(), "checks": set()}
        """The paths that either side opened, in the runs with `watches_files`."""
        self.rule = "value"
        """How results are compared, such as `value` or `set`. See `formats.child.agreement`."""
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
        """Return the arguments with which the first checks call `solve`, each as `[args, kwargs]`.

        `known` is the known repair's code, for a client that must run the checks to find them.
        """

    @abstractmethod
    def _run_job(self, samples: Sequence[Submission], mode: RunMode) -> JobOutput:
        """Run the checks process once."""

    def _may_share_process(self) -> bool:
        """Whether one checks process may take several samples.

        With one for each, many samples of one case cost 2.8 times as much.
        """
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
                yield self._finish_sample(samples[done], answer, mode)
                done += 1

    def samples_payload(self, samples: Sequence[Submission], mode: RunMode) -> SamplesPayload:
        """Make the part of the payload that every job with samples has."""
        spawn = None
        if not self._context.isolation.fork:
            spawn = SpawnSettings(
                launch=LAUNCH,
                memory=self._context.settings.memory,
                import_roots=self._context.import_roots,
            )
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
        """Make a job for a module of `child/`, which may ask for processes for its samples."""
        roots = self._context.import_roots
        return Job(f"{CHILD_PACKAGE}.{module}", payload, roots, timeout, uses_companion=True)

    def _finish_sample(
        self, sample: Submission, first: _SampleAnswer, mode: RunMode
    ) -> SampleOutcome:
        """Complete a sample's outcome, given `first`, its answer from the job that it shared.

        If a statement ended its process, it runs again without that statement, as under pytest. Its
        first timeout gets a second try. A sample, but never the case's own code, ends at its third
        timeout or, with `first_failure`, its first failure.
        """
        notes = SampleNotes()
        may_retry = True
        timeouts = 0

        def ask_again(skip: Sequence[int]) -> _SampleAnswer:
            careful_mode = replace(mode, skip=[*mode.skip, *skip], careful=True)
            return self._ask([sample], careful_mode)[0]

        def execute(skip: Sequence[int]) -> JobOutput:
            """Answer for a run without the statements in `skip`, at which the sample has died."""
            nonlocal may_retry, timeouts
            has_failed_enough = (skip and mode.first_failure) or timeouts == MOST_TIMEOUTS
            if has_failed_enough and sample["role"] == "sample":
                return _NOTHING_MORE
            answer = ask_again(skip) if skip else first
            is_first_timeout = answer.output.ending == "timeout" and may_retry
            if is_first_timeout:
                may_retry = False
            if is_first_timeout or answer.has_lost_events:
                answer = ask_again(skip)
            if answer.output.ending == "timeout":
                timeouts += 1
            notes.update(answer.notes)
            return answer.output

        return SampleOutcome(run_to_the_end(execute), notes)

    def _ask(self, samples: Sequence[Submission], mode: RunMode) -> list[_SampleAnswer]:
        """Run one job, and split its events by sample. It may answer for only the first few."""
        job_output = self._run_job(samples, mode)
        answers: list[_SampleAnswer] = []
        events: list[Any] = []
        for line in job_output.events:
            match line:
                case [*before, ["end", str(how), dict(notes)]]:
                    ending, detail = _as_job_ending(cast(SampleEnding, how), notes.get("detail"))
                    output = JobOutput(events + before, b"", ending, detail)
                    answers.append(_SampleAnswer(output, cast(SampleNotes, notes)))
                    events = []
                case list():
                    events += line
                case {"opened": str(path), "by": str(side)} if mode.watches_files:
                    self.opened[side].add(path)
        if job_output.ending == "finished" and not answers:
            raise HarnessError("the checks process gave no verdict")
        # The checks process leaves on purpose after a sample that did not finish. If it ended
        # otherwise, as by a timeout, that is the ending of the sample at work.
        has_left_on_purpose = bool(answers) and answers[-1].output.ending != "finished"
        if job_output.ending != "finished" and not has_left_on_purpose:
            output = replace(job_output, events=events, output=b"")
            answers.append(_SampleAnswer(output, SampleNotes(), has_lost_events=not mode.careful))
        return answers[: len(samples)]


def _as_job_ending(how: SampleEnding, detail: Any) -> tuple[Ending, str]:
    """Say how a sample ended as if it were a job. Raises HarnessError if it is not to blame."""
    match how:
        case "finished":
            return "finished", ""
        case "died":
            return ending_of(detail)
        case "memory":
            return "memory", "ran out of memory"
        case "garbled":
            return "crash", "wrote to the result channel"
        case "stranded":
            return "not-plain-data", str(detail)
        case "no-verdict":
            raise HarnessError(str(detail))
        case _:
            raise HarnessError("no process could be started for the sample")
