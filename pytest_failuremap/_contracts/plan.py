"""From a contract to its named checks, and from a check to its result."""

from __future__ import annotations

import traceback
from dataclasses import replace
from functools import partial

from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.errors import HarnessError, InputError, is_interruption
from pytest_failuremap._model.names import unique_names
from pytest_failuremap._model.result import Result, harness_error, invalid

from .contract import Check, Contract
from .marks import judge_repair, standing_of


def plan(contract: Contract) -> dict[CheckId, Check]:
    """Name a contract's checks, and put those of its repair under its standing.

    Raises InputError for a contract that checks nothing, since it could never fail.
    """
    groups: dict[str, list[Check]] = {}
    for check in contract.checks():
        groups.setdefault(check.group, []).append(check)
    if not groups:
        raise contract.document.error(f"{contract.id} has no checks", "Give it at least one.")

    standing = standing_of(contract)
    has_repair = contract.standing != "open"
    planned = {}
    for group, checks in zip(unique_names(groups), groups.values(), strict=True):
        names = unique_names(check.label for check in checks)
        for name, check in zip(names, checks, strict=True):
            if standing and check.of_repair:
                judge = partial(judge_repair, check.judge, standing, has_repair)
                planned[CheckId(group, name, check.label, standing)] = replace(check, judge=judge)
            else:
                planned[CheckId(group, name, check.label)] = check
    return planned


def run_check(check: Check) -> Result:
    """Judge a check. Whatever goes wrong in its kind becomes a failed result, never a pass."""
    try:
        result = check.judge()
    except BaseException as error:  # a skip raised by the code under test is no verdict either
        if is_interruption(error):
            raise
        return failure_from(error)
    if not isinstance(result, Result):
        return harness_error(f"the check returned {type(result).__name__}, not a Result")
    return result


def failure_from(error: BaseException) -> Result:
    """Turn an exception into a failed result. Only an unforeseen one shows its traceback."""
    if isinstance(error, InputError):
        return invalid(error)
    if isinstance(error, HarnessError):
        return harness_error(str(error))
    trace = "".join(traceback.format_exception(error))
    return harness_error(f"{type(error).__name__}: {error}", [("traceback", trace)])
