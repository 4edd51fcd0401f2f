"""Renew the regression contracts that the code or its tests have left behind.

It follows renamed tests, records a new way to fail, and adds old code around a diff that no longer
merges. It writes only what it has seen caught, and leaves the other contracts as they are.
"""

from __future__ import annotations

import argparse
from contextlib import closing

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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="a contract (default: all of them)")
    add_cases_option(parser)


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    contracts = _contracts(args.ids, workspace)
    root = workspace.context.settings.root
    require_history(find_top(root, "refresh"), "`refresh`")
    lines: list[str] = []
    renewed = failing = 0
    try:
        with Progress() as progress, closing(SharedRuns(root, progress.announce)) as runs:
            survey = SuiteSurvey(runs.prover, runs.trials.today)
            for contract in contracts:
                runs.expect(contract.spec)
            for done, contract in enumerate(contracts):
                progress.step(contract.id, done, len(contracts))
                changes, problems = _refresh(contract, runs, survey)
                if changes:
                    lines.append(f"renewed  {contract.id}: {'; '.join(changes)}")
                if problems:
                    lines.append(f"by hand  {contract.id}: {' '.join(problems)}")
                renewed += bool(changes) and not problems
                failing += bool(problems)
    finally:  # what was written is told after Ctrl-C too
        for line in lines:
            print(one_line(line))
    print(_summary(len(contracts), renewed, failing))
    return 1 if failing else 0


def _contracts(ids: list[str], workspace: Workspace) -> list[RegressionContract]:
    if ids:
        return [workspace.find(each, RegressionContract) for each in dict.fromkeys(ids)]
    found = [each for each in workspace.contracts() if isinstance(each, RegressionContract)]
    if not found:
        where = ", ".join(map(workspace.context.show, workspace.paths))
        raise InputError(
            f"there is no regression contract in {where}", "Name a folder with --cases."
        )
    return found


def _refresh(
    contract: RegressionContract, runs: SharedRuns, survey: SuiteSurvey
) -> tuple[list[str], list[str]]:
    """Renew one contract. Gives what was changed, and what is left to do by hand."""
    try:
        renewal = ContractRenewal(contract.spec, runs, survey).renew()
        if renewal.changes:
            write_renewal(contract.spec, renewal)
    except InputError as error:
        return [], [str(error)]
    return renewal.changes, renewal.problems


def _summary(total: int, renewed: int, failing: int) -> str:
    counts = {"renewed": renewed, "left to mend by hand": failing}
    counts["held already"] = total - renewed - failing
    phrases = [f"{count:,} {words}" for words, count in counts.items() if count]
    return f"{plural(total, 'regression contract')}: {', '.join(phrases)}."
