"""Turns an item's results into pytest's outcome: a failure, an xfail, a skip or a pass."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import pytest

from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.failure_text import failure_text
from pytest_failuremap._model.result import Result
from pytest_failuremap._model.text import one_line
from pytest_failuremap._model.verdict import ContractInfo

from .nodes import CheckFailed, CheckItem

_FAILURES_SHOWN = 10


def raise_outcome(item: CheckItem, results: Mapping[CheckId, Result]) -> None:
    """Raise a failure or a skip, if these results come to that. See also `xfail_reason`."""
    __tracebackhide__ = True
    is_debugging = item.config.getoption("usepdb", False)
    failed = []
    for check_id, result in results.items():
        # pytest opens no debugger for an xfail, and a draft is what one most wants to debug.
        is_debugged_draft = is_debugging and check_id.standing and result.cause
        if result.outcome == "failed" or is_debugged_draft:
            failed.append((check_id, result))
    if failed:
        _, first_failed = failed[0]
        cause = first_failed.cause  # its traceback is where --pdb opens
        failure = CheckFailed(_failure_text(item.contract.info, failed))
        raise failure.with_traceback(cause.__traceback__ if cause else None)

    if all(result.outcome == "skipped" for result in results.values()):
        first = next(iter(results.values()))
        pytest.skip(one_line(first.message))


def xfail_reason(item: CheckItem, results: Mapping[CheckId, Result]) -> str | None:
    """Say why an item that raised nothing is an xfail. None if it passes.

    An item for a whole contract is an xfail only if a check of its repair is. Those are the
    checks that have a `standing`.
    """
    for check_id, result in results.items():
        if result.outcome == "xfailed" and (item.check_id or check_id.standing):
            return one_line(result.message)
    return None


def _failure_text(info: ContractInfo, failed: list[tuple[CheckId, Result]]) -> str:
    """Write the first few failures. The command that reruns the item stands once, at the end."""
    shown = failed[:_FAILURES_SHOWN]
    texts = []
    for position, (check_id, result) in enumerate(shown, 1):
        rows = [row for row in result.details if row[0] != "rerun"]
        if position == len(shown):
            if len(failed) > len(shown):
                rows.append(("more", f"{len(failed) - len(shown)} other checks failed"))
            rows += [row for row in result.details if row[0] == "rerun"]
        texts.append(failure_text(info, check_id, replace(result, details=rows)))
    return "\n".join(texts)
