"""Show that a bug fix comes with a test that fails without it.

The tests that the change added or edited are run with the fix and without it. Then each part of
the fix is taken out alone. The working tree is never changed.
"""

from __future__ import annotations

import argparse
import json
import sys
from contextlib import AbstractContextManager
from pathlib import Path

from ...._contracts.workspace import Workspace
from ...._files.access import relative
from ...._git.commands import find_top
from ...._model.errors import InputError
from ...._model.text import command, one_line
from ...._project.config import find_project, is_configured
from ...._reports.github import on_github
from ..prove import github
from ..prove.history import ProposedChange, change_in, change_since
from ..prove.named_tests import named_tests
from ..prove.progress import Progress
from ..prove.proof import Proof
from ..prove.proving import PytestDidNotStart, prove
from ..prove.save import free_path, save
from ..prove.terminal import terminal_text
from ..run.prover import Prover


def add_arguments(parser: argparse.ArgumentParser) -> None:
    change = parser.add_mutually_exclusive_group(required=True)
    text = "prove the working tree's change since its merge base with REF, committed or not"
    change.add_argument("--base", metavar="REF", help=text)
    change.add_argument("--commit", metavar="REV", help="prove an earlier fix in today's code")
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
    try:
        root = _rootdir(args)
        proof, saved = _prove_and_save(args, root, _at_rootdir(args, root, workspace))
    except InputError as error:
        if isinstance(error, PytestDidNotStart):
            for line in error.output:
                print(f"pytest: {one_line(line)}", file=sys.stderr)
        if args.json:
            print(json.dumps({"proven": False, "tests": {}, "unnoticed": [], "error": str(error)}))
        if on_github():
            github.add_error_summary(str(error))
        raise
    if args.json:
        print(json.dumps({**proof.to_json(), "saved": saved}, indent=2))
    else:
        print(terminal_text(proof), *_about_saving(args, proof, saved), sep="\n")
    if on_github():
        for line in github.annotation_lines(proof, root):
            print(line, file=sys.stderr if args.json else sys.stdout)  # GitHub reads both
        github.add_summary(proof)
    return proof.exit_code


def _prove_and_save(
    args: argparse.Namespace, root: Path, workspace: Workspace
) -> tuple[Proof, str | None]:
    """The proof, and the path of its contract if one was saved."""
    if not args.save and (args.id is not None or args.cases is not None):
        raise InputError("--id and --cases are for --save", "Add --save, or leave them out.")
    if args.id is not None:
        free_path(args.id, workspace)  # before the long work
    with (
        Progress() as progress,
        _change(args, root) as change,
        Prover(root, progress.step) as prover,
    ):
        tests = named_tests(args.test, root, prover)
        proof = prove(change, tests, args.every_part, prover, progress)
        if not (args.save and proof.is_proven):
            return proof, None
        progress.stage = "trying the contract"
        return proof, relative(save(proof, change, args.id, workspace, prover), Path.cwd())


def _change(args: argparse.Namespace, root: Path) -> AbstractContextManager[ProposedChange]:
    return change_in(root, args.commit) if args.base is None else change_since(root, args.base)


def _rootdir(args: argparse.Namespace) -> Path:
    """pytest's rootdir. Without any configuration, the top of the repository."""
    top = find_top(Path.cwd(), "--commit" if args.base is None else "--base")
    root = find_project(Path.cwd()).root
    return (root if is_configured(root) else top).resolve()


def _at_rootdir(args: argparse.Namespace, root: Path, workspace: Workspace) -> Workspace:
    if args.cases or workspace.project.paths("failuremap_paths"):
        return workspace
    return workspace.at(str(root / "cases"))


def _about_saving(args: argparse.Namespace, proof: Proof, saved: str | None) -> list[str]:
    if saved:
        run_it = command("pytest", "--failuremap", saved)
        return ["", one_line(f"Saved {saved}. To run it: {run_it}")]
    if args.save:
        return ["", "Nothing was saved."]
    if proof.is_proven and not on_github():
        return ["", "To keep it proven on every run, add --save."]
    return []
