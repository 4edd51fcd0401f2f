"""Runs that are known to be wanted, and so can go to a server together."""

from __future__ import annotations

from contextlib import suppress

from ...._isolation.job import Job, JobOutput
from ...._model.errors import HarnessError
from ...._project.context import Context


class Batch:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._waiting: list[Job] = []
        self._done: list[tuple[Job, JobOutput]] = []

    def add(self, job: Job) -> None:
        self._waiting.append(job)

    def run(self, job: Job) -> JobOutput:
        """Any job. The first that was added brings the others along, and each trace serves once."""
        runner = self._context.runner()
        if job in self._waiting:
            jobs, self._waiting = self._waiting, []
            with suppress(HarnessError):  # one by one, they show whose it is
                self._done += zip(jobs, runner.run_all(jobs), strict=True)
        for position, (done, _) in enumerate(self._done):
            if done == job:
                return self._done.pop(position)[1]
        return runner.run(job)
