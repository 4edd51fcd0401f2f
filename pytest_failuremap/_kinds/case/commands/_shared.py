"""Helpers for the commands that turn the cases at a path into files."""

from __future__ import annotations

import argparse
import os
from collections.abc import Collection, Iterator
from pathlib import Path

from pytest_failuremap._contracts.workspace import Workspace
from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._model.errors import InputError


def add_path_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cases", metavar="PATH", help="a file of cases, or a folder of them")


def cases_in(workspace: Workspace) -> Iterator[Case]:
    """Yield the cases, and pass over other kinds. Finding no case at all is an error."""
    has_case = False
    for contract in workspace.contracts():
        if isinstance(contract, Case):
            has_case = True
            yield contract
    if not has_case:
        place = ", ".join(workspace.context.show(path) for path in workspace.paths)
        raise InputError("there is no case here", "Check the path.", place=place)


def refuse_to_replace(target: Path, inputs: Collection[Path], workspace: Workspace) -> None:
    """Raise InputError if the output file `target` is one of the files that are being read."""
    if target.exists() and any(os.path.samefile(target, path) for path in inputs):
        problem = "the output would replace this file, which is being read"
        raise InputError(problem, "Choose another --output.", place=workspace.context.show(target))
