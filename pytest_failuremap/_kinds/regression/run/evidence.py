"""Decides what a test's outcomes, with the fix and without it, say about the bug."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from .outcomes import Failure, Outcome

Word = Literal["catches", "passes-either-way", "fails-with-fix", "no-evidence"]

Excuse = Callable[[Failure], str | None]
"""Gives a reason if a failure says nothing about the bug, such as a name that the fix added."""

TWO_ANSWERS = "it gave two answers in two runs"


@dataclass(frozen=True)
class Evidence:
    """What one test says about the bug."""

    word: Word
    reason: str = ""
    """Why it is no evidence."""
    failure: Failure | None = None


@dataclass(frozen=True)
class Trial:
    """What the selected tests say about one way of taking the fix out."""

    evidence: Mapping[str, Evidence]
    """By node id."""
    load_errors: Mapping[str, Failure]
    """What did not load without the fix."""
    read: frozenset[str]
    """The project's files that were imported or opened without the fix."""

    @property
    def catches(self) -> dict[str, Failure]:
        return {
            node_id: evidence.failure
            for node_id, evidence in self.evidence.items()
            if evidence.word == "catches" and evidence.failure
        }


def evidence_with_fix(outcome: Outcome) -> Evidence | None:
    """What a test says if it does not pass on the working tree. None if it does pass."""
    if outcome.status == "passed":
        return None
    if outcome.is_failure:
        return Evidence("fails-with-fix", failure=outcome.failure)
    return Evidence("no-evidence", why_not_run(outcome))


def evidence_without_fix(outcome: Outcome | None, excuse: Excuse | None) -> Evidence:
    """What one run without the fix says, for a test that passes with it."""
    if outcome is None:
        return Evidence("no-evidence", "without the fix it does not exist")
    if outcome.status == "passed" and outcome.has_lost_subprocess:
        return Evidence("no-evidence", "it starts Python with -I or -E, which may keep the fix")
    if outcome.status == "passed":
        return Evidence("passes-either-way")
    failure = outcome.failure
    if failure is None:
        return Evidence("no-evidence", f"without the fix {why_not_run(outcome)}")
    if outcome.status == "not-loaded":
        return Evidence("no-evidence", "without the fix it did not load", failure)
    if outcome.status == "setup-error":
        return Evidence("no-evidence", "without the fix it failed in set-up or teardown", failure)
    if outcome.refused_write:
        refusal = f"without the fix it was kept from changing {outcome.refused_write}"
        return Evidence("no-evidence", refusal, failure)
    if excuse and (reason := excuse(failure)):
        return Evidence("no-evidence", reason, failure)
    return Evidence("catches", failure=failure)


def confirmed(first: Evidence, second: Evidence) -> Evidence:
    """A catch stands only if it happens twice, and a timeout only if it is a timeout twice."""
    if second.word != "catches":
        return Evidence("no-evidence", TWO_ANSWERS, first.failure)
    if first.failure and first.failure.word == "timeout":
        return second
    return first


def why_not_run(outcome: Outcome) -> str:
    """Why a test neither passed nor failed."""
    phrases = {"skipped": "it was skipped", "xfailed": "it is marked xfail"}
    phrase = phrases.get(outcome.status)
    if phrase is None:
        return outcome.reason or "it did not run"
    return f"{phrase} ({outcome.reason})" if outcome.reason else phrase
