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

# The configuration files, in the order that pytest tries them. One of pytest's own counts even
# when it is empty. One that is shared with other tools counts only with a section for pytest.
_PYTEST_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
_SHARED_FILES = ("pyproject.toml", "tox.ini", "setup.cfg")


@dataclass(frozen=True)
class Project:
    """A rootdir, and the section for pytest in its configuration file."""

    root: Path
    ini: Mapping[str, Any]

    def words(self, key: str) -> list[str]:
        """Return an ini key's value as a list. Text is split as a shell would split it."""
        value = self.ini.get(key, [])
        if not isinstance(value, str):
            return [str(word) for word in value]
        try:
            return shlex.split(value)
        except ValueError as error:
            raise InputError(f"does not parse: {error}", "Mend it.", place=key) from None

    def paths(self, key: str) -> list[Path]:
        """Return an ini key's value as absolute paths. Relative ones start at the root."""
        return [absolute(self.root / word) for word in self.words(key)]

    def settings(self, options: Mapping[str, Any], prefix: str = "--") -> Settings:
        """Combine this project's ini keys with `options`, as `settings_from` describes."""
        ini = {name: self.ini.get(f"failuremap_{name}") for name in Settings.__dataclass_fields__}
        ini["expect_pass"] = self.words("failuremap_expect_pass")
        ini["paths"] = self.words("failuremap_paths")
        settings = settings_from(self.root, self.paths("pythonpath"), ini, options, prefix)
        return replace(settings, finder=self.finder())

    def finder(self) -> FileFinder:
        """Make a finder that leaves out what a plain run of pytest would."""
        skipped_folders: tuple[str, ...] = SKIPPED_FOLDERS
        if "norecursedirs" in self.ini:
            skipped_folders = tuple(self.words("norecursedirs"))
        return FileFinder(
            skipped_folders,
            ignored=self._paths_in_addopts("--ignore"),
            ignored_globs=self._paths_in_addopts("--ignore-glob"),
        )

    def _paths_in_addopts(self, option: str) -> tuple[Path, ...]:
        """Return the paths that `addopts` gives an option, as `OPTION PATH` or `OPTION=PATH`."""
        values = []
        for previous, word in pairwise(["", *self.words("addopts")]):
            if previous == option:
                values.append(word)
            elif word.startswith(f"{option}="):
                values.append(word.removeprefix(f"{option}="))
        return tuple(absolute(self.root / value) for value in values)


def is_configured(folder: Path) -> bool:
    """Whether the folder has a file that can make it pytest's rootdir."""
    return any((folder / name).is_file() for name in (*_PYTEST_FILES, *_SHARED_FILES, "setup.py"))


def find_settings(start: Path) -> Settings:
    """Return the settings that `pytest START` would have, with no options."""
    return find_project(start).settings({})


def find_project(start: Path) -> Project:
    """Find the project that `pytest START` would be in, by pytest's rules for its rootdir."""
    start = absolute(start)
    folder = start if start.is_dir() else start.parent
    configured = find_configuration(Disk(), folder)
    if configured:
        return configured
    for marker in ("pyproject.toml", "setup.py"):
        for candidate in (folder, *folder.parents):
            if (candidate / marker).is_file():
                return Project(candidate, {})

    # With no such file, the root is the folder that holds both `start` and the current folder.
    if folder.drive != Path.cwd().drive:
        return Project(folder, {})
    common_ancestor = Path(os.path.commonpath([folder, Path.cwd()]))
    is_file_system_root = common_ancestor == common_ancestor.parent
    if is_file_system_root:
        return Project(folder, {})
    return Project(common_ancestor, {})


def find_configuration(tree: Tree, folder: Path) -> Project | None:
    """Find the nearest file at or above `folder` that holds pytest's settings, and read it."""
    for candidate in (folder, *folder.parents):
        for name in (*_PYTEST_FILES, *_SHARED_FILES):
            project = read_configuration(tree, candidate / name)
            if project:
                return project
    return None


def read_configuration(tree: Tree, path: Path) -> Project | None:
    """Read pytest's settings from one file. None if it is missing, or has no section for pytest."""
    if not tree.is_file(path):
        return None
    ini = _read_section(tree, path)
    return None if ini is None else Project(path.parent, ini)


def _read_section(tree: Tree, path: Path) -> Mapping[str, Any] | None:
    """Return a configuration file's section for pytest, or None if the file does not count."""
    try:
        with tree.open(path) as stream:
            text = decode(stream.read(), str(path))
        parse_section = _toml_section if path.suffix == ".toml" else _ini_section
        section = parse_section(text, path)
    except OSError as error:
        raise unreadable(str(path), error) from None
    except (ValueError, configparser.Error) as error:
        raise InputError(f"does not parse: {error}", "Mend it.", place=str(path)) from None
    if section is None and path.name in _PYTEST_FILES:
        return {}
    return section


def _toml_section(text: str, path: Path) -> Mapping[str, Any] | None:
    """Return `[pytest]` of pytest's own TOML file, or `[tool.pytest]` of a shared one, or None."""
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    data = tomllib.loads(text)
    if path.name not in _PYTEST_FILES:
        data = data.get("tool", {})
    table = data.get("pytest")
    if not table:
        return None
    return dict(table.get("ini_options", table))


def _ini_section(text: str, path: Path) -> Mapping[str, Any] | None:
    """Return `[pytest]` of an ini file, or `[tool:pytest]` of `setup.cfg`, or None."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    section = "tool:pytest" if path.suffix == ".cfg" else "pytest"
    return dict(parser[section]) if section in parser else None
