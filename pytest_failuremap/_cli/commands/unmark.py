"""Take the expected-pass mark off a repair, so that it is a draft again."""

from __future__ import annotations

import argparse

from pytest_failuremap._contracts.contract import Contract
from pytest_failuremap._contracts.marks import is_marked_by_settings, standing_of
from pytest_failuremap._contracts.workspace import Workspace, add_cases_option
from pytest_failuremap._ledger.edit import remove_mark
from pytest_failuremap._ledger.model import Ledger
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug
from pytest_failuremap._model.text import one_line
from pytest_failuremap._project.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")
    add_cases_option(parser)


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    try:
        contract = workspace.find(args.id)
    except InputError:
        # A mark may outlive its contract, and this is the way to be rid of it.
        ledger = _ledger_that_marks(args.id, workspace)
        if ledger is None:
            raise
    else:
        _refuse_other_marks(contract)
        ledger = workspace.context.ledger(contract.path.parent)

    if ledger is None or slug(args.id) not in ledger.marks:
        print(one_line(f"{args.id} is not marked."))
        return 0
    remove_mark(ledger.path, args.id)
    print(one_line(f"Unmarked {args.id} in {workspace.context.show(ledger.path)}."))
    return 0


def _ledger_that_marks(contract_id: str, workspace: Workspace) -> Ledger | None:
    """Find a ledger, among those that govern the searched paths, that marks this id."""
    for path in workspace.paths:
        folder = path if path.is_dir() else path.parent
        ledger = workspace.context.ledger(folder)
        if ledger and slug(contract_id) in ledger.marks:
            return ledger
    return None


def _refuse_other_marks(contract: Contract) -> None:
    """Raise InputError if the contract would stay marked without its entry in the ledger."""
    has_repair = contract.standing not in (None, "open")
    if is_marked_by_settings(contract, has_repair):
        problem = f"{contract.id} is marked in pytest's configuration file"
        raise InputError(problem, "Take it out there.", place="failuremap_expect_pass")
    with _WithoutLedgers(contract.context.settings) as context:
        kind = type(contract)
        without_ledger = kind(contract.document, context)
        if standing_of(without_ledger) == "expected-pass":
            problem = f"{contract.id} is marked by its own document, as a case is by `fixed`"
            raise contract.document.error(problem, "Only a mark in the ledger can be taken off.")


class _WithoutLedgers(Context):
    """The project as it would be with no ledger."""

    def ledger(self, folder: object) -> None:
        return None
