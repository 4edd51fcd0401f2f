"""The two sides of a comparison, each under the pytest configuration that is stored with it."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from fnmatch import fnmatch
from functools import cache, partial
from pathlib import Path

from .._documents.discovery import has_known_suffix
from .._files.access import Disk, Tree, absolute
from .._git.commands import is_ignored
from .._git.merge_base import Base
from .._git.tree import GitTree
from .._ledger.model import LEDGER_NAMES
from .._model.errors import InputError
from .._project.addresses import RevisionContext
from .._project.config import Project, find_project
from .._project.settings import Settings

_CONFIGURATION_SUFFIXES = (".toml", ".ini", ".cfg")


class BaseAndHead:
    """Marks and repairs given for one run are left out of both sides. They would hide a stored
    one that is gone, and make a digest depend on the command line."""

    def __init__(self, base: Base, settings: Settings) -> None:
        self.base = base
        self.tree = GitTree(base)
        root = settings.root
        self.project = _stored_project(self.tree, root, self.tree.names(root))
        """The base's pytest configuration."""
        present = _stored_project(Disk(), root, [path.name for path in root.iterdir()])
        pythonpath = (*self.project.paths("pythonpath"), *settings.pythonpath)
        old = _stored_settings(self.project, pythonpath)
        new = _stored_settings(present, settings.pythonpath)
        ignored = cache(partial(is_ignored, base.top))
        self.before = RevisionContext(old, self.tree, Disk(), ignored)
        self.after = RevisionContext(new, Disk(), self.tree, ignored)
        self._finder = self.project.finder()

    def close(self) -> None:
        self.tree.close()

    def files_under(self, path: Path) -> list[Path]:
        """The files that a run of the base would have read, given this path."""
        if self.tree.is_file(path):
            return [] if path.suffix == ".py" or path.name in LEDGER_NAMES else [path]
        return list(filter(may_hold_contracts, self.tree.walk(path, self._was_skipped)))

    def test_paths(self) -> list[Path]:
        """The base's `testpaths`, with their wildcards matched against the base's files."""
        return [path for pattern in self.project.paths("testpaths") for path in self._glob(pattern)]

    def own_files(self) -> list[Path]:
        """All that may have held contracts anywhere in the repository."""

        def skips(path: Path) -> bool:
            return self.tree.leads_elsewhere(path) or self._was_skipped(path)

        return list(filter(may_hold_contracts, self.tree.walk(self.top, skips)))

    @property
    def top(self) -> Path:
        """The top of the repository, spelt as the project's root is if that goes through a link."""
        root = self.after.settings.root
        return next((p for p in (root, *root.parents) if p.samefile(self.base.top)), self.base.top)

    def _glob(self, pattern: Path) -> list[Path]:
        if not any(wildcard in str(pattern) for wildcard in "*?[") or self.tree.is_dir(pattern):
            return [pattern]
        folders = self._glob(pattern.parent)
        if pattern.name == "**":
            files = (file for folder in folders for file in self.files_under(folder))
            above = {parent for file in files for parent in file.parents}
            return sorted(p for p in above if any(p.is_relative_to(each) for each in folders))
        paths = (folder / name for folder in folders for name in self.tree.names(folder))
        return [path for path in paths if fnmatch(path.name, pattern.name)]

    def _was_skipped(self, path: Path) -> bool:
        return self.tree.is_dir(path) and self._finder.skips_folder(path)


def may_hold_contracts(path: Path) -> bool:
    return has_known_suffix(path) and path.name not in LEDGER_NAMES


def _stored_settings(project: Project, pythonpath: tuple[Path, ...]) -> Settings:
    repairs = project.ini.get("failuremap_repairs")
    return Settings(
        project.root,
        pythonpath,
        repairs=absolute(project.root / str(repairs)) if repairs else None,
        expect_pass=frozenset(project.words("failuremap_expect_pass")),
    )


def _stored_project(tree: Tree, root: Path, names: list[str]) -> Project:
    """The configuration is found on disk, so a revision's candidates are copied out first."""
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            if name.endswith(_CONFIGURATION_SUFFIXES) and tree.is_file(root / name):
                with tree.open(root / name) as stream:
                    Path(folder, name).write_bytes(stream.read())
        try:
            project = find_project(Path(folder))
        except InputError:  # pytest could not have started either
            return Project(root, {})
    return replace(project, root=root) if project.root == Path(folder) else Project(root, {})
