"""Write prompts for a model, as JSON Lines.

Each line has a case's id, contract, signature and broken source, and none of its checks, expected
values or repair. No code is run.
"""

from __future__ import annotations

import argparse
import json
import sys

from pytest_failuremap._contracts.workspace import Workspace
from pytest_failuremap._files.access import absolute, write_text
from pytest_failuremap._kinds.case.authoring.prompts import task_of
from pytest_failuremap._model.text import one_line, plural

from ._shared import add_path_argument, cases_in, refuse_to_replace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_path_argument(parser)
    parser.add_argument("--output", metavar="FILE", help="default: standard output")


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    lines = []
    inputs = set()
    for case in cases_in(workspace):
        inputs.add(case.path)
        lines.append(json.dumps(task_of(case)) + "\n")
    if args.output is None:
        sys.stdout.writelines(lines)
        return 0
    target = absolute(args.output)
    refuse_to_replace(target, inputs, workspace)
    write_text(target, "".join(lines))
    print(one_line(f"Wrote {plural(len(lines), 'task')} to {workspace.context.show(target)}."))
    return 0
