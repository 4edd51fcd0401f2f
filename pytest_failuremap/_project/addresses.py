"""Where the code under test lives. The gate lets that code change, but not be swapped for other.

A dotted name is not enough, since a copy earlier on the import path answers to it too.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pytest_failuremap._files.access import Tree, relative
from pytest_failuremap._files.modules import module_files

from .context import Context
from .settings import Settings

Address = Mapping[str, Any]


class RevisionContext(Context):
    """One side of a comparison. `other` holds the files of the other side."""

    as_run: Context | None = None
    """On the working tree's side, the context with this run's options, which this one lacks."""

    def __init__(
        self, settings: Settings, tree: Tree, other: Tree, is_ignored: Callable[[Path], bool]
    ) -> None:
        super().__init__(settings, tree)
        self.other = other
        self.is_ignored = is_ignored


def installed_source(context: Context) -> Path:
    """The last place to look for a module: such a project installs it, with no `pythonpath`."""
    return context.settings.root / "src"


def module_source(context: Context, module: str, *also_in: Path) -> Path | None:
    """None for a module that is not the project's own."""
    roots = (*also_in, installed_source(context))
    files = (file for root in roots for file in module_files(root, module))
    return context.module_file(module) or next(filter(context.tree.is_file, files), None)


def address_of(context: Context, file: Path | None, module: str, name: str) -> Address:
    """As JSON data. A module goes by its name only if git cannot hold it: it is installed, say, or
    is built into an ignored folder."""
    only_here = False
    if file and isinstance(context, RevisionContext):
        is_here, is_there = context.tree.is_file(file), context.other.is_file(file)
        if module and is_here != is_there and context.is_ignored(file):
            file = None
        else:
            only_here = is_here and not is_there
    target = relative(file, context.settings.root) if file else module
    return {"target": target, "name": name, "only_here": only_here}


def is_same_function(old: Address, new: Address) -> bool:
    """A file has moved only if the old one is gone and the new one was not there before."""
    has_moved = old["only_here"] and new["only_here"]
    return bool(old["name"] == new["name"] and (old["target"] == new["target"] or has_moved))


def format_address(address: Address) -> str:
    return ":".join(filter(None, (address["target"], address["name"])))
