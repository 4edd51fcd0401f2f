"""Finds where a named function is defined, through imports and aliases, running nothing."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace
from pathlib import Path

from pytest_failuremap._files.modules import module_files
from pytest_failuremap._project.addresses import installed_source
from pytest_failuremap._project.context import Context
from pytest_failuremap._project.reference import Reference

from .digests.python import Module

_MOST_HOPS = 20


@dataclass(frozen=True)
class FunctionSite:
    module: str
    """Its dotted name."""
    name: str
    file: Path | None
    """None if the source is not among the project's files."""

    @property
    def root(self) -> str:
        return self.name.partition(".")[0]

    def __str__(self) -> str:
        return f"{self.module}:{self.name}"


class Sources:
    def __init__(self, context: Context, folder: Path) -> None:
        self._context = context
        self._folder = folder
        self._modules: dict[Path, Module] = {}

    def define(self, reference: Reference) -> FunctionSite:
        return self.trail(reference)[-1]

    def trail(self, reference: Reference) -> list[FunctionSite]:
        """Each place that hands the name on, and last the one that defines it."""
        found = [self.start(reference)]
        while len(found) <= _MOST_HOPS and (onward := self._follow(found[-1])):
            found.append(onward)
        return found

    def start(self, reference: Reference) -> FunctionSite:
        if reference.file:
            return self._in_file(reference.file, reference.name)
        return self._in_module(reference.module, reference.name, self._folder)

    def fingerprint(self, definition: FunctionSite, free: list[FunctionSite]) -> dict[str, str]:
        if definition.file is None:
            return {}
        names = {other.root for other in free if other.file == definition.file}
        return self._parse(definition.file).fingerprint(definition.root, names)

    def _parse(self, file: Path) -> Module:
        if file not in self._modules:
            self._modules[file] = Module(self._context.read_bytes(file) or b"")
        return self._modules[file]

    def _follow(self, found: FunctionSite) -> FunctionSite | None:
        if found.file is None:
            return None
        module = self._parse(found.file)
        rest = found.name.removeprefix(found.root)
        match module.binders(found.root)[-1:]:
            case [ast.ImportFrom(names=[alias]) as node]:
                return self._imported(node, alias.name + rest, found.file)
            case [ast.Import(names=[alias])] if rest:
                package = alias.name if alias.asname else found.root
                return self._in_module(package, rest[1:], found.file.parent)
            case [ast.Assign(targets=[ast.Name()], value=value)] if _is_dotted_name(value):
                name = ast.unparse(value)
                is_known = module.binders(name.partition(".")[0])
                return replace(found, name=name + rest) if is_known else None
            case []:
                stars = (n for n in reversed(module.binders("*")) if isinstance(n, ast.ImportFrom))
                origins = (self._imported(node, found.name, found.file) for node in stars)
                return next(filter(self._is_bound, origins), None)
        return None

    def _is_bound(self, found: FunctionSite) -> bool:
        module = self._parse(found.file) if found.file else None
        return bool(module and (module.binders(found.root) or module.binders("*")))

    def _imported(self, node: ast.ImportFrom, name: str, file: Path) -> FunctionSite:
        if not node.level:
            return self._in_module(node.module or "", name, file.parent)
        base = file.parents[min(node.level, len(file.parents)) - 1]
        found = self._under([base], node.module or "", name)
        return found or FunctionSite("." * node.level + (node.module or ""), name, None)

    def _in_module(self, module: str, name: str, near: Path) -> FunctionSite:
        roots = [self._above_packages(near), self._above_packages(self._folder)]
        roots += [*map(Path, self._context.import_roots), installed_source(self._context)]
        found = self._under(roots, module, name)
        return found or FunctionSite(module, name, None)

    def _under(self, roots: list[Path], module: str, name: str) -> FunctionSite | None:
        """The first parts of `name` may be submodules, as in `from . import engine`."""
        parts, names = [part for part in module.split(".") if part], name.split(".")
        for root in roots:
            for taken in reversed(range(len(names))):
                for file in module_files(root, ".".join([*parts, *names[:taken]])):
                    if self._context.tree.is_file(file):
                        return self._in_file(file, ".".join(names[taken:]))
        return None

    def _in_file(self, file: Path, name: str) -> FunctionSite:
        parts = file.relative_to(self._above_packages(file.parent)).with_suffix("").parts
        return FunctionSite(".".join(parts).removesuffix(".__init__"), name, file)

    def _above_packages(self, folder: Path) -> Path:
        while folder != folder.parent and self._context.tree.is_file(folder / "__init__.py"):
            folder = folder.parent
        return folder


def _is_dotted_name(node: ast.expr) -> bool:
    return (
        _is_dotted_name(node.value)
        if isinstance(node, ast.Attribute)
        else isinstance(node, ast.Name)
    )
