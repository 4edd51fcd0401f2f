"""Find which of the project's past bugs could come back with no test failing.

Each commit that says it is a fix is undone in a copy of today's code, and today's tests are run.
Nothing is changed without --save or --output.
"""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterable
from contextlib import closing
from itertools import chain
from pathlib import Path

from pytest_failuremap._contracts.workspace import Workspace
from pytest_failuremap._files.access import absolute, replacing
from pytest_failuremap._git.commands import find_top
from pytest_failuremap._kinds.regression.audit.auditing import Auditor
from pytest_failuremap._kinds.regression.audit.findings import AuditResult
from pytest_failuremap._kinds.regression.audit.markdown import markdown_lines
from pytest_failuremap._kinds.regression.audit.past_fixes import FixFinder, PastFix
from pytest_failuremap._kinds.regression.audit.saving import ContractSaver
from pytest_failuremap._kinds.regression.audit.terminal import terminal_text
from pytest_failuremap._kinds.regression.commits import require_history
from pytest_failuremap._kinds.regression.progress import Progress
from pytest_failuremap._kinds.regression.rootdir import at_rootdir, find_rootdir
from pytest_failuremap._kinds.regression.run.prover import PytestDidNotStart
from pytest_failuremap._kinds.regression.shared_runs import SharedRuns
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import one_line, plural
from pytest_failuremap._reports.formats import check_suffix
from pytest_failuremap._reports.github import append_to_step_summary, lines_that_fit, on_github

_INTERRUPTED = 130  # a shell's exit code for Ctrl-C


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "the commits to look through, as git spells them (default: HEAD)"
    parser.add_argument("range", nargs="?", default="HEAD", metavar="RANGE", help=text)
    text = "what a fix's message matches (default: words such as fix and bug, but no typos or docs)"
    parser.add_argument("--grep", metavar="REGEX", help=text)
    text = "how many of the latest fixes to take (default: 100)"
    parser.add_argument("--max", type=int, default=100, metavar="N", help=text)
    text = "write a contract for each guarded fix that has none"
    parser.add_argument("--save", action="store_true", help=text)
    text = "the folder for them (default: the ini key failuremap_paths, else cases/)"
    parser.add_argument("--cases", metavar="DIR", help=text)
    text = "write the result to a .json, .md or .html file; repeatable"
    parser.add_argument("--output", action="append", default=[], metavar="FILE", help=text)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    """Carry out the audit, print and write its result, and return the exit code."""
    audit = AuditResult(args.range)
    try:
        notes = _carry_out(audit, args, workspace)
    except InputError as error:
        if isinstance(error, PytestDidNotStart):
            error.show_output()
        if args.json:
            print(json.dumps({"fixes": [], "error": str(error)}))
        raise
    try:
        if args.json:
            print(json.dumps(audit.to_json(), indent=2))
        else:
            print(terminal_text(audit))
    finally:  # a reader that has left, as `head` does, must not cost the files of a long run
        for name in args.output:
            _write(audit, absolute(name))
    if notes:
        stream = sys.stderr if args.json else sys.stdout
        print(file=stream)
        for note in notes:
            print(one_line(note), file=stream)
    if on_github():
        append_to_step_summary(lambda room: lines_that_fit(room, markdown_lines(audit)))
    if audit.is_interrupted:
        return _INTERRUPTED
    if not audit.has_judged:
        raise InputError("no fix could be judged", "Try more of them, with --max, RANGE or --grep.")
    return 1 if audit.with_verdict("unguarded") else 0


def _carry_out(audit: AuditResult, args: argparse.Namespace, workspace: Workspace) -> list[str]:
    """Fill in the audit, and return the lines that there are to print about saving."""
    if args.max < 1:
        raise InputError(f"`{args.max}` is not a number of fixes", "Give 1 or more.", place="--max")
    for name in args.output:
        check_suffix(Path(name), "--output")
    top = find_top(Path.cwd(), "audit")
    root = find_rootdir("audit")
    require_history(top, "`audit`")
    fixes = _past_fixes(top, args)

    with Progress() as progress, closing(SharedRuns(root, progress.announce)) as runs:
        saver = None
        if args.save:
            saver = ContractSaver(at_rootdir(workspace, root, args.cases), runs)
        on_guarded = saver.save if saver else None
        auditor = Auditor(audit, top, runs, progress, on_guarded)
        try:
            auditor.run(fixes, args.max)
        except KeyboardInterrupt:
            audit.is_interrupted = True
    if saver:
        saved = [fix for fix in audit.fixes if fix.saved]
        return [*saver.problems, f"Saved {plural(len(saved), 'new contract')}."]
    if audit.with_verdict("guarded") and not args.json and not on_github():
        return ["To keep the guarded fixes as contracts, add --save."]
    return []


def _past_fixes(top: Path, args: argparse.Namespace) -> Iterable[PastFix]:
    """Return the fixes in the range, each found when it is needed. Raises InputError for none."""
    fixes = FixFinder(top, args.grep).find(args.range)
    try:
        first = next(fixes)
    except StopIteration:
        remedy = "Say with --grep how this project's messages name a fix."
        raise InputError(f"no commit in {args.range} says that it is a fix", remedy) from None
    return chain([first], fixes)


def _write(audit: AuditResult, path: Path) -> None:
    """Write the audit to a file, in the format that its suffix names."""
    pieces: Iterable[str]
    if path.suffix.lower() == ".html":
        from pytest_failuremap._kinds.regression.audit.page import page_pieces  # it brings Jinja

        pieces = page_pieces(audit)
    elif path.suffix.lower() == ".md":
        pieces = markdown_lines(audit)
    else:
        pieces = [json.dumps(audit.to_json(), indent=2), "\n"]
    with replacing(path) as stream:
        for piece in pieces:
            stream.write(piece.encode("utf-8", "backslashreplace"))
