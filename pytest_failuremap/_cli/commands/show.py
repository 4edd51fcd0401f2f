"""Show a contract in the terminal, or a case as YAML for editing. No code is run."""

from __future__ import annotations

import argparse
import io
import sys
import textwrap
from collections.abc import Iterator

from pytest_failuremap._contracts.contract import Contract
from pytest_failuremap._contracts.marks import standing_of
from pytest_failuremap._contracts.workspace import Workspace, add_cases_option, add_repairs_option
from pytest_failuremap._documents.yaml_writer import to_yaml
from pytest_failuremap._kinds.case.authoring.short_form import short_form
from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._kinds.case.describe import recorded_tables
from pytest_failuremap._model.exhibits import Code, Exhibit, Table, Text
from pytest_failuremap._model.text import labelled_rows, one_line, table_lines

_WIDTH = 96


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")
    add_cases_option(parser)
    add_repairs_option(parser)
    parser.add_argument("--yaml", action="store_true", help="print a case in the short form")


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    if args.yaml:
        text = to_yaml(short_form(workspace.find(args.id, Case)))
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # the output is meant to be saved as a file
        sys.stdout.write(text)
        return 0

    contract = workspace.find(args.id)
    workspace.context.ledger(contract.path.parent)  # raises if it cannot be read
    exhibits = list(contract.describe())
    if isinstance(contract, Case):
        exhibits += recorded_tables(contract)
    heading = f"{contract.id}: {contract.title}" if contract.title else contract.id
    print(one_line(heading))
    print(*labelled_rows(_facts(contract)), sep="\n")
    for exhibit in exhibits:
        lines = list(_exhibit_lines(exhibit))
        if lines:
            print(f"\n{one_line(exhibit.title)}")
        for line in lines:
            print(one_line(f"  {line}").rstrip())
    return 0


def _facts(contract: Contract) -> list[tuple[str, str]]:
    """Return the labelled rows that go under the heading, without those that are empty."""
    facts = {
        "kind": contract.kind,
        "state": standing_of(contract),
        "category": contract.category,
        "family": contract.family,
        "file": f"{contract.document.shown_path}:{contract.document.line}",
    }
    return [(label, text) for label, text in facts.items() if text]


def _exhibit_lines(exhibit: Exhibit) -> Iterator[str]:
    """Yield an exhibit as lines for a terminal. A plot has none."""
    if isinstance(exhibit, Text):
        for paragraph in exhibit.text.split("\n"):
            yield from textwrap.wrap(paragraph, _WIDTH) or [""]
    elif isinstance(exhibit, Code) and exhibit.text.strip():
        yield from exhibit.text.strip("\n").split("\n")
    elif isinstance(exhibit, Table) and exhibit.rows:
        yield from table_lines([exhibit.header, *exhibit.rows])
