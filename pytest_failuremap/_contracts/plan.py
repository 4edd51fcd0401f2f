"""Names a contract's checks, and judges a check so that no error can pass for a success."""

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
    """Give each of a contract's checks its id.

    Checks of a repair are wrapped in `judge_repair`, so that a draft may fail and a marked repair
    may not. Raises InputError for a contract that checks nothing, since it could never fail.
    """
    groups: dict[str, list[Check]] = {}
    for check in contract.checks():
        groups.setdefault(check.group, []).append(check)
    if not groups:
        raise contract.document.error(f"{contract.id} has no checks", "Give it at least one.")

    standing = standing_of(contract)
    has_repair = contract.standing != "open"
    planned = {}
    for group_name, checks in zip(unique_names(groups), groups.values(), strict=True):
        names = unique_names(check.label for check in checks)
        for name, check in zip(names, checks, strict=True):
            if standing and check.of_repair:
                judge = partial(judge_repair, check.judge, standing, has_repair)
                check_id = CheckId(group_name, name, check.label, standing)
                planned[check_id] = replace(check, judge=judge)
            else:
                planned[CheckId(group_name, name, check.label)] = check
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


def run_check_or_raise(check: Check) -> Result:
    """Like `run_check`, but raise HarnessError if the check could not be judged."""
    result = run_check(check)
    if result.status == "harness-error":
        raise HarnessError(result.message.removeprefix("harness-error: "))
    return result


def failure_from(error: BaseException) -> Result:
    """Turn an exception into a failed result. Only an unforeseen one shows its traceback."""
    if isinstance(error, InputError):
        return invalid(error)
    if isinstance(error, HarnessError):
        return harness_error(str(error))
    trace = "".join(traceback.format_exception(error))
    return harness_error(f"{type(error).__name__}: {error}", [("traceback", trace)])
