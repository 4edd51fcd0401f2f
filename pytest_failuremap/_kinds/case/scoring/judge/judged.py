"""What comes of judging: a sample's observations, or a case that can judge nothing."""

from __future__ import annotations

from typing import NamedTuple

from pytest_failuremap._kinds.case.run.observation import Observation
from pytest_failuremap._kinds.case.scoring.child.payloads import SampleNotes


class Judged(NamedTuple):
    """One observation for each check, and the checks process's notes on the sample."""

    seen: list[Observation]
    notes: SampleNotes
    unloadable: Observation | None
    """Why the sample did not load, if it did not."""


class Unfit(Exception):
    """No sample can be judged against this case. Each gets `status`, and this error's message."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status


def faulty_case(problem: str) -> Unfit:
    """Make the error for a case that is itself at fault, and not the seal or the machine."""
    return Unfit("harness-error", f"the case cannot judge a sample, as {problem}")
