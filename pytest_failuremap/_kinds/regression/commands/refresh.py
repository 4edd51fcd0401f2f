"""Renew the regression contracts that the code or its tests have left behind.

It follows renamed tests, records a new way to fail, and adds old code around a diff that no longer
merges. It writes only what it has seen caught, and leaves the other contracts as they are.
"""

from __future__ import annotations

import argparse
from contextlib import closing
from typing import NamedTuple

from pytest_failuremap._contracts.workspace import Workspace, add_cases_option
from pytest_failuremap._git.commands import find_top
from pytest_failuremap._kinds.regression.commits import require_history
from pytest_failuremap._kinds.regression.contract import RegressionContract
from pytest_failuremap._kinds.regression.progress import Progress
from pytest_failuremap._kinds.regression.refresh.contract_file import write_renewal
from pytest_failuremap._kinds.regression.refresh.renewal import ContractRenewal
from pytest_failuremap._kinds.regression.shared_runs import SharedRuns
from pytest_failuremap._kinds.regression.survey import SuiteSurvey
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import one_line, plural


class _Refreshed(NamedTuple):
    """What came of refreshing one contract. With neither changes nor problems, it held already."""

    contract_id: str
    changes: list[str]
    problems: list[str]
    """What is left to do by hand."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="a contract (default: all of them)")
    add_cases_option(parser)


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    """Renew the contracts that need it. Return 1 if any is left to mend by hand."""
    contracts = _contracts(args.ids, workspace)
    root = workspace.context.settings.root
    require_history(find_top(root, "refresh"), "`refresh`")
    results: list[_Refreshed] = []
    try:
        with Progress() as progress, closing(SharedRuns(root, progress.announce)) as runs:
            survey = SuiteSurvey(runs.prover, runs.trials.today)
            for contract in contracts:
                runs.expect(contract.spec)
            for done, contract in enumerate(contracts):
                progress.step(contract.id, done, len(contracts))
                results.append(_refresh(contract, runs, survey))
    finally:  # what was written is told after Ctrl-C too
        for result in results:
            _print_result(result)
    print(_summary(results))
    has_problems = any(result.problems for result in results)
    return 1 if has_problems else 0


def _contracts(ids: list[str], workspace: Workspace) -> list[RegressionContract]:
    """Return the regression contracts with these ids, or all of them if no id is given."""
    if ids:
        unique_ids = dict.fromkeys(ids)
        return [workspace.find(contract_id, RegressionContract) for contract_id in unique_ids]
    of_any_kind = workspace.contracts()
    contracts = [contract for contract in of_any_kind if isinstance(contract, RegressionContract)]
    if not contracts:
        where = ", ".join(workspace.context.show(path) for path in workspace.paths)
        problem = f"there is no regression contract in {where}"
        raise InputError(problem, "Name a folder with --cases.")
    return contracts


def _refresh(contract: RegressionContract, runs: SharedRuns, survey: SuiteSurvey) -> _Refreshed:
    """Renew one contract, and write its file if that changes anything."""
    try:
        renewal = ContractRenewal(contract.spec, runs, survey).renew()
        if renewal.changes:
            write_renewal(contract.spec, renewal)
    except InputError as error:
        return _Refreshed(contract.id, changes=[], problems=[str(error)])
    return _Refreshed(contract.id, renewal.changes, renewal.problems)


def _print_result(result: _Refreshed) -> None:
    if result.changes:
        print(one_line(f"renewed  {result.contract_id}: {'; '.join(result.changes)}"))
    if result.problems:
        print(one_line(f"by hand  {result.contract_id}: {' '.join(result.problems)}"))


def _summary(results: list[_Refreshed]) -> str:
    """Count the contracts by what came of them, in one sentence."""
    counts = {"renewed": 0, "left to mend by hand": 0, "held already": 0}
    for result in results:
        if result.problems:
            counts["left to mend by hand"] += 1
        elif result.changes:
            counts["renewed"] += 1
        else:
            counts["held already"] += 1
    phrases = [f"{count:,} {words}" for words, count in counts.items() if count]
    return f"{plural(len(results), 'regression contract')}: {', '.join(phrases)}."
