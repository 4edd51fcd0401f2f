"""Sends jobs that are known in advance to a server together, which costs less than one by one."""

from __future__ import annotations

import threading
from collections.abc import Generator
from contextlib import suppress

from pytest_failuremap._model.errors import HarnessError

from .job import Job, JobOutput
from .runner import JobRunner


class JobQueue:
    """Holds jobs until the first of them is needed, and then sends them all to be run."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._queued: list[Job] = []
        """The jobs that were added, and have not been sent."""
        self._sent: list[Job] = []
        """The jobs that were sent, and have not been answered."""
        self._outputs: Generator[list[JobOutput]] | None = None
        self._done: list[tuple[Job, JobOutput]] = []
        """The jobs that were answered, and have not been taken."""

    def add(self, job: Job) -> None:
        self._queued.append(job)

    def take(self, job: Job, runner: JobRunner) -> JobOutput | None:
        """Wait for a job's output. If it has not been sent yet, send all that are queued with it.

        None means that the caller must run the job itself: it was never added or was given up,
        other jobs are still under way, or a harness error ended its batch.
        """
        with self._lock:
            if job in self._queued and not self._sent:
                self._sent = self._queued
                self._queued = []
                self._outputs = runner.run_each(self._sent.copy())
            while True:
                for position, (done, output) in enumerate(self._done):
                    if done == job:
                        del self._done[position]
                        return output
                if job not in self._sent:
                    return None
                self._receive()

    def close(self) -> None:
        """Give up the jobs that have not ended."""
        with self._lock:
            self._queued = []
            self._sent = []
            if self._outputs:
                self._outputs.close()

    def _receive(self) -> None:
        """Wait for the next few outputs, and move their jobs from `_sent` to `_done`."""
        assert self._outputs is not None
        sent = self._sent
        self._sent = []  # after any exception, nothing more will come
        with suppress(HarnessError):  # run one by one, the jobs show whose error it is
            outputs = next(self._outputs)
            self._done += zip(sent, outputs, strict=False)
            self._sent = sent[len(outputs) :]
