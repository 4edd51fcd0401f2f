"""How long known-bad code may take. A repair always gets the whole time limit."""

from __future__ import annotations

from dataclasses import dataclass, replace

from pytest_failuremap._isolation.job import Job, JobOutput
from pytest_failuremap._model.errors import HarnessError

from .executors import Executor

_SHORTEST_AFTER_HANG = 0.5


@dataclass(frozen=True)
class DeadlinePolicy:
    """The seconds that each check of a known-bad stage gets. None is the run's own time limit."""

    at_first: float | None = None
    after_hang: float | None = None
    """For the checks that are left once the stage has run into a time limit."""


FULL_TIME = DeadlinePolicy()


def short_after_hang(time_limit: float) -> DeadlinePolicy:
    """Give a tenth of the time to a bug that has hung once, as it is caught already."""
    tenth = max(time_limit / 10, _SHORTEST_AFTER_HANG)
    return DeadlinePolicy(after_hang=min(time_limit, tenth))


class HurriedExecutor:
    """Applies a policy to the jobs of one known-bad stage."""

    def __init__(self, executor: Executor, policy: DeadlinePolicy) -> None:
        self._executor = executor
        self._policy = policy
        self._has_hung = False

    def execute(self, job: Job) -> JobOutput:
        """Run a job with the policy's time, or else with the whole time limit."""
        seconds = self._policy.after_hang if self._has_hung else self._policy.at_first
        output = None
        if seconds is not None:
            output = self._try_within(seconds, job)
        if output is None:
            output = self._executor.execute(job)
        if output.ending == "timeout":
            self._has_hung = True
        return output

    def _try_within(self, seconds: float, job: Job) -> JobOutput | None:
        """Run a job with a shorter limit. None means that it must be run again with the whole one.

        That is so after a harness error, or if the run died before it had loaded, or had got past
        the statements that an earlier process ran.
        """
        try:
            output = self._executor.execute(replace(job, timeout=seconds))
        except HarnessError:
            return None
        skipped = job.payload["skip"]
        first_new_event = ["statement", max(skipped) + 1] if skipped else ["loaded"]
        if output.ending == "finished" or first_new_event in output.events:
            return output
        return None
