"""Words a sample's failures for the model that wrote it, without any expected value.

A value that a check compared is never shown, as the script may have made it from the expected one.
Nor is the text of an exception, unless the sample raised it.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..checks import summary_of
from ..run.observation import Observation

_FAILURES_SHOWN = 5
# Messages with these statuses are our own words about the sample's process or its source.
_SAFE_STATUSES = ("timeout", "memory", "crash", "syntax-error", "no-solve", "not-reached")
_WORDS = {
    "mismatch": "gave a wrong result",
    "not-plain-data": "gave a result that is not plain data",
    "exited": "exited",
}
_OF_THE_WHOLE_CODE = ("syntax-error", "no-solve")


def failure_line(name: str, seen: Observation, call: str, line: int | None) -> str:
    """Say how one check failed. `line` is where the sample raised an exception, if it did."""
    return f"{name}: {call or 'the code'} {_what_happened(seen, line)}"


def loading_line(fault: Observation, line: int | None) -> str:
    """Say why the sample did not load."""
    if fault.status in _OF_THE_WHOLE_CODE:
        return f"The code cannot be run: {summary_of(fault)}."
    return f"As it loaded, before any check, the code {_what_happened(fault, line)}"


def _what_happened(seen: Observation, line: int | None) -> str:
    if seen.status in _SAFE_STATUSES:
        return summary_of(seen)
    if seen.status == "exception" and line is not None:
        return f"{summary_of(seen)} (line {line})"
    return _WORDS.get(seen.status, "gave a result that the check could not accept")


def feedback_of(failure_lines: Sequence[str]) -> str:
    """Join the first few different lines."""
    lines = list(dict.fromkeys(failure_lines))
    if len(lines) > _FAILURES_SHOWN:
        lines[_FAILURES_SHOWN:] = [f"and {len(lines) - _FAILURES_SHOWN:,} more"]
    return "\n".join(lines)
