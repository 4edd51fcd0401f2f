"""Where a stage's job runs. A `StageRunner` is the same whichever executor it is given."""

from __future__ import annotations

from typing import Protocol

from pytest_failuremap._isolation.job import Job, JobOutput
from pytest_failuremap._isolation.job_queue import JobQueue
from pytest_failuremap._project.context import Context


class Executor(Protocol):
    """Runs a job once, and gives back the events that it sent."""

    def execute(self, job: Job) -> JobOutput: ...


class IsolatedExecutor:
    """Runs each job in an isolated process. Jobs that were queued go to the server together."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._queue = JobQueue()
        self._queued: list[Job] = []

    def queue(self, job: Job) -> None:
        """Note that a job will be asked for. It runs when any queued job is first executed."""
        self._queue = self._context.shared_queue or self._queue
        self._queue.add(job)
        self._queued.append(job)

    def execute(self, job: Job) -> JobOutput:
        """Run a job, or take its output from the queue if it was queued."""
        runner = self._context.runner()
        if job not in self._queued:
            return runner.run(job)
        self._queued.remove(job)
        return self._queue.take(job, runner) or runner.run(job)
