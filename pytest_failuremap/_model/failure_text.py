"""Puts results into words for a terminal."""

from __future__ import annotations

from .check_id import CheckId
from .result import Result
from .text import clip, labelled_rows, one_line
from .verdict import ContractInfo, Verdict


def headline(info: ContractInfo, check_id: CheckId, result: Result) -> str:
    """Write a line that stands alone: `PG-001 fixed "exact fit": expected 1, got 2`."""
    message = result.message or result.status or result.outcome
    if not info.kind:  # an input that could not be read, whose message gives its place
        return one_line(message)
    label = clip(check_id.label, 80) or check_id.name
    return one_line(f'{info.id} {check_id.group} "{label}": {message}')


def failure_text(info: ContractInfo, check_id: CheckId, result: Result) -> str:
    """Write the headline, with the result's details in rows below it."""
    return "\n".join([headline(info, check_id, result), *labelled_rows(result.details)])


def catch_lines(verdict: Verdict) -> list[str]:
    """Say how each piece of known-bad code fails, so that a reader can tell if that is the bug."""
    lines = []
    for name, result in verdict.catches.items():
        line = f"{name} is caught"
        if result.message:
            line += f": {clip(result.message, 160)}"
        lines.append(line)
    return lines
