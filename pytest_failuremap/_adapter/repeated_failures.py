"""Has the terminal show one block for the checks of a contract that fail in the very same way."""

from __future__ import annotations

import copy
import hashlib
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any

import pytest

from pytest_failuremap._model.result import Result
from pytest_failuremap._model.text import one_line, plural
from pytest_failuremap._model.verdict import ContractInfo

_NAMES_SHOWN = 5


def failure_key(info: ContractInfo, result: Result) -> str:
    """Return a short text that two failures share if they say the same, apart from their check."""
    rows = [row for row in result.details if row[0] != "rerun"]
    content = ascii((info.path, info.id, result.message, rows))
    return hashlib.sha256(content.encode()).hexdigest()[:16]


class RepeatedFailures:
    """Joins like failures while pytest prints its summary.

    Only what is printed changes. Outcomes, counts, JUnit and reports keep every failure.
    """

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(
        self, terminalreporter: pytest.TerminalReporter
    ) -> Generator[None, None, None]:
        failed = terminalreporter.stats.get("failed")
        if not failed:
            return (yield)
        terminalreporter.stats["failed"] = [_as_one(group) for group in _grouped(failed)]
        try:
            return (yield)
        finally:
            terminalreporter.stats["failed"] = failed


def _grouped(reports: Sequence[Any]) -> list[list[Any]]:
    """Group failed reports by their `failure_key`. One that has none stays alone."""
    groups: dict[object, list[Any]] = {}
    for position, report in enumerate(reports):
        key = getattr(report, "failuremap_failure", position)
        groups.setdefault(key, []).append(report)
    return list(groups.values())


def _as_one(reports: Sequence[Any]) -> Any:
    """Return the first report, to be printed with a line that names the checks of the others."""
    first, *others = reports
    if not hasattr(first, "failuremap_failure"):
        return first
    text = str(first.longrepr)
    if others:
        text += f"\n{_same_for(others)}"
    combined = copy.copy(first)
    combined.longrepr = _FailureBlock(text)
    return combined


def _same_for(others: Sequence[Any]) -> str:
    """Write the line `The same for 2 more checks: fixed::one, fixed::two`."""
    names = []
    for report in others[:_NAMES_SHOWN]:
        after_file_and_id = report.nodeid.split("::")[2:]
        names.append("::".join(after_file_and_id))
    if len(others) > len(names):
        names.append("...")
    return one_line(f"  The same for {plural(len(others), 'more check')}: {', '.join(names)}")


@dataclass(frozen=True)
class _FailureBlock:
    """A failure's text, as a report's `longrepr`.

    On CI, pytest's short summary would repeat a plain string whole.
    """

    message: str

    def __str__(self) -> str:
        return self.message

    def toterminal(self, writer: Any) -> None:
        writer.line(self.message)

    @property
    def reprcrash(self) -> _FailureBlock:
        """The first line alone, which pytest's short summary shows."""
        return _FailureBlock(self.message.partition("\n")[0])
