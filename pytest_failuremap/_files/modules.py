"""Finds the files that may hold modules. This runs in child processes too."""

import os
from pathlib import Path


def module_files(root: Path, dotted: str) -> tuple[Path, ...]:
    """Return the files that may hold a module under one import root, in Python's order.

    An empty name stands for the package that `root` itself is.
    """
    if not dotted:
        return (root / "__init__.py",)
    stem = root.joinpath(*dotted.split("."))
    return stem / "__init__.py", stem.with_name(f"{stem.name}.py")


def subfolders_and_files(folder: Path) -> tuple[list[str], list[str]]:
    """List the names of what is directly in a folder. Both lists are empty if it cannot be read."""
    for _, subfolders, files in os.walk(folder):
        return subfolders, files
    return [], []
