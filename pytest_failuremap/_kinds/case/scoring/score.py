"""The verdict on one sample, and how it follows from what the checks saw.

Its `feedback` goes back to the model, so that never shows a value that a check compared: the script
may have made it from the expected one. Nor does it show an exception, unless the sample raised it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

from pytest_failuremap._kinds.case.checks import summary_of
from pytest_failuremap._kinds.case.child.harness import MOST_CHECKS
from pytest_failuremap._kinds.case.child.tracebacks import safe_text
from pytest_failuremap._kinds.case.run.observation import Observation
from pytest_failuremap._model.text import clip

from .child.exceptions import SAMPLE_FILE, line_to_blame

UNJUDGED = ("harness-error", "unsealable")
"""Statuses that say nothing about the sample."""

UNRUNNABLE = ("syntax-error", "no-solve")
"""Statuses of code that does not compile, or does not define the function."""

NOT_REACHED = Observation("not-reached", message="was not reached")

MOST_TIMEOUTS = 3
"""After this many timeouts a sample ends, and the rest of its checks are not reached."""

_LONGEST_CALL = 500
_FAILURES_SHOWN = 5
# Messages with these statuses are our own words about the sample's process or its source.
_SAFE_STATUSES = ("timeout", "memory", "crash", "syntax-error", "no-solve", "not-reached")
# What feedback says in the place of a message that may show a value.
_FEEDBACK_BY_STATUS = {
    "mismatch": "gave a wrong result",
    "not-plain-data": "gave a result that is not plain data",
    "exited": "exited",
}


class CheckInfo(NamedTuple):
    """What is known of a check before any sample meets it."""

    label: str
    of_broken: Observation
    """What the check saw of the case's bug."""
    is_authored: bool
    """A person wrote its label, which may therefore give the expected value away."""


@dataclass(frozen=True, slots=True)
class CheckScore:
    """The verdict of one check."""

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
    """The verdict on one sample."""

    passed: bool | None
    """None if the sample could not be judged, which is not a wrong answer."""
    status: str
    """`passed`, or the status of the first check that did not pass, or one of `UNJUDGED`."""
    checks: tuple[CheckScore, ...]
    fail_to_pass: tuple[str, ...]
    """The labels of the checks that `broken` fails and the sample passes."""
    pass_to_fail: tuple[str, ...]
    """The labels of the checks that `broken` passes and the sample fails."""
    message: str
    """Why it did not pass. This may show expected values."""
    code_run: str
    """The code that was taken from the sample's text."""
    feedback: str = ""
    """What failed, without any expected value."""
    missing: Mapping[str, str] | None = field(default=None, hash=False)
    """What it failed for lack of: `{"package": name}` or `{"withheld": name}`."""
    agreement: float | None = None
    """The share of the probing calls on which it gives what the known repair gives."""

    def as_json(self, *, with_agreement: bool = False) -> dict[str, Any]:
        """Return the fields that a line of the results file adds to the sample's own."""
        fields: dict[str, Any] = {
            "passed": self.passed,
            "status": self.status,
            "message": self.message,
            "checks": [check.as_json() for check in self.checks],
            "fail_to_pass": self.fail_to_pass,
            "pass_to_fail": self.pass_to_fail,
            "code_run": self.code_run,
            "feedback": self.feedback,
            "missing": self.missing,
        }
        if with_agreement:
            fields["agreement"] = self.agreement
        return fields


def score_of(
    checks: Sequence[CheckInfo],
    observations: Sequence[Observation],
    code: str,
    *,
    stops_early: bool,
) -> Score:
    """Score a sample by what each check saw.

    Nothing counts after its third timeout, or with `stops_early` after its first failure.
    """
    scores: list[CheckScore] = []
    failure_lines: list[str] = []
    fail_to_pass: list[str] = []
    pass_to_fail: list[str] = []
    first_failure: CheckScore | None = None
    timeouts = 0
    for number, (check, seen) in enumerate(zip(checks, observations, strict=True), 1):
        if timeouts == MOST_TIMEOUTS or (stops_early and first_failure):
            scores.append(_unreached_check(check.label))
        elif seen.passed:
            scores.append(_passed_check(check.label))
            if not check.of_broken.passed:
                fail_to_pass.append(check.label)
        else:
            failure = _failed_check(check.label, seen)
            scores.append(failure)
            first_failure = first_failure or failure
            if seen.status == "timeout":
                timeouts += 1
            if check.of_broken.passed:
                pass_to_fail.append(check.label)
            if failure is first_failure or seen.status != "not-reached":
                name = _name_for_feedback(check, seen, number)
                failure_lines.append(_failure_line(name, seen, failure.call, failure.line))
    if not scores:
        return unjudged("harness-error", "the case has no checks")
    if first_failure is None:
        return Score(
            passed=True,
            status="passed",
            checks=tuple(scores),
            fail_to_pass=tuple(fail_to_pass),
            pass_to_fail=(),
            message="",
            code_run=code,
        )
    return Score(
        passed=False,
        status=first_failure.status,
        checks=tuple(scores),
        fail_to_pass=tuple(fail_to_pass),
        pass_to_fail=tuple(pass_to_fail),
        message=f"{first_failure.label}: {first_failure.message}",
        code_run=code,
        feedback=_feedback_of(failure_lines),
    )


