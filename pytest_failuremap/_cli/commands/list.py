"""List contracts with their state, category and family. No code is run."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from typing import Any, get_args

from ..._contracts.contract import Contract
from ..._contracts.workspace import Workspace, add_cases_option, add_repairs_option
from ..._kinds.case.contract import Case
from ..._model.check_id import Standing
from ..._model.errors import InputError
from ..._model.text import clip, one_line

_COLUMNS = ("id", "kind", "state", "category", "family", "title")
_WIDEST = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_cases_option(parser)
    parser.add_argument(
        "cases", metavar="PATH", nargs="?", default=argparse.SUPPRESS, help="the same as --cases"
    )
    add_repairs_option(parser)
    parser.add_argument("--state", choices=get_args(Standing), help="only cases in this state")
    parser.add_argument("--kind", help="only contracts of this kind")
    parser.add_argument("--category", metavar="TEXT", help="only where the category holds this")
    parser.add_argument("--family", metavar="TEXT", help="only where the family holds this")
    parser.add_argument("--json", action="store_true", help="print a JSON list")


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    rows = []
    errors: dict[str, None] = {}
    for found in workspace.read():
        error = found.ledger_error if isinstance(found, Case) else found
        if isinstance(error, InputError):
            errors[str(error)] = None
        elif isinstance(found, Contract) and _is_wanted(row := _row(found), args):
            rows.append(row)
    if args.json:
        print(json.dumps(rows, indent=2))
    else:
        print("\n".join(_table(rows)) if rows else "No contracts match.")
    for text in errors:
        print(f"error: {one_line(text)}", file=sys.stderr)
    return 2 if errors else 0


def _row(contract: Contract) -> dict[str, Any]:
    return {
        "id": contract.id,
        "kind": contract.kind,
        "state": contract.standing,
        "category": contract.category,
        "family": contract.family,
        "title": contract.title,
        "path": contract.document.shown_path,
    }


def _is_wanted(row: dict[str, Any], args: argparse.Namespace) -> bool:
    wanted = vars(args)
    return all(wanted[key] in (None, row[key]) for key in ("state", "kind")) and all(
        (wanted[key] or "").casefold() in row[key].casefold() for key in ("category", "family")
    )


def _table(rows: Sequence[dict[str, Any]]) -> Iterator[str]:
    columns = [
        [key.upper(), *(_cell(key, row[key]) for row in rows)]
        for key in _COLUMNS
        if any(row[key] for row in rows)
    ]
    widths = [max(map(len, column)) for column in columns]
    for cells in zip(*columns, strict=True):
        yield "  ".join(map(str.ljust, cells, widths)).rstrip()


def _cell(key: str, text: str | None) -> str:
    shown = one_line(text or "-").replace("\t", " ")
    return shown if key == "id" else clip(shown, _WIDEST)
