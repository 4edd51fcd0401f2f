"""Sends jobs that are known in advance to a server together, which costs less than one by one."""

from __future__ import annotations

from contextlib import suppress

from .._model.errors import HarnessError
from .job import Job, JobOutput
from .runner import Runner


class JobQueue:
    """Holds jobs until the first of them is needed. It is for one thread at a time."""

    def __init__(self) -> None:
        self._queued: list[Job] = []
        self._done: list[tuple[Job, JobOutput]] = []

    def add(self, job: Job) -> None:
        self._queued.append(job)

    def run(self, job: Job, runner: Runner) -> JobOutput:
        """Give a job's output, whether it was queued or not. No output is given twice."""
        if job in self._queued:
            jobs, self._queued = self._queued, []
            with suppress(HarnessError):  # run one by one, the jobs show whose error it is
                self._done += zip(jobs, runner.run_all(jobs), strict=True)
        for position, (done, output) in enumerate(self._done):
            if done == job:
                del self._done[position]
                return output
        return runner.run(job)