def blamed_on_loading(score: Score, fault: Observation) -> Score:
    """Reword a score to say that the code did not load, rather than that a check failed."""
    line = score.checks[0].line
    message = f"the code does not load: {summary_of(fault)}"
    if line is not None and fault.status != "syntax-error":
        message += f" (line {line})"
    return replace(score, message=message, feedback=_loading_line(fault, line))


def unjudged(status: str, message: str) -> Score:
    """Make the score of a sample with no verdict. The message is about the case or the machine."""
    return Score(
        passed=None,
        status=status,
        checks=(),
        fail_to_pass=(),
        pass_to_fail=(),
        message=message,
        code_run="",
        feedback="The code could not be judged.",
    )


# Scores share these objects, since a task may have a thousand checks, and thousands of its scores
# may wait to be written.
@lru_cache(maxsize=MOST_CHECKS)
def _passed_check(label: str) -> CheckScore:
    return CheckScore(label, passed=True, status="passed")


@lru_cache(maxsize=MOST_CHECKS)
def _unreached_check(label: str) -> CheckScore:
    return _failed_check(label, NOT_REACHED)


def _failed_check(label: str, seen: Observation) -> CheckScore:
    call = clip(seen.calls[-1], _LONGEST_CALL) if seen.calls else ""
    lines = [frame.line for frame in seen.frames if frame.filename == SAMPLE_FILE]
    line = line_to_blame(lines, has_exited=seen.status == "exited")
    message = summary_of(seen)
    return CheckScore(
        label, passed=False, status=seen.status, message=message, call=call, line=line
    )


def _name_for_feedback(check: CheckInfo, seen: Observation, number: int) -> str:
    """Return the check's label, or a name such as `check 3` if the label may give the answer away.

    The label `2 + 2 gives 4` holds its expected value. If neither the sample's run nor the bug's
    showed what that value is, any label that a person wrote is hidden.
    """
    if not check.is_authored:
        return check.label
    values = seen.values or check.of_broken.values
    if values is None or safe_text(str, values.expected, 1000) in check.label:
        return f"check {number}"
    return check.label


def _failure_line(name: str, seen: Observation, call: str, line: int | None) -> str:
    """Say how one check failed. `line` is where the sample raised an exception, if it did."""
    return f"{name}: {call or 'the code'} {_what_happened(seen, line)}"


def _loading_line(fault: Observation, line: int | None) -> str:
    """Say why the sample did not load."""
    if fault.status in UNRUNNABLE:
        return f"The code cannot be run: {summary_of(fault)}."
    return f"As it loaded, before any check, the code {_what_happened(fault, line)}"


def _what_happened(seen: Observation, line: int | None) -> str:
    """Word a failure without showing a value. With a `line`, the sample itself raised it."""
    if seen.status in _SAFE_STATUSES:
        return summary_of(seen)
    if seen.status == "exception" and line is not None:
        return f"{summary_of(seen)} (line {line})"
    return _FEEDBACK_BY_STATUS.get(seen.status, "gave a result that the check could not accept")


def _feedback_of(failure_lines: Sequence[str]) -> str:
    """Join the failures' lines, without repeats. After the first few, say only how many more."""
    lines = list(dict.fromkeys(failure_lines))
    if len(lines) > _FAILURES_SHOWN:
        lines[_FAILURES_SHOWN:] = [f"and {len(lines) - _FAILURES_SHOWN:,} more"]
    return "\n".join(lines)
