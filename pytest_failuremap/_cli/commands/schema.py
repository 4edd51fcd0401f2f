"""Print the JSON Schema of a kind, for an editor to complete and check against."""

from __future__ import annotations

import argparse
import json

from pytest_failuremap._contracts.workspace import Workspace
from pytest_failuremap._documents.validation import with_common_keys
from pytest_failuremap._kinds.case.contract import PUBLISHED_SCHEMA
from pytest_failuremap._ledger.model import LEDGER_SCHEMA
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import suggestion


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "a kind, such as case or regression; or record (the published form) or ledger"
    parser.add_argument("kind", metavar="KIND", help=text)


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    schemas = {"record": PUBLISHED_SCHEMA, "ledger": LEDGER_SCHEMA}
    for kind in workspace.kinds:
        schemas[kind.kind] = with_common_keys(kind.kind, kind.schema)
    if args.kind not in schemas:
        remedy = suggestion(args.kind, schemas) or f"Use {', '.join(sorted(schemas))}."
        raise InputError(f"there is no kind `{args.kind}`", remedy)
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    print(json.dumps({**dialect, **schemas[args.kind]}, indent=2))
    return 0
