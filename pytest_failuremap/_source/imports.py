"""Imports a contract's modules: once, as the project would, and never another folder's."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType

from pytest_failuremap._files.modules import subfolders_and_files
from pytest_failuremap._isolation.child.loaded_modules import attributes_of


@contextmanager
def importing_from(folder: Path, roots: Sequence[str]) -> Iterator[None]:
    """Put `folder` and then `roots` first on the import path, for a `with` statement.

    Two folders may each have an `engine.py`, but `sys.modules` has one place for that name. So
    this folder's modules take their names here. Afterwards they are *parked*: kept in `sys.modules`
    under keys such as `/the/folder:engine`, until this folder is imported from again.
    """
    names = _modules_in(folder)
    displaced: dict[str, ModuleType] = {}  # other folders' modules of those names
    for name in names:
        if name in sys.modules and not _is_directly_in(_file_of(sys.modules[name]), folder):
            displaced |= _take(name)
        _unpark(name, folder)
    sys.path[:0] = [str(folder), *roots]
    try:
        yield
    finally:
        _leave_path(str(folder))
        for name in names:
            # A module keeps its name if the rest of the import path leads to it anyway.
            if name in sys.modules and (name in displaced or not _spec_in(folder, name)):
                _park(name, folder)
        sys.modules.update(displaced)
        for root in roots:
            _leave_path(root)


def above_packages(folder: Path) -> Path:
    """Return the folder that holds the outermost package around `folder`, or else `folder` itself.

    A package's own folder must stay off the import path, or its modules would hide others.
    """
    while (folder / "__init__.py").is_file() and folder.name.isidentifier():
        folder = folder.parent
    return folder


def import_file(path: Path, roots: Sequence[str]) -> ModuleType:
    """Import a file under the name that the project's imports use, unless it is loaded already."""
    for module in list(sys.modules.values()):
        if _is_file(_file_of(module), path):
            return module
    top = above_packages(path.parent)
    is_in_package = top != path.parent
    name = _name_in_project(path, top, roots) or _dotted(path, top)
    with importing_from(top, roots):
        is_a_loose_file = not is_in_package and "." not in name
        if is_a_loose_file or not _leads_to(name, path):
            return _execute(path)
        module = importlib.import_module(name)
        if not is_in_package and path.stem not in sys.stdlib_module_names:
            sys.modules.setdefault(path.stem, module)  # what the files beside it call it
        return module


def _park(name: str, folder: Path) -> None:
    """Free a module's name, and keep the module for when its folder is imported from again."""
    for key, module in _take(name).items():
        sys.modules[_parking(folder) + key] = module
    if _ParkedModuleFinder(folder) not in sys.meta_path:
        sys.meta_path.insert(0, _ParkedModuleFinder(folder))


def _unpark(name: str, folder: Path) -> None:
    """Give a folder's parked module, if there is one, its name back."""
    sys.modules.update(_take(name, prefix=_parking(folder)))


@dataclass(frozen=True)
class _ParkedModuleFinder(MetaPathFinder, Loader):
    """Hands a parked module to an import that would otherwise run its file a second time."""

    folder: Path

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if path is None and _parking(self.folder) + name in sys.modules:
            spec = _spec_in(self.folder, name)
            if spec:
                return ModuleSpec(name, self, origin=spec.origin)
        return None

    def exec_module(self, module: ModuleType) -> None:
        # An import returns what `sys.modules` holds after this, and not `module` itself.
        _unpark(module.__name__, self.folder)


def _spec_in(folder: Path, name: str) -> ModuleSpec | None:
    """Return what the import path gives for `name`, or None if that is not in `folder`."""
    spec = PathFinder.find_spec(name)
    return spec if spec and _is_directly_in(spec.origin, folder) else None


def _modules_in(folder: Path) -> list[str]:
    """List the names that an import can get from a folder, less those of the standard library."""
    subfolders, files = subfolders_and_files(folder)
    names = {file.removesuffix(".py") for file in files if file.endswith(".py")}
    names |= {name for name in subfolders if os.path.isfile(folder / name / "__init__.py")}
    importable = {name for name in names if name.isidentifier() and not name.startswith("__")}
    return sorted(importable - sys.stdlib_module_names)


def _parking(folder: Path) -> str:
    """Return what the keys of a folder's parked modules start with. No import can spell it."""
    return f"{folder}:"


def _take(name: str, prefix: str = "") -> dict[str, ModuleType]:
    """Remove a module and its submodules from `sys.modules`, and return them without `prefix`."""
    top = sys.modules.get(prefix + name)
    if top is None:
        return {}
    keys = [prefix + name]
    if hasattr(top, "__path__"):  # only a package has submodules
        keys += [key for key in list(sys.modules) if key.startswith(f"{prefix}{name}.")]
    return {key.removeprefix(prefix): sys.modules.pop(key) for key in keys}


def _leave_path(entry: str) -> None:
    with suppress(ValueError):
        sys.path.remove(entry)


def _file_of(module: object) -> str | None:
    """Return a module's `__file__`, if it has one."""
    file = attributes_of(module).get("__file__")
    return file if isinstance(file, str) else None


def _is_directly_in(file: str | None, folder: Path) -> bool:
    """Whether a file is that of a top-level module or package in `folder`."""
    if file is None:
        return False
    home = Path(file).parent
    if Path(file).stem == "__init__":
        home = home.parent
    return os.path.realpath(home) == os.path.realpath(folder)


def _is_file(file: str | None, path: Path) -> bool:
    """Whether a module's `__file__` is this path, through any links."""
    if file is None or os.path.basename(file) != path.name:
        return False
    return os.path.realpath(file) == os.path.realpath(path)


def _dotted(path: Path, root: Path) -> str:
    """Return a file's module name, as it is imported from `root`."""
    parts = path.relative_to(root).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def _name_in_project(path: Path, top: Path, roots: Sequence[str]) -> str | None:
    """Return the name by which an import root reaches a file whose folder has no `__init__.py`.

    That is `tools.engine` for `ROOT/tools/engine.py`. None if the file is in a package, is directly
    in a root, or is below none. Of several roots, the deepest counts.
    """
    if top != path.parent or str(top) in roots:
        return None
    root_paths = [Path(root) for root in roots]
    for root in sorted(root_paths, key=lambda root: len(root.parts), reverse=True):
        if root in top.parents:
            parts = path.relative_to(root).with_suffix("").parts
            if all(part.isidentifier() for part in parts):
                return ".".join(parts)
    return None


def _leads_to(name: str, path: Path) -> bool:
    """Whether importing `name` would give this file."""
    try:
        spec = importlib.util.find_spec(name)
    except ModuleNotFoundError as error:
        # Either a package on the way is missing, or one that is there failed to import another.
        if f"{name}.".startswith(f"{error.name}."):
            return False
        raise
    return spec is not None and _is_file(spec.origin, path)


def _execute(path: Path) -> ModuleType:
    """Run a file as a module, and put it in `sys.modules`.

    It is named after the file. If that name is taken or invalid, it gets one no import can spell.
    """
    name = path.stem
    if name in sys.modules or name in sys.stdlib_module_names or not name.isidentifier():
        name = f"{_parking(path.parent)}{name}:".replace(".", "_")
    loader = SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules[name] = module
    try:
        loader.exec_module(module)
    except BaseException:
        sys.modules.pop(name, None)
        raise
    return module
