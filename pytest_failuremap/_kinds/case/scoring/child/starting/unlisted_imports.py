"""Lets a sealed sample import from the project's folders, which it may not list.

Python looks for a module by listing each folder of the import path. Landlock can allow that only
for a folder together with all that is below it, which would show the name of every project file.
"""

import os
import sys
from collections.abc import Iterable
from importlib import machinery
from types import ModuleType

# In Python's own order of preference.
_LOADERS = (
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
    (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
)


def import_without_listing(roots: Iterable[str]) -> None:
    """From now on, find the modules in and below these folders by trying each possible file."""
    prefixes = tuple(os.path.join(root, "") for root in roots)

    def is_covered(folder: str) -> bool:
        return os.path.join(folder, "").startswith(prefixes)

    def finder_for(folder: str) -> _UnlistedFolder:
        if not is_covered(folder) or not os.path.isdir(folder):
            raise ImportError  # which passes the folder on to the next hook
        return _UnlistedFolder(folder)

    sys.path_hooks.insert(0, finder_for)
    for folder in list(sys.path_importer_cache):
        if is_covered(folder):
            del sys.path_importer_cache[folder]  # its finder remembers the folder's names


class _UnlistedFolder(machinery.FileFinder):
    """Finds the modules of one folder, as Python's own finder does but without listing it."""

    def find_spec(
        self, fullname: str, target: ModuleType | None = None
    ) -> machinery.ModuleSpec | None:
        stem = os.path.join(self.path, fullname.rpartition(".")[2])
        if not os.path.isdir(stem):
            return _spec_of_file(fullname, stem)
        spec = _spec_of_file(fullname, os.path.join(stem, "__init__"))
        if spec is None:
            module_spec = _spec_of_file(fullname, stem)
            if module_spec is not None:
                return module_spec
            spec = machinery.ModuleSpec(fullname, None)  # a part of a namespace package
        spec.submodule_search_locations = [stem]
        return spec


def _spec_of_file(name: str, stem: str) -> machinery.ModuleSpec | None:
    """Describe the module whose file is `stem` with one of Python's suffixes. None if none is."""
    for loader, suffixes in _LOADERS:
        for suffix in suffixes:
            path = stem + suffix
            if os.path.isfile(path):
                spec = machinery.ModuleSpec(name, loader(name, path), origin=path)
                spec.has_location = True
                return spec
    return None
