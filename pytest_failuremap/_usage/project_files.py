"""Keeps what a run used of the project's own files, and puts that on a result for the gate."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pytest_failuremap._files.access import relative
from pytest_failuremap._model.result import Result
from pytest_failuremap._node.lookup import SUFFIXES
from pytest_failuremap._project.context import Context
from pytest_failuremap._source.origins import OriginCheck
from pytest_failuremap._usage.child.uses import Use

CODE_SUFFIXES = (".py", *SUFFIXES)

_INSTALLED = frozenset({"site-packages", "dist-packages", "node_modules", "__pycache__", ".git"})
_MARKS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")


class ProjectUses:
    """Gathers what one contract's runs used. The paths that it keeps start at the project's root.

    A file of an installed copy of the project counts as the project's file.
    """

    def __init__(self, context: Context, folder: Path) -> None:
        self.uses: set[Use] = set()
        self._context = context
        self._folder = folder
        self._root = context.settings.root
        # For each module that was loaded from a copy, the project's own file.
        self._own_sources: dict[Path, Path] = {}
        # The name and the file of each module that has been added.
        self._modules: set[tuple[str, str]] = set()
        # The answers of `_find_own_path`.
        self._own_paths: dict[str, str | None] = {}

    def add_modules(self, modules: Mapping[str, str], origins: OriginCheck) -> None:
        """Add a use for each new module, given the file of each loaded one by name.

        This also learns which are installed copies of the project's files. Call it before `add`,
        which needs that to keep what they used.
        """
        new = {}
        for name, file in modules.items() - self._modules:
            if name.partition(".")[0] not in sys.stdlib_module_names:
                new[name] = file
        self._modules.update(modules.items())
        for loaded, own in origins.own_sources(new).items():
            if loaded != own:
                self._own_sources[loaded] = own
                self._own_paths.clear()
        self.add(Use("loading", "module", file, name) for name, file in new.items() if file)

    def add(self, uses: Iterable[Use]) -> None:
        """Keep the uses that are about the project's files. Their paths must be absolute.

        A file on a command line is dropped too, if it may be the program under test.
        """
        for use in uses:
            path = self._own_path(use.path)
            # For a use by a module's top level, `name` is that module's file.
            is_asked_at_top_level = use.role == "loading" and use.line > 0
            name = self._own_path(use.name) if is_asked_at_top_level else use.name
            if path is None or name is None:
                continue
            if use.how == "pass" and self._is_program(path):
                continue
            self.uses.add(use._replace(path=path, name=name))

    def added_to(self, result: Result) -> Result:
        """Return the result with the uses so far, and with two lists that are drawn from them.

        `reads` has the files and folders that judges read, and `imports` the modules that they
        looked for and did not find.
        """
        if not self.uses:
            return result
        reads = set()
        imports = set()
        for use in self.uses:
            if use.role == "judge" and use.how == "miss":
                imports.add(use.path)
            elif use.role == "judge" and use.how in ("open", "pass", "list"):
                reads.add(as_read(use))
        return replace(
            result, reads=sorted(reads), imports=sorted(imports), _uses=sorted(self.uses)
        )

    def _own_path(self, path: str) -> str | None:
        if path not in self._own_paths:
            self._own_paths[path] = self._find_own_path(Path(path))
        return self._own_paths[path]

    def _find_own_path(self, path: Path) -> str | None:
        """Spell an absolute path from the project's root. None if it is not the project's."""
        if not path.is_absolute():
            return None
        path = self._original_of(path)
        for root, top in self._roots_and_tops:
            for spelling in (path, Path(os.path.realpath(path))):
                if spelling.is_relative_to(top) and not _is_installed(spelling, top):
                    return relative(spelling, root)
        return None

    def _original_of(self, path: Path) -> Path:
        """Return the project's file that a module or a package's data is a copy of, or `path`."""
        if not self._own_sources:
            return path
        if path in self._own_sources:
            return self._own_sources[path]
        for folder in path.parents:
            package = self._own_sources.get(folder / "__init__.py")
            if package:
                return package.parent / path.relative_to(folder)
        return path

    @cached_property
    def _roots_and_tops(self) -> list[tuple[Path, Path]]:
        """The project's root with the top of its repository, as spelt and with links followed."""
        roots = dict.fromkeys((self._root, Path(os.path.realpath(self._root))))
        return [(root, _top_of_repository(root)) for root in roots]

    @cached_property
    def _folders_of_contracts(self) -> list[Path]:
        """The folders that are kept for contracts and hold this one, such as `cases/`.

        The project's root is never among them, since it holds the code under test too.
        """
        folders = [self._folder, *self._context.settings.paths, self._root / "cases"]
        ledger = self._context.ledger_path(self._folder)
        if ledger:
            folders.append(ledger.parent)
        holding = [folder for folder in folders if self._folder.is_relative_to(folder)]
        return [folder for folder in holding if folder != self._root]

    def _is_program(self, path: str) -> bool:
        """Whether a file on a command line may be the program under test, and not its data.

        It may if it is source code or executable, and is not kept with the contracts.
        """
        file = self._root / path
        if file.parent == self._folder:
            return False
        if any(file.is_relative_to(folder) for folder in self._folders_of_contracts):
            return False
        return file.suffix in CODE_SUFFIXES or os.access(file, os.X_OK)


def as_read(use: Use) -> str:
    """Spell the path of a file or a folder as `Result.reads` does."""
    return f"{use.path}/" if use.how == "list" else use.path


def _top_of_repository(root: Path) -> Path:
    """Return the nearest folder from `root` upwards that has a `.git`, or else `root`."""
    for folder in (root, *root.parents):
        if (folder / ".git").exists():
            return folder
    return root


def _is_installed(path: Path, top: Path) -> bool:
    """Whether a file lies in an environment, or in another folder that only tools write to."""
    if not _INSTALLED.isdisjoint(path.relative_to(top).parts):
        return True
    for folder in path.parents:
        if folder == top or not folder.is_relative_to(top):
            return False
        if any(os.path.exists(folder / mark) for mark in _MARKS_OF_AN_ENVIRONMENT):
            return True
    return False
