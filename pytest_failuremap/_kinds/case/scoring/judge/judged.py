"""What comes of judging: a sample's observations, or a case that can judge nothing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from pytest_failuremap._kinds.case.run.observation import Observation


class Judged(NamedTuple):
    """One observation for each check, and the checks process's notes on the sample."""

    seen: list[Observation]
    notes: Mapping[str, Any]
    unloadable: Observation | None
    """Why the sample did not load, if it did not."""


class Unfit(Exception):
    """No sample can be judged against this case."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status


def invalid(problem: str) -> Unfit:
    """The error for a case that is at fault itself."""
    return Unfit("harness-error", f"the case cannot judge a sample, as {problem}")
