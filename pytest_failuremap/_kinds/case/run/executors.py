"""Where a stage's job runs. A `StageRunner` is the same whichever executor it is given."""

from __future__ import annotations

from contextlib import suppress
from typing import Protocol

from ...._isolation.job import Job, JobOutput
from ...._model.errors import HarnessError
from ...._project.context import Context


class Executor(Protocol):
    """Runs a job once, and gives back the events that it sent."""

    def execute(self, job: Job) -> JobOutput: ...


class IsolatedExecutor:
    """Runs each job in an isolated process. Jobs that were queued go to the server together."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._queued: list[Job] = []
        self._done: list[tuple[Job, JobOutput]] = []

    def queue(self, job: Job) -> None:
        """Note that a job will be asked for. It runs when any queued job is first executed."""
        self._queued.append(job)

    def execute(self, job: Job) -> JobOutput:
        runner = self._context.runner()
        if job in self._queued:
            jobs, self._queued = self._queued, []
            with suppress(HarnessError):  # run one by one, the jobs show whose error it is
                self._done += zip(jobs, runner.run_all(jobs), strict=True)
        for position, (done, output) in enumerate(self._done):
            if done == job:
                del self._done[position]
                return output
        return runner.run(job)
