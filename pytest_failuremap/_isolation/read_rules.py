"""What a sandboxed process may read: what imports need, and never a whole project.

To "open" a path here is to let the process read it, and for a folder, all that is under it.
"""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from .installed import find_installed

_SYSTEM = (
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/usr/share/zoneinfo",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/mime.types",
    "/dev/urandom",
)
_MODULE_SUFFIXES = (".py", *EXTENSION_SUFFIXES)
_NEVER_PACKAGES = frozenset({"node_modules", "__pycache__"})
# Any folder may be a namespace package, so the search for them needs bounds.
_NAMESPACE_DEPTH = 4
_FOLDERS_SEARCHED = 500
# Past this many modules in one folder, they no longer get a rule each.
_MANY_MODULES = 100
# What an installer puts beside a package: its metadata, and the shared libraries that it bundles.
_BESIDE_PACKAGES = (".dist-info", ".egg-info", ".libs")


@dataclass(frozen=True)
class Access:
    """The paths that a sandboxed process may read or list. Each becomes one Landlock rule."""

    readable: tuple[str, ...]
    """Files, and folders with all that is in them."""
    listable: tuple[str, ...]
    """Folders whose names an import must list, but whose other files stay closed."""


def access_for(import_roots: Iterable[str]) -> Access:
    """List the interpreter's files, and the code under `import_roots` and in editable installs."""
    installed = find_installed()
    roots = list(dict.fromkeys([*import_roots, *installed.projects]))
    readable = libraries_beside(roots)
    for root in roots:
        readable += _code_under(root)
    for link in installed.linked_packages:
        if os.path.isdir(link):
            readable += _package_paths(link)
        else:
            readable.append(link)
    return Access(readable=tuple(dict.fromkeys(readable)), listable=tuple(roots))


def libraries_beside(roots: list[str]) -> list[str]:
    """List the system's libraries, the standard library, installed packages and this package.

    `roots` are the folders of projects, which this must not open.
    """
    libraries = [*_SYSTEM, *find_installed().libraries, *_shared_library_folders(roots)]
    libraries += [os.path.join(sys.base_prefix, name) for name in ("lib", "share/zoneinfo")]
    this_package = Path(__file__).parent.parent
    return [*libraries, str(this_package)]


def _shared_library_folders(roots: list[str]) -> Iterator[str]:
    """Yield the folders of `LD_LIBRARY_PATH`, but for any that would open a whole project."""
    for folder in os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep):
        if os.path.isabs(folder) and not any(Path(root).is_relative_to(folder) for root in roots):
            yield folder


def _code_under(root: str) -> Iterator[str]:
    """Yield the modules and packages that can be imported from a folder, nearest first."""
    if os.path.isfile(root):  # a zip archive
        yield root
    folders = deque([(root, 0)])
    for _ in range(_FOLDERS_SEARCHED):
        if not folders:
            return
        folder, depth = folders.popleft()
        entries = _entries(folder)
        yield from _module_paths(folder, entries)
        subfolders = [entry for entry in entries if os.path.isdir(entry)]
        for entry in subfolders:
            if entry.name.endswith(_BESIDE_PACKAGES):
                if not entry.is_symlink():
                    yield entry.path
            elif entry.name.isidentifier() and entry.name not in _NEVER_PACKAGES:
                if os.path.isfile(os.path.join(entry, "__init__.py")):
                    yield from _package_paths(entry.path)
                elif depth < _NAMESPACE_DEPTH and not os.path.exists(f"{entry.path}/pyvenv.cfg"):
                    folders.append((entry.path, depth + 1))


def _module_paths(folder: str, entries: list[os.DirEntry[str]]) -> list[str]:
    """List the paths to open so that the modules among a folder's entries can be imported."""
    named = (entry for entry in entries if entry.name.endswith(_MODULE_SUFFIXES))
    modules = [entry for entry in named if not os.path.isdir(entry) and _is_safe_to_open(entry)]
    if len(modules) <= _MANY_MODULES:
        return [entry.path for entry in modules]
    # Every child copies every rule. With a rule for each of many repairs, and a child for each,
    # the time would grow as the square of their number.
    holds_only_modules = len(modules) == sum(entry.name != "__pycache__" for entry in entries)
    if holds_only_modules:
        links = [entry.path for entry in modules if entry.is_symlink()]
        return [folder, *links]
    # No import statement can name a file such as `PG-001.py`.
    return [entry.path for entry in modules if entry.name.partition(".")[0].isidentifier()]


def _package_paths(folder: str) -> Iterator[str]:
    """Yield a package with its data, but not the dot-files at its top, where a `.env` would be."""
    entries = _entries(folder)
    if not any(entry.name.startswith(".") for entry in entries):
        yield folder
        return
    for entry in entries:
        if not entry.name.startswith(".") and _is_safe_to_open(entry):
            yield entry.path


def _is_safe_to_open(entry: os.DirEntry[str]) -> bool:
    """Whether an entry is no link, or else leads to a module.

    A rule follows links, so one that is only named like a module could open any file.
    """
    return not entry.is_symlink() or os.path.realpath(entry).endswith(_MODULE_SUFFIXES)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    """List a folder's entries by name. Empty if it cannot be read."""
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError:
        return []
