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
_WIDEST = 60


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
    rows, errors = [], []
    for found in workspace.read():
        if isinstance(found, InputError):
            errors.append(str(found))
            continue
        try:
            workspace.context.ledger(found.path.parent)
        except InputError as error:  # without its ledger, a contract's state is not known
            errors.append(str(error))
            continue
        row = _row(found)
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


def _row(contract: Contract) -> dict[str, Any]:
    return {
        "id": contract.id,
        "kind": contract.kind,
        "state": standing_of(contract),
        "category": contract.category,
        "family": contract.family,
        "title": contract.title,
        "path": contract.document.shown_path,
    }


def _is_wanted(row: dict[str, Any], args: argparse.Namespace) -> bool:
    for key in ("state", "kind"):
        if getattr(args, key) not in (None, row[key]):
            return False
    for key in ("category", "family"):
        text = getattr(args, key) or ""
        if text.casefold() not in row[key].casefold():
            return False
    return True


def _table(rows: Sequence[dict[str, Any]]) -> list[str]:
    """Lay out the rows, without the columns that none of them fills."""
    keys = [key for key in _COLUMNS if any(row[key] for row in rows)]
    table = [[key.upper() for key in keys]]
    for row in rows:
        table.append([_cell(key, row[key]) for key in keys])
    return table_lines(table)


def _cell(key: str, text: str | None) -> str:
    shown = one_line(text or "-")
    return shown if key == "id" else clip(shown, _WIDEST)
