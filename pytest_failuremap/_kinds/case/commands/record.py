"""Run cases, and write them as published JSON records.

Each variant becomes one file in the output folder. A case is refused if its wrong stages pass, if
its repair fails, or if it differs between runs.
"""

from __future__ import annotations

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path

from pytest_failuremap._contracts.workspace import Workspace, add_limit_options, add_repairs_option
from pytest_failuremap._files.access import absolute, write_text
from pytest_failuremap._kinds.case.authoring.plain_run import PlainRunner
from pytest_failuremap._kinds.case.authoring.publish import Record, record_case, variant_key
from pytest_failuremap._kinds.case.authoring.standalone import Refusal
from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._model.names import slug
from pytest_failuremap._model.text import one_line, plural

from ._shared import add_path_argument, cases_in, refuse_to_replace

# The stem of a variant's record, such as `PG-001-n2`.
_VARIANT_NAME = re.compile(r"(?P<case>.+)-n-?[0-9]+")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_path_argument(parser)
    parser.add_argument("--output", metavar="DIR", required=True, help="the folder to write to")
    parser.add_argument("--open", action="store_true", help="leave the repair out")
    add_repairs_option(parser)
    add_limit_options(parser)


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    cases = list(cases_in(workspace))
    published = {variant_key(case) for case in cases if case.is_published}
    folder = _OutputFolder(absolute(args.output), cases, workspace)
    plain_runner = PlainRunner(workspace.context)
    recorded = []
    refused = 0
    for case in cases:
        try:
            records = record_case(case, plain_runner, is_open=args.open, published=published)
            folder.write(case, records)
        except Refusal as refusal:
            refused += 1
            print(one_line(f"{case.id} was not recorded: {refusal}"), flush=True)
        else:
            recorded.append(case)

    show = workspace.context.show
    for path in folder.dropped_variants(recorded):
        note = f"{show(path)} is an earlier record of a variant that is gone, and was left as it is"
        print(one_line(f"warning: {note}. Delete it, unless it is still wanted."))
    summary = f"Wrote {plural(len(folder.written), 'record')} to {show(folder.path)}"
    if refused:
        summary += f", and refused {plural(refused, 'case')}"
    print(one_line(f"{summary}."))
    return 1 if refused else 0


class _OutputFolder:
    """Writes records, and replaces nothing but an earlier record of the same id."""

    def __init__(self, path: Path, cases: list[Case], workspace: Workspace) -> None:
        self.path = path
        self.written: set[Path] = set()
        self._workspace = workspace
        self._inputs = {case.path for case in cases}
        # Which case each file is for. Stems are kept in lower case, as some file systems ignore it.
        self._case_ids_by_stem: dict[str, str] = {}
        for case in cases:
            self._case_ids_by_stem.setdefault(slug(case.id).casefold(), case.id)

    def write(self, case: Case, records: list[Record]) -> None:
        """Write all of a case's records, or raise Refusal and write none."""
        paths = [self._claim(case, record["id"]) for record in records]
        for path, record in zip(paths, records, strict=True):
            write_text(path, json.dumps(record, indent=2, ensure_ascii=False) + "\n")
            self.written.add(path)

    def dropped_variants(self, cases: list[Case]) -> Iterator[Path]:
        """Find the earlier records of variants that these cases no longer have."""
        names = {slug(case.id) for case in cases}
        for path in sorted(self.path.glob("*-n*.json")):
            match = _VARIANT_NAME.fullmatch(path.stem)
            is_unclaimed = path.stem.casefold() not in self._case_ids_by_stem
            if match and match["case"] in names and is_unclaimed and _id_of_record(path):
                yield path

    def _claim(self, case: Case, record_id: str) -> Path:
        """Reserve a record's file for a case, and return it. Raises Refusal if it is another's."""
        path = self.path / f"{slug(record_id)}.json"
        refuse_to_replace(path, self._inputs, self._workspace)
        owner = self._case_ids_by_stem.setdefault(path.stem.casefold(), case.id)
        if owner != case.id:
            raise Refusal(f"{owner} needs the file {path.name} too. Rename one.")
        if path.is_file() and _id_of_record(path) != record_id:
            problem = f"{self._workspace.context.show(path)} holds something else"
            raise Refusal(f"{problem}. Move it, or choose another --output.")
        return path


def _id_of_record(path: Path) -> object:
    """The id of the published record in a file, or None if it holds anything else."""
    try:
        data = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    if isinstance(data, dict) and "implementations" in data:
        return data.get("id")
    return None
