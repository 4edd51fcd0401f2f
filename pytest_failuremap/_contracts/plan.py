"""From a contract to its named checks, and from a check to its result."""

from __future__ import annotations

import traceback

from .._model.check_id import CheckId
from .._model.errors import HarnessError, InputError, is_interruption
from .._model.names import unique_names
from .._model.result import Result, harness_error, invalid
from .contract import Check, Contract


def plan(contract: Contract) -> dict[CheckId, Check]:
    """Raises InputError for a contract that checks nothing, since it could never fail."""
    groups: dict[str, list[Check]] = {}
    for check in contract.checks():
        groups.setdefault(check.group, []).append(check)
    if not groups:
        raise contract.document.error(f"{contract.id} has no checks", "Give it at least one.")
    standing = contract.standing
    return {
        CheckId(group, name, check.label, standing if check.of_repair else None): check
        for group, checks in zip(unique_names(groups), groups.values(), strict=True)
        for name, check in zip(unique_names(c.label for c in checks), checks, strict=True)
    }


def run_check(check: Check) -> Result:
    """Whatever goes wrong in a kind becomes a failed result, so that it cannot read as a pass."""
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
    if isinstance(error, InputError):
        return invalid(error)
    if isinstance(error, HarnessError):
        return harness_error(str(error))
    trace = "".join(traceback.format_exception(error))
    return harness_error(f"{type(error).__name__}: {error}", [("traceback", trace)])
