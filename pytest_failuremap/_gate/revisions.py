"""The two sides of a comparison, each under the pytest configuration that is stored with it."""

from __future__ import annotations

from dataclasses import replace
from fnmatch import fnmatch
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from pytest_failuremap._documents.discovery import has_known_suffix
from pytest_failuremap._files.access import Disk, Tree, absolute
from pytest_failuremap._git.commands import is_ignored
from pytest_failuremap._git.merge_base import Base
from pytest_failuremap._git.tree import GitTree
from pytest_failuremap._ledger.model import LEDGER_NAMES
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._project.addresses import RevisionContext
from pytest_failuremap._project.config import Project, find_configuration, read_configuration
from pytest_failuremap._project.context import Context
from pytest_failuremap._project.settings import Settings


class Invocation(NamedTuple):
    """How a run came by its pytest configuration, so that the base's can be found the same way."""

    start: Path
    """Where pytest began to look for it."""
    named_file: Path | None = None
    """The file that `-c` named."""
    has_rootdir: bool = False
    """Whether `--rootdir` was given."""


class BaseAndHead:
    """The files and stored settings of the merge base (`before`) and the working tree (`after`).

    Marks and repairs given for one run are left out of both sides. They would hide a stored one
    that is gone, and make a digest depend on the command line.
    """

    def __init__(self, base: Base, run: Context, invocation: Invocation) -> None:
        self.base = base
        self.tree = GitTree(base)
        root = run.settings.root
        self.root = root
        present = _configuration(Disk(), invocation, root)
        past = _configuration(self.tree, invocation, root)
        self.project = Project(root, past.ini if past else {})
        """The base's pytest configuration, at the base's rootdir."""
        # The rootdir is where the configuration file is, and that may have moved or gone.
        if past and not invocation.has_rootdir and (present is None or past.root != present.root):
            self.project = past

        old_pythonpath = past.paths("pythonpath") if past else []
        old_settings = _stored_settings(self.project, (*old_pythonpath, *run.settings.pythonpath))
        if present and not past:
            # The new configuration file ends the search for a ledger. At the base nothing did.
            old_settings = replace(old_settings, paths=(self.top,))
        new_project = Project(root, present.ini if present else {})
        new_settings = _stored_settings(new_project, run.settings.pythonpath)
        ignored = cache(partial(is_ignored, base.top))
        self.before = RevisionContext(old_settings, self.tree, Disk(), ignored)
        self.after = RevisionContext(new_settings, Disk(), self.tree, ignored)
        self.after.as_run = run

        self._finder = self.project.finder()

    def close(self) -> None:
        self.tree.close()

    @property
    def top(self) -> Path:
        """The top of the repository, spelt as the project's root is if that goes through a link."""
        for folder in (self.root, *self.root.parents):
            if folder.samefile(self.base.top):
                return folder
        return self.base.top

    def files_under(self, path: Path) -> list[Path]:
        """List the files that a run of the base would have read, given this path."""
        if self.tree.is_file(path):
            return [] if path.suffix == ".py" or path.name in LEDGER_NAMES else [path]
        files = self.tree.walk(path, self._was_skipped)
        return [file for file in files if may_hold_contracts(file)]

    def own_files(self) -> list[Path]:
        """List the base's files that may hold contracts, anywhere in the repository.

        Links, submodules and the folders in the base's `norecursedirs` are left out.
        """

        def skips(path: Path) -> bool:
            return self.tree.leads_elsewhere(path) or self._was_skipped(path)

        return [file for file in self.tree.walk(self.top, skips) if may_hold_contracts(file)]

    def test_paths(self) -> list[Path]:
        """List the base's `testpaths`, with their wildcards matched against the base's files."""
        paths = []
        for pattern in self.project.paths("testpaths"):
            paths += self._glob(pattern)
        return paths

    def _glob(self, pattern: Path) -> list[Path]:
        """List the base's paths that match a pattern. One with no wildcard is returned as is."""
        has_wildcard = any(wildcard in str(pattern) for wildcard in "*?[")
        if not has_wildcard or self.tree.is_dir(pattern):
            return [pattern]
        matches = []
        for folder in self._glob(pattern.parent):
            if pattern.name == "**":
                matches += self._folders_under(folder)
            else:
                names = self.tree.names(folder)
                matches += [folder / name for name in names if fnmatch(name, pattern.name)]
        return matches

    def _folders_under(self, folder: Path) -> list[Path]:
        """List the base's folders, from this one down, below which a contract may be."""
        parents: set[Path] = set()
        for file in self.files_under(folder):
            parents.update(file.parents)
        return sorted(parent for parent in parents if parent.is_relative_to(folder))

    def _was_skipped(self, path: Path) -> bool:
        """Whether the base's `norecursedirs` kept pytest out of this folder."""
        return self.tree.is_dir(path) and self._finder.skips_folder(path)


def may_hold_contracts(path: Path) -> bool:
    """Whether a file has the suffix of a contract file, and is no ledger."""
    return has_known_suffix(path) and path.name not in LEDGER_NAMES


def _configuration(tree: Tree, invocation: Invocation, root: Path) -> Project | None:
    """Read the configuration that the same command would use at one revision. None if none."""
    try:
        if invocation.named_file and tree.is_file(invocation.named_file):
            return read_configuration(tree, invocation.named_file)
        return find_configuration(tree, invocation.start) or find_configuration(tree, root)
    except InputError:  # pytest could not have started there either
        return None


def _stored_settings(project: Project, pythonpath: tuple[Path, ...]) -> Settings:
    """Make the settings that a configuration file gives, with no option of this run."""
    repairs = project.ini.get("failuremap_repairs")
    return Settings(
        project.root,
        pythonpath,
        repairs=absolute(project.root / str(repairs)) if repairs else None,
        expect_pass=frozenset(project.words("failuremap_expect_pass")),
    )
