"""Run cases, and write them as published JSON records.

Each variant becomes one file in the output folder. A case is refused if its wrong stages pass, if
its repair fails, or if it differs between runs.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from ...._contracts.workspace import Workspace, add_limit_options, add_repairs_option
from ...._files.access import absolute, write_text
from ...._model.names import slug
from ...._model.text import one_line, plural
from ..authoring.plain_run import PlainRunner
from ..authoring.publish import identity, record_case
from ..authoring.standalone import Refusal
from ._shared import add_path_argument, cases_in, refuse_to_replace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_path_argument(parser)
    parser.add_argument("--output", metavar="DIR", required=True, help="the folder to write to")
    parser.add_argument("--open", action="store_true", help="leave the repair out")
    add_repairs_option(parser)
    add_limit_options(parser)


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    cases, folder = list(cases_in(workspace)), absolute(args.output)
    given = {identity(case) for case in cases if case.is_published}
    inputs = {case.path for case in cases}
    # Folded, as some file systems would make one file of two such names.
    owners = {slug(case.id).casefold(): case.id for case in reversed(cases)}
    written = refused = 0
    witness = PlainRunner(workspace.context)
    for case in cases:
        try:
            records = record_case(case, witness, is_open=args.open, given=given)
            paths = [folder / f"{slug(record['id'])}.json" for record in records]
            for path, record in zip(paths, records, strict=True):
                refuse_to_replace(path, inputs, workspace)
                if (owner := owners.setdefault(path.stem.casefold(), case.id)) != case.id:
                    raise Refusal(f"{owner} needs the file {path.name} too. Rename one.")
                if path.is_file() and _id_of_record(path) != record["id"]:
                    problem = f"{workspace.context.show(path)} holds something else"
                    raise Refusal(f"{problem}. Move it, or choose another --output.")
        except Refusal as refusal:
            refused += 1
            print(one_line(f"{case.id} was not recorded: {refusal}"), flush=True)
            continue
        for path, record in zip(paths, records, strict=True):
            write_text(path, json.dumps(record, indent=2, ensure_ascii=False) + "\n")
        written += len(records)
    summary = f"Wrote {plural(written, 'record')} to {workspace.context.show(folder)}"
    print(one_line(summary + (f", and refused {plural(refused, 'case')}." if refused else ".")))
    return 1 if refused else 0


def _id_of_record(path: Path) -> object:
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    return found.get("id") if isinstance(found, dict) and "implementations" in found else None
