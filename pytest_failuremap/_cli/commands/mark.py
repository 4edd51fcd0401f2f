"""Mark a repair as expected-pass, if it passes every check."""

from __future__ import annotations

import argparse

from ..._contracts.plan import plan, run_check
from ..._contracts.workspace import (
    Workspace,
    add_cases_option,
    add_limit_options,
    add_repairs_option,
)
from ..._kinds.case.contract import Case
from ..._ledger.edit import add_mark
from ..._model.errors import HarnessError
from ..._model.failure_text import failure_text
from ..._model.text import one_line, plural
from ..._model.verdict import ContractInfo

_FAILURES_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")
    add_cases_option(parser)
    add_repairs_option(parser)
    add_limit_options(parser)
    parser.add_argument("--variants", action="store_true", help="judge it at each other N too")


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    case = workspace.find(args.id, Case)
    if case.ledger_error:
        raise case.ledger_error
    results = {check_id: run_check(check) for check_id, check in plan(case).items()}
    for result in results.values():
        if result.status == "harness-error":
            raise HarnessError(result.message.removeprefix("harness-error: "))
    wrong = [
        (check_id, result)
        for check_id, result in results.items()
        if result.outcome == "failed" or (check_id.standing and result.outcome != "passed")
    ]
    if wrong:
        info = ContractInfo(case.id, case.kind, "", 1, ())
        for check_id, result in wrong[: _FAILURES_SHOWN if case.repair else 1]:
            print(failure_text(info, check_id, result), end="\n\n")
        print(one_line(f"{case.id} was not marked: {plural(len(wrong), 'check')} did not pass."))
        return 1
    if case.is_marked:
        print(one_line(f"{case.id} passes every check, and is marked already."))
        return 0
    ledger = workspace.ledger_for(case.path)
    add_mark(ledger, case.id)
    print(one_line(f"Marked {case.id} expected-pass in {workspace.context.show(ledger)}."))
    if args.repairs:
        print(
            one_line(
                f"Runs must now find its repair: give them --failuremap-repairs={args.repairs}"
            )
        )
    return 0
