"""List contracts with their state, category and family. No code is run."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Sequence
from typing import Any, get_args

from pytest_failuremap._contracts.contract import Contract
from pytest_failuremap._contracts.marks import standing_of
from pytest_failuremap._contracts.workspace import Workspace, add_cases_option, add_repairs_option
from pytest_failuremap._model.check_id import Standing
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import clip, one_line, table_lines

_COLUMNS = ("id", "kind", "state", "category", "family", "title")
_WIDEST_CELL = 60

_Row = dict[str, Any]
"""A contract's text for each of the columns, and its `path`. `state` may be None."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_cases_option(parser)
    parser.add_argument(
        "cases", metavar="PATH", nargs="?", default=argparse.SUPPRESS, help="the same as --cases"
    )
    add_repairs_option(parser)
    parser.add_argument("--state", choices=get_args(Standing), help="only contracts in this state")
    parser.add_argument("--kind", help="only contracts of this kind")
    parser.add_argument("--category", metavar="TEXT", help="only where the category holds this")
    parser.add_argument("--family", metavar="TEXT", help="only where the family holds this")
    parser.add_argument("--json", action="store_true", help="print a JSON list")


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    rows = []
    errors = []
    for contract in workspace.read():
        if isinstance(contract, InputError):
            errors.append(str(contract))
            continue
        try:
            workspace.context.ledger(contract.path.parent)
        except InputError as error:  # without its ledger, a contract's state is not known
            errors.append(str(error))
            continue
        row = _row(contract)
        if _is_wanted(row, args):
            rows.append(row)

    if args.json:
        print(json.dumps(rows, indent=2))
    elif rows:
        print(*_table(rows), sep="\n")
    else:
        print("No contracts match.")
    for text in dict.fromkeys(errors):
        print(f"error: {one_line(text)}", file=sys.stderr)
    return 2 if errors else 0


def _row(contract: Contract) -> _Row:
    return {
        "id": contract.id,
        "kind": contract.kind,
        "state": standing_of(contract),
        "category": contract.category,
        "family": contract.family,
        "title": contract.title,
        "path": contract.document.shown_path,
    }


def _is_wanted(row: _Row, args: argparse.Namespace) -> bool:
    """Whether a row passes the filters that the options give."""
    for key in ("state", "kind"):
        wanted = getattr(args, key)
        if wanted is not None and wanted != row[key]:
            return False
    for key in ("category", "family"):
        wanted_part = getattr(args, key) or ""
        if wanted_part.casefold() not in row[key].casefold():
            return False
    return True


def _table(rows: Sequence[_Row]) -> list[str]:
    """Lay out the rows, without the columns that none of them fills."""
    columns = []
    for column in _COLUMNS:
        if any(row[column] for row in rows):
            columns.append(column)
    table = [[column.upper() for column in columns]]
    for row in rows:
        table.append([_cell(column, row[column]) for column in columns])
    return table_lines(table)


def _cell(column: str, text: str | None) -> str:
    """Return a cell's text, cut short if it is long. An id is never cut."""
    shown = one_line(text or "-")
    return shown if column == "id" else clip(shown, _WIDEST_CELL)
