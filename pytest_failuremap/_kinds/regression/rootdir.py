"""Finds the folder in which a command runs the project's tests."""

from __future__ import annotations

from pathlib import Path

from pytest_failuremap._contracts.workspace import Workspace
from pytest_failuremap._files.access import Disk, relative
from pytest_failuremap._git.commands import find_top
from pytest_failuremap._kinds.regression.change.history import ProposedChange
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._project.config import find_configuration, find_project, is_configured


def find_rootdir(place: str) -> Path:
    """Return pytest's rootdir, or the top of the repository if there is no configuration.

    `place` is the option or command to name in the error, if this is no git repository.
    """
    top = find_top(Path.cwd(), place)
    root = find_project(Path.cwd()).root
    if is_configured(root):
        return root.resolve()
    return top.resolve()


def at_rootdir(workspace: Workspace, root: Path, cases: str | None) -> Workspace:
    """Return the workspace for new contracts: the one that was named, or the rootdir's `cases/`."""
    if cases or workspace.project.paths("failuremap_paths"):
        return workspace
    return workspace.at(str(root / "cases"))


def require_one_rootdir(change: ProposedChange) -> None:
    """Refuse a change whose tests have their pytest settings in a folder below the rootdir."""
    if find_configuration(Disk(), change.root):
        return
    for path in change.paths:
        if not change.layout.is_test_module(path):
            continue
        project = find_configuration(Disk(), (change.root / path).parent)
        if project:
            folder = relative(project.root, Path.cwd())
            problem = f"{path} belongs to the project in {folder}, which has pytest's settings"
            raise InputError(problem, "Run this command there.")
