"""Start a case in YAML, ready to edit.

With --from-git and --function, `broken` is the function as it was at that revision, with the
imports, constants and helpers that it needs, and the ledger names today's function as the repair.
Nothing is ever overwritten.
"""

from __future__ import annotations

import argparse
import os
from pathlib import Path

from pytest_failuremap._contracts.catalog import LONGEST_ID
from pytest_failuremap._contracts.contract import Contract
from pytest_failuremap._contracts.workspace import Workspace
from pytest_failuremap._files.access import relative, write_text
from pytest_failuremap._kinds.case.authoring.from_git import old_function
from pytest_failuremap._kinds.case.authoring.new_case import new_case_text
from pytest_failuremap._ledger.edit import add_repair
from pytest_failuremap._ledger.model import LEDGER_NAMES
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug
from pytest_failuremap._model.text import command, one_line
from pytest_failuremap._project.reference import Reference


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")
    help_text = "the folder for it (default: the ini key failuremap_paths, else cases/)"
    parser.add_argument("--cases", metavar="DIR", help=help_text)
    parser.add_argument("--from-git", metavar="REV", help="a revision that still has the bug")
    parser.add_argument("--function", metavar="FILE:NAME", help="the function that had the bug")


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    if (args.from_git is None) != (args.function is None):
        raise InputError("--from-git and --function go together", "Give both, or neither.")
    context = workspace.context
    path = _path_for_new_case(args.id, workspace)
    notes = []
    if args.function is None:
        write_text(path, new_case_text(args.id))
    else:
        notes = _start_from_git(args, path, workspace)
    print(one_line(f"Started {context.show(path)}."))
    for note in notes:
        print(one_line(note))
    print("Add checks that catch the bug, then run:")
    print(one_line(f"  {command('pytest', '--failuremap', context.show(path))}"))
    return 0


def _start_from_git(args: argparse.Namespace, path: Path, workspace: Workspace) -> list[str]:
    """Write the case, and name its repair in the ledger. Returns lines for the user."""
    file, name = _parse_function_option(args.function, workspace)
    old = old_function(workspace.context, args.from_git, file, name)
    ledger = workspace.ledger_for(path)
    repair = f"{old.module or relative(file, ledger.parent)}:{name}"
    write_text(path, new_case_text(args.id, old.broken))
    try:
        add_repair(ledger, args.id, repair)
    except BaseException:
        path.unlink()  # so that the command can be given again
        raise

    notes = [f"Named {repair} as its repair in {workspace.context.show(ledger)}."]
    if old.copied_classes:
        classes = ", ".join(old.copied_classes)
        notes.append(f"`broken` has its own copy of {classes}, which the repair does not know.")
    notes.append("If the fix has a pytest test, `failuremap prove` guards it with no copied code.")
    return notes


def _path_for_new_case(case_id: str, workspace: Workspace) -> Path:
    """Return the file for a new case. Raises InputError if the id is unusable, or is taken."""
    name = slug(case_id)
    is_reserved = name.startswith(".") or f"{name.lower()}.yaml" in LEDGER_NAMES
    if not name or is_reserved or len(name.encode()) > LONGEST_ID or not case_id.isprintable():
        raise InputError(f"`{case_id}` cannot name a case", "Use letters and digits, as in PG-002.")
    folders = [path for path in workspace.paths if not path.is_file()]  # they need not exist yet
    if not folders:
        raise InputError("a new case needs a folder", "Name one with --cases=DIR.")
    path = folders[0] / f"{name}.yaml"
    if os.path.lexists(path):
        place = workspace.context.show(path)
        raise InputError("this file already exists", "Edit it, or choose another id.", place=place)
    for contract in workspace.read():
        if isinstance(contract, Contract) and slug(contract.id) == name:
            raise contract.document.error(f"the id {contract.id} is taken", "Choose another.")
    return path


def _parse_function_option(text: str, workspace: Workspace) -> tuple[Path, str]:
    """Read `FILE:NAME` or `MODULE:NAME`, and return the file and the name."""
    reference = Reference.parse(text, Path.cwd())
    file = reference.file or workspace.context.module_file(reference.module)
    if file is None or not reference.name:
        problem = f"`{text}` does not name a file of the project and a function"
        raise InputError(problem, "Write it as shop/paging.py:page_count.", place="--function")
    return file, reference.name
