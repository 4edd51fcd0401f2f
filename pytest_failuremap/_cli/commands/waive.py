"""Let the gate pass a change to a contract that was made on purpose.

The waiver goes in the ledger. It is bound to the contract as it is at the merge base and as it is
now, so make the change first.
"""

from __future__ import annotations

import argparse
from contextlib import closing
from pathlib import Path

from ..._contracts.catalog import DuplicateId
from ..._contracts.contract import Contract
from ..._contracts.workspace import Workspace, add_cases_option
from ..._gate.comparison import Comparison, ContractDifference
from ..._gate.revisions import BaseAndHead
from ..._gate.snapshot import Invalid
from ..._gate.waivers import Waivers
from ..._git.merge_base import find_base
from ..._ledger.edit import add_waiver
from ..._ledger.model import LEDGER_NAMES
from ..._model.errors import InputError
from ..._model.names import slug
from ..._model.text import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the contract that was changed or removed")
    parser.add_argument("--base", metavar="REF", required=True, help="the ref that the gate uses")
    parser.add_argument("--reason", metavar="TEXT", required=True, help="why, for the reviewer")
    add_cases_option(parser)


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    reason, settings = args.reason.strip(), workspace.context.settings
    if reason in ("", "TEXT"):
        raise InputError("there is no reason", "Say why the change is right.", place="--reason")
    with closing(BaseAndHead(find_base(settings.root, args.base, "--base"), settings)) as revisions:
        difference = _weakening(args.id, revisions, workspace, is_named=bool(args.cases))
        waivers = Waivers(revisions, workspace.paths)
        waiver = waivers.make(difference, reason)
        if waiver in waivers.spent(difference):
            problem = "an earlier change used up this very waiver"
            raise InputError(problem, "Give a new reason.", place="--reason")
    ledger = _ledger_for(difference.latest.path, workspace)
    add_waiver(ledger, waiver)
    print(one_line(f"Waived for {waiver.id}, in {workspace.context.show(ledger)}:"))
    for text in difference.weakenings:
        print(one_line(f"  - {text}"))
    return 0


def _weakening(
    id_: str, revisions: BaseAndHead, workspace: Workspace, is_named: bool
) -> ContractDifference:
    comparison = Comparison(revisions, lambda other: slug(other) == slug(id_))
    read = set()
    for found in workspace.read():
        if isinstance(found, Contract):
            comparison.see(found)
            read.add(found.path)
        elif isinstance(found, DuplicateId) and found.name == slug(id_):
            raise found
    paths = [*workspace.paths, *([] if is_named else revisions.project.paths("failuremap_paths"))]
    for difference in comparison.differences(paths, read, lambda path: workspace.kinds):
        for version in (difference.after, difference.left_at):
            if isinstance(version, Invalid):
                raise version.error
        if difference.weakenings:
            return difference
    contract = workspace.find(id_, Contract)  # type: ignore[type-abstract]
    problem = f"{contract.id} is no weaker than at the merge base with {revisions.base.ref}"
    raise InputError(problem, "There is nothing to waive.")


def _ledger_for(path: Path, workspace: Workspace) -> Path:
    """A contract that is gone may have taken its folder with it."""
    if path.parent.is_dir() or workspace.context.ledger_path(path.parent):
        return workspace.ledger_for(path)
    folders = [folder for folder in workspace.paths if folder.is_dir()]
    home = next(iter(folders), workspace.context.settings.root)
    return workspace.context.ledger_path(home) or home / LEDGER_NAMES[0]
