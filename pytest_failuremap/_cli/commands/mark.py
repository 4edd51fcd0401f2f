"""Mark a repair as expected-pass, if it passes every check."""

from __future__ import annotations

import argparse

from pytest_failuremap._contracts.contract import Contract
from pytest_failuremap._contracts.marks import (
    is_marked_by_settings,
    is_marked_in_ledger,
    standing_of,
)
from pytest_failuremap._contracts.plan import plan, run_check_or_raise
from pytest_failuremap._contracts.workspace import (
    Workspace,
    add_cases_option,
    add_limit_options,
    add_repairs_option,
)
from pytest_failuremap._ledger.edit import add_mark
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.failure_text import catch_lines, failure_text
from pytest_failuremap._model.text import one_line, plural
from pytest_failuremap._model.verdict import ContractInfo, Verdict

_FAILURES_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")
    add_cases_option(parser)
    add_repairs_option(parser)
    add_limit_options(parser)
    parser.add_argument("--variants", action="store_true", help="judge it at each other N too")


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    contract = workspace.find(args.id)
    workspace.context.ledger(contract.path.parent)  # raises if it cannot be read
    if contract.standing is None:
        problem = f"{contract.id} is a {contract.kind} contract, which has no repair to mark"
        raise InputError(problem, "Its checks must always pass, with no mark.")

    verdict = _judge(contract)
    reason = _print_obstacles(verdict)
    if reason:
        print(one_line(f"{contract.id} was not marked: {reason}."))
        return 1

    for line in catch_lines(verdict):
        print(one_line(line))
    if _is_marked_for_good(contract):
        print(one_line(f"{contract.id} passes every check, and is marked already."))
        return 0
    ledger = workspace.ledger_for(contract.path)
    add_mark(ledger, contract.id)
    print(one_line(f"Marked {contract.id} expected-pass in {workspace.context.show(ledger)}."))
    if args.repairs:
        option = f"--failuremap-repairs={args.repairs}"
        print(one_line(f"Runs must now find its repair: give them {option}"))
    return 0


def _judge(contract: Contract) -> Verdict:
    """Judge every check. Raises HarnessError if any of them could not be judged."""
    results = {check_id: run_check_or_raise(check) for check_id, check in plan(contract).items()}
    info = ContractInfo(contract.id, contract.kind, path="", line=1, check_ids=tuple(results))
    return Verdict(info, results)


def _print_obstacles(verdict: Verdict) -> str:
    """Print whatever stands in the way of a mark, and return it in a phrase. Empty if nothing."""
    wrong = []
    for check_id, result in verdict.results.items():
        judges_repair = check_id.standing is not None
        if result.outcome == "failed" or (judges_repair and result.outcome != "passed"):
            wrong.append((check_id, result))
    if wrong:
        # Where there is no repair, every check says the same.
        distinct_failures = {(result.outcome, result.message) for _, result in wrong}
        shown_count = 1 if len(distinct_failures) == 1 else _FAILURES_SHOWN
        for check_id, result in wrong[:shown_count]:
            print(failure_text(verdict.info, check_id, result), end="\n\n")
        return f"{plural(len(wrong), 'check')} did not pass"
    if verdict.warnings:
        for warning in verdict.warnings:
            print(one_line(f"warning: {warning}"))
        return "its checks have not been shown to catch its bug"
    if not any(check_id.standing for check_id in verdict.results):
        return "none of its checks judges a repair"
    if verdict.repair_state == "open":
        return "it has no repair"
    return ""


def _is_marked_for_good(contract: Contract) -> bool:
    """Whether the contract needs no new mark: the ledger has one, or its own document marks it.

    A mark from an option or an ini key does not count. With one of those, only the ledger is asked.
    """
    if is_marked_in_ledger(contract):
        return True
    if is_marked_by_settings(contract, has_repair=True):
        return False
    return standing_of(contract) == "expected-pass"
