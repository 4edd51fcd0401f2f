"""Show that a bug fix comes with a test that fails without it.

The tests that the change added or edited are run with the fix and without it. Then each part of
the fix is taken out alone. The working tree is never changed.
"""

from __future__ import annotations

import argparse
import json
import sys
from contextlib import AbstractContextManager, closing
from pathlib import Path

from pytest_failuremap._contracts.workspace import Workspace
from pytest_failuremap._files.access import relative
from pytest_failuremap._kinds.regression.change.history import (
    ProposedChange,
    change_in,
    change_since,
)
from pytest_failuremap._kinds.regression.progress import Progress
from pytest_failuremap._kinds.regression.prove import github
from pytest_failuremap._kinds.regression.prove.named_tests import named_tests
from pytest_failuremap._kinds.regression.prove.proof import Proof
from pytest_failuremap._kinds.regression.prove.proving import prove
from pytest_failuremap._kinds.regression.prove.save import free_path, save
from pytest_failuremap._kinds.regression.prove.terminal import terminal_text
from pytest_failuremap._kinds.regression.rootdir import (
    at_rootdir,
    find_rootdir,
    require_one_rootdir,
)
from pytest_failuremap._kinds.regression.run.prover import PytestDidNotStart
from pytest_failuremap._kinds.regression.shared_runs import SharedRuns
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import command, one_line
from pytest_failuremap._reports.github import on_github


def add_arguments(parser: argparse.ArgumentParser) -> None:
    change = parser.add_mutually_exclusive_group(required=True)
    text = "prove the working tree's change since its merge base with REF, committed or not"
    change.add_argument("--base", metavar="REF", help=text)
    text = "prove an earlier fix in today's code: a commit, a merge, or a range A..B"
    change.add_argument("--commit", metavar="REV", help=text)
    text = "run this test instead of those that changed; repeatable"
    parser.add_argument("--test", action="append", default=[], metavar="NODEID", help=text)
    text = "fail if there is a part of the fix that no test notices"
    parser.add_argument("--every-part", action="store_true", help=text)
    parser.add_argument("--save", action="store_true", help="keep the proof as a contract")
    text = "the contract's id (default: from the commit's subject, or the test's name)"
    parser.add_argument("--id", help=text)
    text = "the folder for it (default: the ini key failuremap_paths, else cases/)"
    parser.add_argument("--cases", metavar="DIR", help=text)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    """Prove the change, print the answer, and return the exit code."""
    try:
        option = "--commit" if args.base is None else "--base"
        root = find_rootdir(option)
        proof, saved = _prove_and_save(args, root, at_rootdir(workspace, root, args.cases))
    except InputError as error:
        if isinstance(error, PytestDidNotStart):
            error.show_output()
        if args.json:
            print(json.dumps({"proven": False, "tests": {}, "unnoticed": [], "error": str(error)}))
        if on_github():
            github.add_error_summary(str(error))
        raise
    if args.json:
        print(json.dumps({**proof.to_json(), "saved": saved}, indent=2))
    else:
        print(terminal_text(proof))
        last_line = _about_saving(args, proof, saved)
        if last_line:
            print(f"\n{last_line}")
    if on_github():
        stream = sys.stderr if args.json else sys.stdout  # GitHub reads both
        for line in github.annotation_lines(proof, root):
            print(line, file=stream)
        github.add_summary(proof)
    return proof.exit_code


def _prove_and_save(
    args: argparse.Namespace, root: Path, workspace: Workspace
) -> tuple[Proof, str | None]:
    """Return the proof, and the path of its contract or None if none was saved."""
    if not args.save and (args.id is not None or args.cases is not None):
        raise InputError("--id and --cases are for --save", "Add --save, or leave them out.")
    if args.id is not None:
        free_path(args.id, workspace)  # so that a bad id is refused before the long work
    with (
        Progress() as progress,
        _open_change(args, root) as change,
        closing(SharedRuns(root, progress.announce)) as runs,
    ):
        require_one_rootdir(change)
        tests = named_tests(args.test, root, runs.prover)
        proof = prove(change, tests, runs.prover, progress, needs_every_part=args.every_part)
        if not (args.save and proof.is_proven):
            return proof, None
        progress.step("trying the contract")
        path = save(proof, change.subject, args.id, workspace, runs, tests)
        return proof, relative(path, Path.cwd())


def _open_change(args: argparse.Namespace, root: Path) -> AbstractContextManager[ProposedChange]:
    """Read from git the change that `--commit` or `--base` names."""
    if args.base is None:
        return change_in(root, args.commit)
    return change_since(root, args.base)


def _about_saving(args: argparse.Namespace, proof: Proof, saved: str | None) -> str:
    """Say what was saved, or how to save it. Empty if there is nothing to say."""
    if saved:
        run_it = command("pytest", "--failuremap", saved)
        return one_line(f"Saved {saved}. To run it: {run_it}")
    if args.save:
        return "Nothing was saved."
    if proof.is_proven and not on_github():
        return "To keep it proven on every run, add --save."
    return ""
