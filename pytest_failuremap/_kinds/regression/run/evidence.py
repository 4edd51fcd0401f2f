"""Decides what a test's outcomes, with the fix and without it, say about the bug."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from pytest_failuremap._kinds.regression.run.outcomes import (
    Failure,
    Outcome,
    failure_words,
    missed_names,
)

Word = Literal["catches", "passes-either-way", "fails-with-fix", "no-evidence"]
"""The answer for one test, as `prove` prints it."""

Doubt = Callable[[str, Failure], str | None]
"""A *doubt* is given a test's node id and its failure without the fix. It returns the reason why
that may not be the bug's doing, or None if the failure counts. `doubts.py` makes them."""

TWO_ANSWERS = "it gave two answers in two runs"
_LOST_SUBPROCESS = "it starts Python with -I or -E, which may keep the fix"
_OPEN_REASONS = (TWO_ANSWERS, _LOST_SUBPROCESS)


@dataclass(frozen=True)
class Evidence:
    """What one test says about the bug."""

    word: Word
    reason: str = ""
    """Why it is no evidence."""
    failure: Failure | None = None
    is_misfit: bool = False
    """Whether it is no evidence because the test and the code without the fix may not fit."""

    @property
    def leaves_it_open(self) -> bool:
        """Whether it is still unknown if the test can catch the bug.

        That is so if its failure did not count, if its two runs disagreed, or if it started a
        Python that may have kept the fix. A skipped test leaves nothing open.
        """
        if self.word != "no-evidence":
            return False
        return self.failure is not None or self.reason in _OPEN_REASONS


@dataclass(frozen=True)
class Trial:
    """What the selected tests say about one way of taking the fix out."""

    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    """By node id."""

    @property
    def catches(self) -> dict[str, Failure]:
        """By node id, how each test that catches the bug failed."""
        failures = {}
        for node_id, evidence in self.evidence.items():
            if evidence.word == "catches" and evidence.failure:
                failures[node_id] = evidence.failure
        return failures

    @property
    def misfits(self) -> list[Evidence]:
        """The evidence of the tests that may have failed only because the code did not fit."""
        return [evidence for evidence in self.evidence.values() if evidence.is_misfit]

    @property
    def failure_words(self) -> set[str]:
        """What `fails_with` must list for the catches."""
        return failure_words(self.catches.values())

    @property
    def missed_names(self) -> set[str]:
        """What a contract's `missed_names` must list for the catches."""
        return missed_names(self.catches.values())


def no_doubt(node_id: str, failure: Failure) -> None:
    """The doubt that accepts every failure."""
    return


def evidence_with_fix(outcome: Outcome) -> Evidence | None:
    """Return the evidence of a test that does not pass on the fixed side. None if it passes."""
    if outcome.has_passed:
        return None
    if outcome.is_failure:
        return Evidence("fails-with-fix", failure=outcome.failure)
    return Evidence("no-evidence", why_not_run(outcome))


def evidence_without_fix(node_id: str, outcome: Outcome | None, doubt: Doubt) -> Evidence:
    """Judge one run without the fix, of a test that passes with it.

    `outcome` is None if that run did not have the test.
    """
    if outcome is None:
        return Evidence("no-evidence", "without the fix it does not exist")
    if outcome.has_passed and outcome.has_lost_subprocess:
        return Evidence("no-evidence", _LOST_SUBPROCESS)
    if outcome.has_passed:
        return Evidence("passes-either-way")
    failure = outcome.failure
    if failure is None:
        return Evidence("no-evidence", f"without the fix {why_not_run(outcome)}")
    if outcome.status == "not-loaded":
        return Evidence("no-evidence", "without the fix it did not load", failure, is_misfit=True)
    if outcome.status == "setup-error":
        in_set_up = "without the fix it failed in set-up or teardown"
        return Evidence("no-evidence", in_set_up, failure, is_misfit=bool(failure.misfits))
    if outcome.refused_write:
        refusal = f"without the fix it was kept from changing {outcome.refused_write}"
        return Evidence("no-evidence", refusal, failure)
    reason = doubt(node_id, failure)
    if reason:
        return Evidence("no-evidence", reason, failure, is_misfit=bool(failure.misfits))
    return Evidence("catches", failure=failure)


def why_not_run(outcome: Outcome) -> str:
    """Say why a test neither passed nor failed."""
    phrases = {"skipped": "it was skipped", "xfailed": "it is marked xfail"}
    phrase = phrases.get(outcome.status)
    if phrase is None:
        return outcome.reason or "it did not run"
    return f"{phrase} ({outcome.reason})" if outcome.reason else phrase
