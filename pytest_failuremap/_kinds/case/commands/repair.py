"""Start a repair file from a case's broken code.

The file goes in the nearest repairs/ folder. An existing repair is never overwritten.
"""

from __future__ import annotations

import argparse
import os
from pathlib import Path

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
    case = workspace.find(args.id, Case)
    context = workspace.context
    if case.ledger_error:
        raise case.ledger_error
    given_folder = absolute(args.folder) if args.folder else None
    folder = given_folder or _default_folder(case, workspace)
    path = folder / file_name(case.id)
    if os.path.lexists(path):
        raise InputError("this repair already exists", "Edit it.", place=context.show(path))
    write_text(path, starter_text(case))

    options = []
    if given_folder:
        options.append(f"--failuremap-repairs={context.show(given_folder)}")
    elif case.repair:
        earlier = context.show(case.repair.file) if case.repair.file else "the case's own `fixed`"
        print(one_line(f"Note: the new file takes the place of {earlier}."))
    node_id = f"{context.show(case.path)}::{slug(case.id)}"
    print(one_line(f"Started {context.show(path)}. Edit it, then run:"))
    print(one_line(f"  {command('pytest', '--failuremap', *options, node_id)}"))
    return 0


def _default_folder(case: Case, workspace: Workspace) -> Path:
    """Choose the folder that the settings name, or else the nearest `repairs/`, or a new one.

    Without that setting, raises InputError if the ledger names a repair, since a file in `repairs/`
    would not take its place.
    """
    context = workspace.context
    if context.settings.repairs:
        return context.settings.repairs
    if case.repair and case.repair.origin == "ledger":
        remedy = "Edit that code, or remove the entry to use a file."
        raise InputError(f"the ledger already names a repair for {case.id}", remedy)
    nearest = context.nearest(case.path.parent, REPAIRS_FOLDER)
    return nearest or workspace.home_of(case.path) / REPAIRS_FOLDER
