"""Start a repair file from a case's broken code.

The file goes in the nearest repairs/ folder. An existing repair is never overwritten.
"""

from __future__ import annotations

import argparse
import os

from pytest_failuremap._contracts.workspace import Workspace, add_cases_option
from pytest_failuremap._files.access import absolute, write_text
from pytest_failuremap._kinds.case.authoring.new_repair import starter_text
from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._kinds.case.repairs import REPAIRS_FOLDER, file_name
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug
from pytest_failuremap._model.text import command, one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")
    add_cases_option(parser)
    parser.add_argument("--repairs", metavar="DIR", dest="folder", help="put the file here")


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    case, context = workspace.find(args.id, Case), workspace.context
    if case.ledger_error:
        raise case.ledger_error
    chosen = absolute(args.folder) if args.folder else context.settings.repairs
    if not chosen and case.repair and case.repair.origin == "ledger":
        remedy = "Edit that code, or remove the entry to use a file."
        raise InputError(f"the ledger already names a repair for {case.id}", remedy)
    nearest = context.nearest(case.path.parent, REPAIRS_FOLDER)
    path = (chosen or nearest or workspace.home_of(case.path) / REPAIRS_FOLDER) / file_name(case.id)
    if os.path.lexists(path):
        raise InputError("this repair already exists", "Edit it.", place=context.show(path))
    write_text(path, starter_text(case))
    if case.repair and not args.folder:
        earlier = context.show(case.repair.file) if case.repair.file else "the case's own `fixed`"
        print(one_line(f"Note: the new file takes the place of {earlier}."))
    options = [f"--failuremap-repairs={context.show(chosen)}"] if args.folder and chosen else []
    node = f"{context.show(case.path)}::{slug(case.id)}"
    print(one_line(f"Started {context.show(path)}. Edit it, then run:"))
    print(one_line(f"  {command('pytest', '--failuremap', *options, node)}"))
    return 0
