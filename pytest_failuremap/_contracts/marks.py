"""Applies marks, for a contract of any kind. A marked repair must pass; a draft may fail."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from pytest_failuremap._model.check_id import Standing
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug
from pytest_failuremap._model.result import Result

from .contract import Contract

_MISSING_REPAIR = "no-solve"
# These statuses say that no repair was judged, so not even a draft is excused.
_NO_VERDICT = ("invalid", "harness-error", _MISSING_REPAIR)


def standing_of(contract: Contract) -> Standing | None:
    """Return the standing that a contract's kind gives it, or `expected-pass` if it is marked."""
    standing = contract.standing
    if standing not in ("open", "draft"):
        return standing
    has_repair = standing == "draft"
    if is_marked_in_ledger(contract) or is_marked_by_settings(contract, has_repair):
        return "expected-pass"
    return standing


def is_marked_in_ledger(contract: Contract) -> bool:
    """Whether the ledger that governs the contract lists it under `expect_pass`."""
    try:
        ledger = contract.context.ledger(contract.path.parent)
    except InputError:  # the ledger fails as an item of its own
        return False
    return ledger is not None and slug(contract.id) in ledger.marks


def is_marked_by_settings(contract: Contract, has_repair: bool) -> bool:
    """Whether an option or an ini key marks the contract. `all` marks every repair that exists."""
    marks = contract.context.settings.expect_pass
    if "all" in marks and has_repair:
        return True
    return any(slug(mark) == slug(contract.id) for mark in marks - {"all"})


def judge_repair(judge: Callable[[], Result], standing: Standing, has_repair: bool) -> Result:
    """Judge one check of a repair, and adjust the result to the repair's standing.

    A draft's failure becomes an xfail, unless its status is in `_NO_VERDICT`. Under a mark, an
    xfail becomes a failure, and so does a missing repair.
    """
    result = judge()
    if not isinstance(result, Result):
        return result  # `run_check` reports it
    if standing == "draft" and result.outcome == "failed" and result.status not in _NO_VERDICT:
        return replace(result, outcome="xfailed")
    if standing == "expected-pass" and result.outcome == "xfailed":
        return replace(result, outcome="failed")
    if standing == "expected-pass" and not has_repair and result.outcome != "failed":
        remedy = "Restore the repair, or take the mark off with `failuremap unmark`."
        message = "is marked expected-pass, but has no repair"
        return Result("failed", message, [("remedy", remedy)], status=_MISSING_REPAIR)
    return result
