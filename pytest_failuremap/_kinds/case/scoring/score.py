"""The verdict on one sample."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ...._model.text import clip
from ..checks import summary_of
from ..run.observation import Observation
from .child.exceptions import SAMPLE_FILE

UNJUDGED = ("harness-error", "unsealable")
"""Statuses that say nothing about the sample."""

_SAMPLE_FILES = (SAMPLE_FILE, "<fixed>")  # sealed, and not


@dataclass(frozen=True, slots=True)
class CheckScore:
    label: str
    passed: bool | None
    status: str
    message: str = ""
    call: str = ""
    """The last call of `solve` before a check that did not pass."""
    line: int | None = None
    """The line of the code run that raised an exception, or does not compile."""

    def as_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"label": self.label, "passed": self.passed, "status": self.status}
        if not self.passed:
            fields.update(message=self.message, call=self.call, line=self.line)
        return fields


@dataclass(frozen=True, slots=True)
class Score:
    passed: bool | None
    """None if the sample could not be judged, which is not a wrong answer."""
    status: str
    """That of the first check that did not pass."""
    checks: tuple[CheckScore, ...]
    fail_to_pass: tuple[str, ...]
    """The labels of the checks that `broken` fails and the sample passes."""
    pass_to_fail: tuple[str, ...]
    message: str
    """Why it did not pass."""
    code_run: str

    def as_json(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "status": self.status,
            "message": self.message,
            "checks": [check.as_json() for check in self.checks],
            "fail_to_pass": self.fail_to_pass,
            "pass_to_fail": self.pass_to_fail,
            "code_run": self.code_run,
        }


def score_of(checks: Iterable[tuple[str, Observation, bool]], code: str) -> Score:
    """Takes each check's label, what it saw of the sample, and whether `broken` passes it."""
    scores, mended, spoilt = list[CheckScore](), list[str](), list[str]()
    for label, seen, did_pass in checks:
        if seen.passed:
            scores.append(CheckScore(label, True, "passed"))
        else:
            call = clip(seen.calls[-1], 500) if seen.calls else ""
            lines = (f.line for f in reversed(seen.frames) if f.filename in _SAMPLE_FILES)
            message = summary_of(seen)
            scores.append(CheckScore(label, False, seen.status, message, call, next(lines, None)))
        if seen.passed != did_pass:
            (spoilt if did_pass else mended).append(label)
    if not scores:
        return unjudged("harness-error", "the case has no checks", code)
    first = next((check for check in scores if not check.passed), scores[0])
    message = "" if first.passed else f"{first.label}: {first.message}"
    return Score(
        first.passed, first.status, tuple(scores), tuple(mended), tuple(spoilt), message, code
    )


def unjudged(status: str, message: str, code: str) -> Score:
    return Score(None, status, (), (), (), message, code)
