"""Take the expected-pass mark off a repair, so that it is a draft again."""

from __future__ import annotations

import argparse

from ..._contracts.workspace import Workspace, add_cases_option
from ..._kinds.case.contract import Case
from ..._ledger.edit import remove_mark
from ..._model.errors import InputError
from ..._model.names import slug
from ..._model.text import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")
    add_cases_option(parser)


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    context = workspace.context
    try:
        case = workspace.find(args.id, Case)
    except InputError:
        # A mark may outlive its case, and this is the way to be rid of it.
        ledgers = (context.ledger(p if p.is_dir() else p.parent) for p in workspace.paths)
        ledger = next((each for each in ledgers if each and slug(args.id) in each.marks), None)
        if ledger is None:
            raise
    else:
        if "fixed" in case.stages:
            raise case.document.error(f"{case.id} is marked by its own `fixed`", "Remove that.")
        if case.is_marked_by_settings:
            problem = f"{case.id} is marked in pytest's configuration file"
            raise InputError(problem, "Take it out there.", place="failuremap_expect_pass")
        ledger = context.ledger(case.path.parent)
    if ledger is None or slug(args.id) not in ledger.marks:
        print(one_line(f"{args.id} is not marked."))
        return 0
    remove_mark(ledger.path, args.id)
    print(one_line(f"Unmarked {args.id} in {context.show(ledger.path)}."))
    return 0
