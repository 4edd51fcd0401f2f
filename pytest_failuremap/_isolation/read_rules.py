"""What a sandboxed process may read: what imports need, and never a whole project."""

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
_MANY_MODULES = 100


@dataclass(frozen=True)
class Access:
    readable: tuple[str, ...]
    """Files, and folders with all that is in them."""
    listable: tuple[str, ...]
    """Folders whose names an import must list, but whose other files stay closed."""


def access_for(import_roots: Iterable[str]) -> Access:
    """The interpreter's own files, and the code under `import_roots` and in editable installs."""
    installed = find_installed()
    roots = list(dict.fromkeys([*import_roots, *installed.projects]))
    code = [path for root in roots for path in _code_under(root)]
    for link in installed.linked_packages:
        code += _package(link) if os.path.isdir(link) else [link]
    return Access(tuple(dict.fromkeys([*libraries_beside(roots), *code])), tuple(roots))


def libraries_beside(roots: list[str]) -> list[str]:
    """The system's libraries, the standard library, installed packages and this package."""
    libraries = [*_SYSTEM, *find_installed().libraries, *_shared_library_folders(roots)]
    libraries += [os.path.join(sys.base_prefix, name) for name in ("lib", "share/zoneinfo")]
    return [*libraries, str(Path(__file__).parent.parent)]


def _shared_library_folders(roots: list[str]) -> Iterator[str]:
    """Those of `LD_LIBRARY_PATH`, but for any that would open a whole project."""
    for folder in os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep):
        if os.path.isabs(folder) and not any(Path(root).is_relative_to(folder) for root in roots):
            yield folder


def _code_under(root: str) -> Iterator[str]:
    if os.path.isfile(root):  # a zip archive
        yield root
    folders = deque([(root, 0)])
    for _ in range(_FOLDERS_SEARCHED):
        if not folders:
            return
        folder, depth = folders.popleft()
        entries = _entries(folder)
        yield from _modules(folder, entries)
        for entry in filter(os.path.isdir, entries):
            if entry.name.endswith((".dist-info", ".egg-info", ".libs")):
                if not entry.is_symlink():
                    yield entry.path
            elif entry.name.isidentifier() and entry.name not in _NEVER_PACKAGES:
                if os.path.isfile(os.path.join(entry, "__init__.py")):
                    yield from _package(entry.path)
                elif depth < _NAMESPACE_DEPTH and not os.path.exists(f"{entry.path}/pyvenv.cfg"):
                    folders.append((entry.path, depth + 1))


def _modules(folder: str, entries: list[os.DirEntry[str]]) -> list[str]:
    """Every child copies every rule, so one for each repair would make a large corpus quadratic."""
    named = (entry for entry in entries if entry.name.endswith(_MODULE_SUFFIXES))
    modules = [entry for entry in named if not os.path.isdir(entry) and _is_not_a_way_out(entry)]
    if len(modules) <= _MANY_MODULES:
        return [entry.path for entry in modules]
    if len(modules) == sum(entry.name != "__pycache__" for entry in entries):
        return [folder, *(entry.path for entry in modules if entry.is_symlink())]
    return [entry.path for entry in modules if entry.name.partition(".")[0].isidentifier()]


def _package(folder: str) -> Iterator[str]:
    """A package with its data, but not the dot-files at its top, where a `.env` would be."""
    entries = _entries(folder)
    if any(entry.name.startswith(".") for entry in entries):
        yield from (e.path for e in entries if not e.name.startswith(".") and _is_not_a_way_out(e))
    else:
        yield folder


def _is_not_a_way_out(entry: os.DirEntry[str]) -> bool:
    """A rule follows links, so one named like a module could open any file."""
    return not entry.is_symlink() or os.path.realpath(entry).endswith(_MODULE_SUFFIXES)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError:
        return []
