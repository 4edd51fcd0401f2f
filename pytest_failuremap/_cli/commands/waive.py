"""Let the gate pass a change to a contract that was made on purpose.

The waiver goes in the ledger. It is bound to the contract as it is at the merge base and as it is
now, so make the change first. The contract's checks may be run, to learn which files they read.
"""

from __future__ import annotations

import argparse
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pytest_failuremap._contracts.catalog import DuplicateId
from pytest_failuremap._contracts.contract import Contract
from pytest_failuremap._contracts.plan import plan, run_check
from pytest_failuremap._contracts.workspace import Workspace, add_cases_option, add_limit_options
from pytest_failuremap._files.access import absolute, relative
from pytest_failuremap._gate.comparison import Comparison
from pytest_failuremap._gate.difference import Compared, Difference
from pytest_failuremap._gate.reads import ReadsComparison
from pytest_failuremap._gate.results import with_results
from pytest_failuremap._gate.revisions import BaseAndHead, Invocation
from pytest_failuremap._gate.waivers import excusing, make_waiver
from pytest_failuremap._git.merge_base import find_base
from pytest_failuremap._ledger.edit import add_waiver
from pytest_failuremap._ledger.model import LEDGER_NAMES
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug
from pytest_failuremap._model.text import command, one_line
from pytest_failuremap._project.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the contract that was changed or removed")
    parser.add_argument("--base", metavar="REF", required=True, help="the ref that the gate uses")
    parser.add_argument("--reason", metavar="TEXT", required=True, help="why, for the reviewer")
    add_cases_option(parser)
    parser.add_argument("--config", metavar="FILE", help="the file that pytest is given with -c")
    parser.add_argument("--rootdir", metavar="DIR", help="as pytest is given it")
    add_limit_options(parser)
    parser.set_defaults(reports_reads=True)


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    reason = args.reason.strip()
    if reason in ("", "TEXT"):  # `TEXT` is the placeholder in the command that the gate prints
        raise InputError("there is no reason", "Say why the change is right.", place="--reason")
    if args.rootdir:
        settings = replace(workspace.context.settings, root=absolute(args.rootdir))
        workspace.context = Context(settings)

    with closing(_open_revisions(args, workspace)) as revisions:
        comparison = Comparison(revisions, lambda other: slug(other) == slug(args.id))
        compared, contract = _compare(args, workspace, revisions, comparison)
        difference = _difference_to_waive(args.id, compared, contract, revisions, workspace)
        waiver = make_waiver(difference, reason)
        # The gate ignores waivers that the merge base already has.
        if waiver in comparison.spent_waivers():
            problem = "an earlier change used up this very waiver"
            raise InputError(problem, "Give a new reason.", place="--reason")

    ledger = _ledger_for(absolute(revisions.root / difference.path), workspace)
    add_waiver(ledger, waiver)
    print(one_line(f"Waived for {waiver.id}, in {workspace.context.show(ledger)}:"))
    for text in difference.weakenings:
        print(one_line(f"  - {text}"))
    if excusing(difference, compared.waivers):
        merge = command("git", "merge", args.base)
        print("This change was waived already. If CI still fails it, the base has moved on.")
        print(one_line(f"Fetch and merge the base first ({merge}), then waive again."))
    return 0


def _open_revisions(args: argparse.Namespace, workspace: Workspace) -> BaseAndHead:
    """Open the merge base and the working tree, as pytest would with these options."""
    base = find_base(workspace.context.settings.root, args.base, "--base")
    named_file = absolute(args.config) if args.config else None
    invocation = Invocation(absolute(args.cases or "."), named_file, has_rootdir=bool(args.rootdir))
    return BaseAndHead(base, workspace.context, invocation)


def _compare(
    args: argparse.Namespace, workspace: Workspace, revisions: BaseAndHead, comparison: Comparison
) -> tuple[Compared, Contract | None]:
    """Compare the contract `args.id` with the base's. Also returns it, or None if it is gone."""
    wanted = None
    files_read = set()
    for contract in workspace.read():
        if isinstance(contract, Contract):
            comparison.see(contract)
            files_read.add(contract.path)
            if slug(contract.id) == slug(args.id):
                wanted = contract
        elif isinstance(contract, DuplicateId) and contract.name == slug(args.id):
            raise contract
    base_paths = [] if args.cases else revisions.project.paths("failuremap_paths")
    compared = comparison.finish(workspace.paths, base_paths, files_read, lambda _: workspace.kinds)
    return compared, wanted


def _difference_to_waive(
    contract_id: str,
    compared: Compared,
    contract: Contract | None,
    revisions: BaseAndHead,
    workspace: Workspace,
) -> Difference:
    """Return how the contract differs from the base, as the gate would find it.

    Its checks are run if the answer depends on their results, or on the files that they read.
    Raises InputError if it is no weaker, or if no waiver could excuse it.
    """
    if compared.differences:
        difference = compared.differences[0]
    else:  # its terms are the same, but a file that its checks read may have changed
        contract = contract or workspace.find(contract_id)
        path = relative(contract.path, revisions.root)
        difference = Difference(contract.id, contract.kind, path, contract.document.line)
    if not difference.is_waivable:
        raise InputError(f"{difference.id}: {difference.weakenings[0]}", difference.remedy)

    depends_on_checks = any(change.unless_passed for change in difference.changes)
    if contract and (contract.reports_reads or depends_on_checks):
        started = time.time()
        with closing(contract):
            results = {check_id: run_check(check) for check_id, check in plan(contract).items()}
        reads = ReadsComparison(revisions.tree, revisions.base.top, revisions.root, started)
        difference, _ = with_results(difference, results, reads)
    if not difference.weakenings:
        problem = f"{difference.id} is no weaker than at the merge base with {revisions.base.ref}"
        remedy = "There is nothing to waive. If CI fails it, fetch and merge the base first."
        raise InputError(problem, remedy)
    return difference


def _ledger_for(path: Path, workspace: Workspace) -> Path:
    """Choose the ledger for the waiver of the contract at `path`, whose folder may be gone."""
    if path.parent.is_dir() or workspace.context.ledger_path(path.parent):
        return workspace.ledger_for(path)
    folders = [folder for folder in workspace.paths if folder.is_dir()]
    home = folders[0] if folders else workspace.context.settings.root
    return workspace.context.ledger_path(home) or home / LEDGER_NAMES[0]
