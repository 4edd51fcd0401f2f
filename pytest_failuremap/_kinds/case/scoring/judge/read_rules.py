"""What a sealed sample may read: libraries, and what its case was seen to use of the project."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from pytest_failuremap._isolation.installed import SITE_FOLDERS, find_installed
from pytest_failuremap._isolation.read_rules import access_for, libraries_beside


class SealedAccess:
    """Sorts files into libraries, those of the project that a case may share, and the rest."""

    def __init__(self, import_roots: Collection[str], hidden: Iterable[str]) -> None:
        """`hidden` names the files and folders that hold answers. They are never shared."""
        self.ordinary = access_for(import_roots)
        """What a repair may read under pytest."""
        self._ordinary = _real(self.ordinary.readable)
        self._hidden = _real(hidden)
        for folder in tuple(self._hidden):
            self._hidden |= _real(entry.path for entry in _entries(folder) if entry.is_symlink())
        sites = [root for root in import_roots if os.path.basename(root) in SITE_FOLDERS]
        roots = [root for root in import_roots if root not in sites]
        project = _real([*roots, *_installed_copies(roots)])

        folders = _real([*libraries_beside(roots), *sites])
        for package in _real(find_installed().linked_packages):
            if not _is_within(package, project):
                folders.add(package)
        self.library_folders: list[str] = []
        """Those that are open only in parts. An import must still list them."""
        self._closed = project | self._hidden
        self._around_closed = {str(up) for path in self._closed for up in Path(path).parents}
        self.libraries = {part for folder in folders for part in self._open_parts(folder)}
        """What every sample may read."""

    def is_library(self, path: str) -> bool:
        return _is_within(os.path.realpath(path), self.libraries)

    def may_share(self, path: str) -> bool:
        """Whether samples may read a file, or list a folder, that the case's own code asked for."""
        real = os.path.realpath(path)
        # It may have asked in vain, as for a `.env`.
        if os.path.isdir(real):
            was_open = _is_within(real, self._ordinary | _real(self.ordinary.listable))
        else:
            was_open = os.path.isfile(real) and _is_within(real, self._ordinary)
        return was_open and not _is_within(real, self._hidden)

    def _open_parts(self, path: str) -> Iterator[str]:
        """A rule opens a whole folder, so one that holds something closed is opened in parts."""
        if path not in self._around_closed:
            yield path
            return
        self.library_folders.append(path)
        for entry in _entries(path):
            is_left_out = entry.is_symlink() or entry.name.startswith((".", "__pycache__"))
            if not is_left_out and entry.path not in self._closed:
                yield from self._open_parts(entry.path)


def _installed_copies(roots: list[str]) -> Iterator[str]:
    """The installed packages and modules that have the name of one of the project's own."""
    names = set()
    for root in roots:
        for entry in (*_entries(root), *_entries(os.path.join(root, "src"))):
            if entry.name.endswith(".py") or os.path.isfile(os.path.join(entry, "__init__.py")):
                names.add(entry.name)
    for library in find_installed().libraries:
        if os.path.basename(library) in SITE_FOLDERS:
            yield from (entry.path for entry in _entries(library) if entry.name in names)


def _real(paths: Iterable[str]) -> set[str]:
    return set(map(os.path.realpath, paths))


def _is_within(path: str, places: set[str]) -> bool:
    return path in places or any(str(folder) in places for folder in Path(path).parents)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []
