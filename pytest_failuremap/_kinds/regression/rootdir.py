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
    """pytest's rootdir. Without any configuration, the top of the repository."""
    top = find_top(Path.cwd(), place)
    root = find_project(Path.cwd()).root
    return (root if is_configured(root) else top).resolve()


def at_rootdir(workspace: Workspace, root: Path, cases: str | None) -> Workspace:
    """The workspace in which new contracts go: the one that was named, or the rootdir's."""
    if cases or workspace.project.paths("failuremap_paths"):
        return workspace
    return workspace.at(str(root / "cases"))


def require_one_rootdir(change: ProposedChange) -> None:
    """Refuse a change whose tests have their pytest settings in a folder below the rootdir."""
    if find_configuration(Disk(), change.root):
        return
    for path in filter(change.layout.is_test_module, change.paths):
        if project := find_configuration(Disk(), (change.root / path).parent):
            folder = relative(project.root, Path.cwd())
            problem = f"{path} belongs to the project in {folder}, which has pytest's settings"
            raise InputError(problem, "Run this command there.")
