"""Notes the file and name (the address) of the code under test, for the gate to compare.

The gate lets that code change, but a contract must go on testing the same function. A dotted name
is not enough to tell, since it may come to mean a copy that is earlier on the import path.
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
"""Where a function lives, as JSON data within a contract's terms. See `address_of`."""


class RevisionContext(Context):
    """The context of one side of the gate's comparison: the merge base, or the working tree.

    `other` holds the files of the other side, and `is_ignored` says whether git ignores a path.
    """

    as_run: Context | None = None
    """The context in which the checks really run, with options such as `--failuremap-repairs` that
    this one ignores. None on the merge base's side."""

    def __init__(
        self, settings: Settings, tree: Tree, other: Tree, is_ignored: Callable[[Path], bool]
    ) -> None:
        super().__init__(settings, tree)
        self.other = other
        self.is_ignored = is_ignored


def installed_source(context: Context) -> Path:
    """Return the project's `src` folder, which is the last place to look for a module.

    A project with that layout installs its package, and so does not list `src` in `pythonpath`.
    """
    return context.settings.root / "src"


def module_source(context: Context, module: str, *also_in: Path) -> Path | None:
    """Find a module's file under the import roots, then `also_in`, then `src`.

    None for a module that is not the project's own.
    """
    under_import_root = context.module_file(module)
    if under_import_root:
        return under_import_root
    for root in (*also_in, installed_source(context)):
        for file in module_files(root, module):
            if context.tree.is_file(file):
                return file
    return None


def address_of(context: Context, file: Path | None, module: str, name: str) -> Address:
    """Make the address of the function `name`, which is in `file` or else in `module`.

    Its `target` is the file's path from the project's root. It is the module's name only where git
    cannot hold the file: it is installed, say, or is built into an ignored folder. `only_here` says
    that the other side of the comparison has no such file.
    """
    only_here = False
    if file and isinstance(context, RevisionContext):
        is_here = context.tree.is_file(file)
        is_there = context.other.is_file(file)
        # An ignored file, such as a build's output, is on disk but in no commit.
        if module and is_here != is_there and context.is_ignored(file):
            file = None
        else:
            only_here = is_here and not is_there
    target = relative(file, context.settings.root) if file else module
    return {"target": target, "name": name, "only_here": only_here}


def is_same_function(old: Address, new: Address) -> bool:
    """Whether two addresses name one function, in the same file or in a file that has moved.

    A file has moved only if the old one is gone and the new one was not there before.
    """
    has_moved = old["only_here"] and new["only_here"]
    return bool(old["name"] == new["name"] and (old["target"] == new["target"] or has_moved))


def format_address(address: Address) -> str:
    """Spell an address for a message, as in `shop/paging.py:page_count`."""
    parts = (address["target"], address["name"])
    return ":".join(part for part in parts if part)
