"""Divide cases into parts, such as train and test, keeping related ones together.

Cases that share a family or an evaluation_group, directly or through others, land in one part.
Each part is written as NAME.jsonl. The result depends on the seed, never on the order of files.
"""

from __future__ import annotations

import argparse
import sys

from pytest_failuremap._contracts.workspace import Workspace
from pytest_failuremap._files.access import absolute, write_text
from pytest_failuremap._kinds.case.authoring.split import (
    linked_groups,
    parse_ratios,
    split,
    split_record_of,
)
from pytest_failuremap._model.text import one_line, plural

from ._shared import add_path_argument, cases_in, refuse_to_replace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_path_argument(parser)
    parser.add_argument(
        "--ratios",
        metavar="NAME=SHARE,...",
        default="train=0.8,test=0.2",
        help="default: %(default)s",
    )
    parser.add_argument("--seed", metavar="N", type=int, default=0, help="default: %(default)s")
    parser.add_argument("--output", metavar="DIR", required=True, help="the folder to write to")


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    ratios = parse_ratios(args.ratios)
    members = []
    inputs = set()
    for case in cases_in(workspace):
        inputs.add(case.path)
        members.append(split_record_of(case))
    paths = {name: absolute(args.output) / f"{name}.jsonl" for name in ratios}
    for path in paths.values():
        refuse_to_replace(path, inputs, workspace)
    groups = linked_groups(members)
    for name, part in split(groups, ratios, args.seed).items():
        write_text(paths[name], "".join(f"{member.line}\n" for member in part))
        share = f"{plural(len(part), 'case')} ({len(part) / len(members):.0%})"
        print(one_line(f"{workspace.context.show(paths[name])}: {share}"))
        if not part:
            reason = f"the cases form only {plural(len(groups), 'group')}"
            print(f"warning: {name} is empty, as {reason}", file=sys.stderr)
    return 0
