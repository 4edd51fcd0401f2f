"""Checks that a run imported the project's own code, and not some other copy of it.

A module that the project has a source for must come from that file, or from one with the same text.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pytest_failuremap._files.modules import module_files
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import command
from pytest_failuremap._project.config import Project, find_project, is_configured
from pytest_failuremap._project.context import Context

from .copies import first_difference, is_same_file, stale_bytecode
from .project_folders import ProjectFolders

# pytest imports every `conftest.py` under that one name, and we are no part of what is judged.
_NOT_COMPARED = sys.stdlib_module_names | {"conftest", __name__.partition(".")[0]}


class _Lookups:
    """What the checks of one run have found out, so that none of it is looked up twice."""

    def __init__(self, root: Path) -> None:
        self.cleared: set[tuple[object, ...]] = set()
        """The modules that have passed, each with all that its comparison depended on."""
        self.folders_by_root: dict[Path, ProjectFolders] = {}


class _ContractProject(NamedTuple):
    """The project that a contract belongs to. In a monorepo it need not be that of the run."""

    root: Path
    pythonpath: Sequence[Path]


class OriginCheck:
    """Compares the modules that one contract's code loaded with the project's files.

    `folder` is the contract's. `neighbours` are the folders whose modules it is meant to get even
    if the project has others of the same names.
    """

    def __init__(self, context: Context, folder: Path, neighbours: Sequence[Path] = ()) -> None:
        self._context = context
        self._settings = context.settings
        self._lookups = context.shared(_Lookups)
        self._folder = folder
        self._neighbours = neighbours

    def require_own(self, modules: Mapping[str, str], named: str = "") -> None:
        """Raise InputError if a loaded module stands in for one of the project's.

        `modules` gives each one's file by its name. `named` is the module that the contract names
        as the code under test, if it names one.
        """
        compared = self._possibly_own(modules) | {_top(named)}
        for name, file in sorted(modules.items()):
            is_named = _top(name) == _top(named)
            key = (name, file, is_named, self._folder, *self._neighbours)
            if _top(name) in compared and key not in self._lookups.cleared:
                self._compare(name, Path(file), is_named=is_named)
                self._lookups.cleared.add(key)

    def own_sources(self, modules: Mapping[str, str]) -> dict[Path, Path]:
        """Map each loaded file that is the project's, or a copy of one, to the project's file."""
        compared = self._possibly_own(modules)
        sources = {}
        for name, file in modules.items():
            if _top(name) in compared and file.endswith(".py"):
                own = self._own_source(name, Path(file), is_named=False)
                if own:
                    sources[Path(file)] = own
        return sources

    def _possibly_own(self, modules: Mapping[str, str]) -> set[str]:
        """Return those top-level names of the modules for which the project has a file or folder.

        This is a quick way to rule out a library's many modules.
        """
        tops = {_top(name) for name in modules} - _NOT_COMPARED
        return {top for top in tops if self._has_name(top)}

    def _has_name(self, top: str) -> bool:
        for folder in (*self._project.pythonpath, *self._neighbours):
            stem = os.path.join(folder, top)
            if os.path.isdir(stem) or os.path.isfile(f"{stem}.py"):
                return True
        return bool(self._folders.holding(top))

    def _compare(self, name: str, loaded: Path, *, is_named: bool) -> None:
        """Raise InputError if one loaded module stands in for the project's own."""
        own = self._own_source(name, loaded, is_named=is_named)
        if own is None:
            if is_named:
                self._require_a_library(name, loaded)
        elif is_same_file(own, loaded):
            self._require_fresh_bytecode(name, loaded)
        else:
            self._require_a_true_copy(name, own, loaded)

    def _require_a_library(self, name: str, loaded: Path) -> None:
        """Raise InputError unless a module for which the project has no source is a library's.

        It is not if it came from another project of the run, or from an old install of this one.
        """
        show = self._context.show
        if self._is_from_another_project(name, loaded):
            problem = f"`{name}` was loaded from another project, {show(loaded)}"
            raise InputError(problem, self._run_it_alone())
        is_source = loaded.suffix == ".py"
        if is_source and self._folders.is_leftover(_import_root(name, loaded), _top(name)):
            problem = f"`{name}` was loaded from {show(loaded)}, an install of this project"
            problem += f", which has no `{_top(name)}` to compare it with"
            raise InputError(problem, "Install it from this folder with `pip install -e .`")

    def _require_fresh_bytecode(self, name: str, loaded: Path) -> None:
        show = self._context.show
        cache = stale_bytecode(loaded)
        if cache:
            problem = f"`{name}` ran from the bytecode of an older {show(loaded)}"
            raise InputError(problem, f"Delete {show(cache)}.")

    def _require_a_true_copy(self, name: str, own: Path, loaded: Path) -> None:
        """Refuse a module from outside the project, unless it has the same text as the own one."""
        show = self._context.show
        if _top(name) in sys.stdlib_module_names:
            problem = f"`{name}` is the standard library's module, and not {show(own)}"
            raise InputError(problem, "Name the file by its path, or rename it.")
        differing = first_difference(own, loaded)
        if differing is None:
            return
        problem = f"`{name}` was loaded from {show(loaded)}"
        if differing.exists():
            problem += f", a copy that differs from {show(differing)}"
        else:
            problem += f", but the project has no {show(differing)}"
        raise InputError(problem, self._remedy(name, own))

    def _own_source(self, name: str, loaded: Path, *, is_named: bool) -> Path | None:
        """Return the project's file for a loaded module. None if the module is not the project's.

        The file may not exist, if the project has the package and no longer this module. `is_named`
        says that the contract names the package as its code under test. Then it is the project's
        even if a library of the same name was loaded.
        """
        if _is_source_in(self._neighbours, name, loaded):
            return loaded
        root, pythonpath = self._project
        own = _first_source([*pythonpath, root, *self._neighbours], name)
        if own:
            return own
        if _top(name) in sys.stdlib_module_names:
            return None

        folders = self._folders
        own = _first_source([root / "src"], name)
        if own is None:
            # With no usual place to prefer, any of the project's files of this name will do.
            if _is_source_in(folders.holding(_top(name)), name, loaded):
                return loaded
            own = _first_source(folders.holding(_top(name)), name)
        if own is None or is_named or is_same_file(own, loaded):
            return own
        # `src/redis.py` may be the project's `src.redis`, which wraps the library of that name.
        return None if folders.is_dependency(_import_root(name, loaded), _top(name)) else own

    @cached_property
    def _folders(self) -> ProjectFolders:
        root = self._project.root
        return self._lookups.folders_by_root.setdefault(root, ProjectFolders(root))

    @cached_property
    def _project(self) -> _ContractProject:
        """The nearest configured folder above the contract, or else the run's own project."""
        for folder in (self._folder, *self._folder.parents):
            if self._settings.root.is_relative_to(folder):
                break
            if is_configured(folder):
                project = find_project(folder)
                if project.root != folder:
                    project = Project(folder, {})
                return _ContractProject(folder, project.paths("pythonpath"))
        return _ContractProject(self._settings.root, self._settings.pythonpath)

    def _is_from_another_project(self, name: str, loaded: Path) -> bool:
        """Whether a contract outside the run's rootdir got a module from within it.

        Given two projects, pytest takes the first one's configuration for both.
        """
        if self._project.root.is_relative_to(self._settings.root):
            return False
        return _is_source_in([*self._settings.pythonpath, self._settings.root], name, loaded)

    def _remedy(self, name: str, own: Path) -> str:
        """Say how to make an import of `name` give the project's own file."""
        root = self._settings.root
        folder = _import_root(name, own)
        if self._project.root != root:
            return self._run_it_alone()
        if folder in (root, *self._settings.pythonpath, *self._neighbours):
            return "Something imported that one first. Uninstall it, or rename one of the two."
        return (
            f"Add {os.path.relpath(folder, root)} to pytest's `pythonpath`, "
            "or install the project from this folder with `pip install -e .`"
        )

    def _run_it_alone(self) -> str:
        """Word the remedy of running the contract's project by itself."""
        rootdir = f"--rootdir={self._context.show(self._project.root)}"
        alone = command("pytest", "--failuremap", rootdir, self._context.show(self._folder))
        return f"A run has one import path, so run this project alone: {alone}"


def _top(name: str) -> str:
    """Return the top-level package of a dotted name."""
    return name.partition(".")[0]


def _first_source(folders: Sequence[Path], name: str) -> Path | None:
    """Return a module's file in the first folder that has it, or None.

    If a folder has its package and not the module, return the file that is missing there.
    """
    *package, last = name.split(".")
    for folder in folders:
        source = _source_in(folder, name)
        if source:
            return source
        if package and os.path.isfile(os.path.join(folder, *package, "__init__.py")):
            return folder.joinpath(*package, f"{last}.py")
    return None


def _is_source_in(folders: Sequence[Path], name: str, file: Path) -> bool:
    """Whether importing `name` from one of these folders gives `file`."""
    for folder in folders:
        source = _source_in(folder, name)
        if source and is_same_file(source, file):
            return True
    return False


def _source_in(folder: Path, name: str) -> Path | None:
    """Return the file that importing `name` from this folder gives, or None."""
    for file in module_files(folder, name):
        if os.path.isfile(file):
            return file
    return None


def _import_root(name: str, file: Path) -> Path:
    """Return the folder from which importing `name` leads to `file`."""
    depth = name.count(".")
    if file.stem == "__init__":
        depth += 1
    return file.parents[min(depth, len(file.parents) - 1)]
