"""Finds the project's root and its pytest settings as pytest would, without importing pytest."""

from __future__ import annotations

import configparser
import os
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from pytest_failuremap._documents.discovery import SKIPPED_FOLDERS, FileFinder
from pytest_failuremap._files.access import Disk, Tree, absolute, decode, unreadable
from pytest_failuremap._model.errors import InputError

from .settings import Settings, settings_from

# In pytest's order. These count even when they are empty.
_OWN_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
_SHARED_FILES = ("pyproject.toml", "tox.ini", "setup.cfg")


@dataclass(frozen=True)
class Project:
    """A rootdir, and the section for pytest in its configuration file."""

    root: Path
    ini: Mapping[str, Any]

    def words(self, key: str) -> list[str]:
        value = self.ini.get(key, [])
        if not isinstance(value, str):
            return [str(word) for word in value]
        try:
            return shlex.split(value)
        except ValueError as error:
            raise InputError(f"does not parse: {error}", "Mend it.", place=key) from None

    def paths(self, key: str) -> list[Path]:
        return [absolute(self.root / word) for word in self.words(key)]

    def settings(self, options: Mapping[str, Any], prefix: str = "--") -> Settings:
        ini = {key: self.ini.get(f"failuremap_{key}") for key in Settings.__dataclass_fields__}
        ini.update({key: self.words(f"failuremap_{key}") for key in ("expect_pass", "paths")})
        settings = settings_from(self.root, self.paths("pythonpath"), ini, options, prefix)
        return replace(settings, finder=self.finder())

    def finder(self) -> FileFinder:
        """Make a finder that leaves out what a plain run of pytest would."""
        skipped = self.words("norecursedirs") if "norecursedirs" in self.ini else SKIPPED_FOLDERS
        ignored = self._paths_in_addopts("--ignore")
        return FileFinder(tuple(skipped), ignored, self._paths_in_addopts("--ignore-glob"))

    def _paths_in_addopts(self, option: str) -> tuple[Path, ...]:
        values = []
        for previous, word in pairwise(["", *self.words("addopts")]):
            if previous == option:
                values.append(word)
            elif word.startswith(f"{option}="):
                values.append(word.removeprefix(f"{option}="))
        return tuple(absolute(self.root / value) for value in values)


def is_configured(folder: Path) -> bool:
    """Whether the folder has a file that can make it pytest's rootdir."""
    return any((folder / name).is_file() for name in (*_OWN_FILES, *_SHARED_FILES, "setup.py"))


def find_settings(start: Path) -> Settings:
    return find_project(start).settings({})


def find_project(start: Path) -> Project:
    """Find the project that `pytest START` would be in."""
    start = absolute(start)
    folder = start if start.is_dir() else start.parent
    if configured := find_configuration(Disk(), folder):
        return configured
    folders = [folder, *folder.parents]
    for marker in ("pyproject.toml", "setup.py"):
        for candidate in folders:
            if (candidate / marker).is_file():
                return Project(candidate, {})
    if folder.drive != Path.cwd().drive:
        return Project(folder, {})
    shared = Path(os.path.commonpath([folder, Path.cwd()]))
    return Project(folder if shared == shared.parent else shared, {})


def find_configuration(tree: Tree, folder: Path) -> Project | None:
    """Find the nearest file at or above `folder` that holds pytest's settings, and read it."""
    for candidate in (folder, *folder.parents):
        for name in (*_OWN_FILES, *_SHARED_FILES):
            if project := read_configuration(tree, candidate / name):
                return project
    return None


def read_configuration(tree: Tree, path: Path) -> Project | None:
    """Read pytest's settings from one file. None if it is missing, or has no section for pytest."""
    ini = _read(tree, path) if tree.is_file(path) else None
    return None if ini is None else Project(path.parent, ini)


def _read(tree: Tree, path: Path) -> Mapping[str, Any] | None:
    try:
        with tree.open(path) as stream:
            text = decode(stream.read(), str(path))
        section = _toml(text, path) if path.suffix == ".toml" else _ini(text, path)
    except OSError as error:
        raise unreadable(str(path), error) from None
    except (ValueError, configparser.Error) as error:
        raise InputError(f"does not parse: {error}", "Mend it.", place=str(path)) from None
    return {} if section is None and path.name in _OWN_FILES else section


def _toml(text: str, path: Path) -> Mapping[str, Any] | None:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    data = tomllib.loads(text)
    table = (data if path.name in _OWN_FILES else data.get("tool", {})).get("pytest")
    return dict(table.get("ini_options", table)) if table else None


def _ini(text: str, path: Path) -> Mapping[str, Any] | None:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    section = "tool:pytest" if path.suffix == ".cfg" else "pytest"
    return dict(parser[section]) if section in parser else None
