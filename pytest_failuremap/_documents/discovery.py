"""Finds the files that may hold contracts, by the rules that pytest collects by."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from pytest_failuremap._files.access import unreadable

# pytest's default `norecursedirs`
SKIPPED_FOLDERS = (
    "*.egg",
    ".*",
    "_darcs",
    "build",
    "CVS",
    "dist",
    "node_modules",
    "venv",
    "{arch}",
)
_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml")
# The keys that mark a contract, a published record and a HumanEval task.
_KIND_KEYS = "failuremap|implementations|entry_point"
_KIND_KEY_AS_WRITTEN = re.compile(rf"""(?:^|[{{,])[- ]*["']?(?:{_KIND_KEYS})["']? *:""", re.M)


@dataclass(frozen=True)
class FileFinder:
    """Walks folders as pytest does under one configuration."""

    skipped_folders: tuple[str, ...] = SKIPPED_FOLDERS
    """The patterns of `norecursedirs`."""
    ignored: tuple[Path, ...] = ()
    """The paths given to `--ignore`."""
    ignored_globs: tuple[Path, ...] = ()
    """The patterns given to `--ignore-glob`, made absolute."""

    def files_under(self, folder: Path) -> Iterator[Path]:
        """Yield the JSON and YAML files at any depth, in pytest's order."""
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            raise unreadable(str(folder), error) from None
        for name in names:
            path = folder / name
            if self._is_ignored(path):
                continue
            if path.is_dir():
                if not (self.skips_folder(path) or _is_virtual_environment(path)):
                    yield from self.files_under(path)
            elif has_known_suffix(path) and path.is_file():
                yield path

    def skips_folder(self, folder: Path) -> bool:
        """Whether a pattern of `norecursedirs` matches the folder."""
        for pattern in self.skipped_folders:
            if "/" in pattern:  # it is matched against the end of the path
                is_match = fnmatch(folder.as_posix(), os.path.join("*", pattern))
            else:
                is_match = fnmatch(folder.name, pattern)
            if is_match:
                return True
        return False

    def _is_ignored(self, path: Path) -> bool:
        if path in self.ignored:
            return True
        return any(fnmatch(str(path), str(pattern)) for pattern in self.ignored_globs)


def has_known_suffix(path: Path) -> bool:
    """Whether a file's name says JSON or YAML, so that it is read when its folder is given."""
    name = path.name.lower()
    # macOS leaves `._` companions beside files on other file systems and in archives.
    return name.removesuffix(".gz").endswith(_SUFFIXES) and not name.startswith("._")


def may_hold_a_contract(text: str) -> bool:
    """Whether a text seems to have the key `failuremap`, `implementations` or `entry_point`.

    It is searched and not parsed, so this also works on a file that does not parse.
    """
    return _KIND_KEY_AS_WRITTEN.search(text) is not None


def _is_virtual_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").is_file() or (folder / "conda-meta/history").is_file()
