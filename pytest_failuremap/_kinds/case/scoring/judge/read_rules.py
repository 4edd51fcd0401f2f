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
        self._ordinarily_readable = _real_paths(self.ordinary.readable)
        self._ordinarily_listable = self._ordinarily_readable | _real_paths(self.ordinary.listable)
        self._hidden = _with_link_targets(_real_paths(hidden))

        sites = [root for root in import_roots if os.path.basename(root) in SITE_FOLDERS]
        roots = [root for root in import_roots if root not in sites]
        project = _real_paths([*roots, *_installed_copies(roots)])
        self._closed = project | self._hidden
        """The project, its installed copies and the hidden paths. Opening a library folder must not
        open these."""
        self._holding_closed: set[str] = set()
        """The folders that have something closed below them."""
        for path in self._closed:
            self._holding_closed.update(str(folder) for folder in Path(path).parents)

        self.libraries: set[str] = set()
        """What every sample may read."""
        self.library_folders: list[str] = []
        """Library folders that hold something closed, and so are readable only entry by entry.
        Samples may still list them, as an import must."""
        for folder in _real_paths([*libraries_beside(roots), *sites]):
            self._open_library(folder)
        for package in _real_paths(find_installed().linked_packages):
            if not _is_within(package, project):
                self._open_library(package)

    def is_library(self, path: str) -> bool:
        return _is_within(os.path.realpath(path), self.libraries)

    def may_share(self, path: str) -> bool:
        """Whether samples may read a file, or list a folder, that the case's own code asked for."""
        real = os.path.realpath(path)
        # The watch also reports attempts that the sandbox refused, as for a `.env`.
        if os.path.isdir(real):
            was_open = _is_within(real, self._ordinarily_listable)
        else:
            was_open = os.path.isfile(real) and _is_within(real, self._ordinarily_readable)
        return was_open and not _is_within(real, self._hidden)

    def _open_library(self, path: str) -> None:
        """Add a file or a folder to `libraries`.

        A sandbox rule opens a whole folder. So for one that holds something closed, its other
        entries are added instead, less links, dot files and `__pycache__`.
        """
        if path not in self._holding_closed:
            self.libraries.add(path)
            return
        self.library_folders.append(path)
        for entry in _entries(path):
            is_left_out = entry.is_symlink() or entry.name.startswith((".", "__pycache__"))
            if not is_left_out and entry.path not in self._closed:
                self._open_library(entry.path)


def _installed_copies(roots: list[str]) -> Iterator[str]:
    """Yield the installed packages and modules that have the name of one of the project's own."""
    sources = [*roots, *(os.path.join(root, "src") for root in roots)]
    for library in find_installed().libraries:
        if os.path.basename(library) in SITE_FOLDERS:
            for source in sources:
                yield from _namesakes(source, library)


def _namesakes(source: str, library: str) -> Iterator[str]:
    """Yield what `library` holds under the name of a module or a package in `source`."""
    for entry in _entries(source):
        namesake = os.path.join(library, entry.name)
        if not os.path.exists(namesake):
            continue
        if entry.name.endswith(".py") or os.path.isfile(os.path.join(entry, "__init__.py")):
            yield namesake
        else:
            # A namespace package may be shared with libraries, so each member counts alone.
            yield from _namesakes(entry.path, namesake)


def _with_link_targets(paths: set[str]) -> set[str]:
    """Add to the paths whatever the links directly inside them lead to."""
    links = []
    for path in paths:
        links += [entry.path for entry in _entries(path) if entry.is_symlink()]
    return paths | _real_paths(links)


def _real_paths(paths: Iterable[str]) -> set[str]:
    return {os.path.realpath(path) for path in paths}


def _is_within(path: str, places: set[str]) -> bool:
    return path in places or any(str(folder) in places for folder in Path(path).parents)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    """List a folder. Empty for a file, and for what cannot be listed."""
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []
