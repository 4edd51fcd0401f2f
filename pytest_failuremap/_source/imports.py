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


@contextmanager
def importing_from(folder: Path, roots: Sequence[str]) -> Iterator[None]:
    """Put `folder` and then `roots` first on the import path.

    Two folders may each have an `engine.py`, but `sys.modules` has one place for that name. So
    this folder's modules take their names here, and are parked under others afterwards.
    """
    names = _modules_in(folder)
    displaced: dict[str, ModuleType] = {}
    for name in names:
        if name in sys.modules and not _is_under(_file_of(sys.modules[name]), folder):
            displaced |= _take(name)
        sys.modules.update(_take(name, prefix=_parking(folder)))
    sys.path[:0] = [str(folder), *roots]
    try:
        yield
    finally:
        _leave_path(str(folder))
        for name in filter(sys.modules.__contains__, names):
            ours = _take(name)
            if name in displaced or not _spec_in(folder, name):
                ours = {_parking(folder) + key: module for key, module in ours.items()}
                if _ParkedModuleFinder(folder) not in sys.meta_path:
                    sys.meta_path.insert(0, _ParkedModuleFinder(folder))
            sys.modules.update(ours)
        sys.modules.update(displaced)
        for root in roots:
            _leave_path(root)


@dataclass(frozen=True)
class _ParkedModuleFinder(MetaPathFinder, Loader):
    """Hands a parked module to an import that would otherwise run its file a second time."""

    folder: Path

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if path is None and _parking(self.folder) + name in sys.modules:
            spec = _spec_in(self.folder, name)
            return spec and ModuleSpec(name, self, origin=spec.origin)
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules.update(_take(module.__name__, prefix=_parking(self.folder)))


def _spec_in(folder: Path, name: str) -> ModuleSpec | None:
    """What the import path gives for `name`, if that is in `folder`."""
    spec = PathFinder.find_spec(name)
    return spec if spec and _is_under(spec.origin, folder) else None


def _modules_in(folder: Path) -> list[str]:
    files = [path.stem for path in folder.glob("*.py")]
    packages = [path.parent.name for path in folder.glob("*/__init__.py")]
    names = {name for name in (*files, *packages) if name.isidentifier() and name[:2] != "__"}
    return sorted(names - sys.stdlib_module_names)


def _parking(folder: Path) -> str:
    return f"{folder}:"


def _take(name: str, prefix: str = "") -> dict[str, ModuleType]:
    """Remove a module, with its submodules if it is a package."""
    top = sys.modules.get(prefix + name)
    if top is None:
        return {}
    others = list(sys.modules) if hasattr(top, "__path__") else []
    keys = [prefix + name, *(key for key in others if key.startswith(f"{prefix}{name}."))]
    return {key.removeprefix(prefix): sys.modules.pop(key) for key in keys}


def _leave_path(entry: str) -> None:
    with suppress(ValueError):
        sys.path.remove(entry)


def _file_of(module: object) -> str | None:
    # Not getattr, which would wake a lazy module.
    try:
        file = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return None
    return file if isinstance(file, str) else None


def _is_under(file: str | None, folder: Path) -> bool:
    if file is None:
        return False
    home = Path(file).parent
    home = home.parent if Path(file).stem == "__init__" else home
    return os.path.realpath(home) == os.path.realpath(folder)


def _is_file(file: str | None, path: Path) -> bool:
    if file is None or os.path.basename(file) != path.name:
        return False
    return os.path.realpath(file) == os.path.realpath(path)


def above_packages(folder: Path) -> Path:
    """A package's own folder must stay off the import path, or its modules would hide others."""
    while (folder / "__init__.py").is_file() and folder.name.isidentifier():
        folder = folder.parent
    return folder


def import_file(path: Path, roots: Sequence[str]) -> ModuleType:
    for module in list(sys.modules.values()):
        if _is_file(_file_of(module), path):
            return module
    top = above_packages(path.parent)
    name = _name_in_project(path, top, roots) or _dotted(path, top)
    with importing_from(top, roots):
        if (top == path.parent and "." not in name) or not _leads_to(name, path):
            return _execute(path)
        module = importlib.import_module(name)
        if top == path.parent and path.stem not in sys.stdlib_module_names:
            sys.modules.setdefault(path.stem, module)  # what the files beside it call it
        return module


def _dotted(path: Path, root: Path) -> str:
    return ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")


def _name_in_project(path: Path, top: Path, roots: Sequence[str]) -> str | None:
    """What the project's own imports call a file whose folder has no `__init__.py`."""
    if top != path.parent or str(top) in roots:
        return None
    for root in sorted(map(Path, roots), key=lambda root: -len(root.parts)):
        if root in top.parents:
            parts = path.relative_to(root).with_suffix("").parts
            if all(map(str.isidentifier, parts)):
                return ".".join(parts)
    return None


def _leads_to(name: str, path: Path) -> bool:
    try:
        spec = importlib.util.find_spec(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            return False
        raise
    return spec is not None and _is_file(spec.origin, path)


def _execute(path: Path) -> ModuleType:
    name = path.stem
    if name in sys.modules or name in sys.stdlib_module_names or not name.isidentifier():
        name = f"{_parking(path.parent)}{name}:".replace(".", "_")
    loader = SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        loader.exec_module(module)
    except BaseException:
        sys.modules.pop(name, None)
        raise
    return module
