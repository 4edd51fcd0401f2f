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
"""How many imports and aliases are followed, so that a circle of them ends."""


@dataclass(frozen=True)
class FunctionSite:
    """A name in a module: where a function is defined, or where it is imported or aliased."""

    module: str
    """The module's dotted name."""
    name: str
    """It may be dotted too, as `Engine.step` is."""
    file: Path | None
    """None if the source is not among the project's files."""

    @property
    def root(self) -> str:
        """The first part of the name, which the module itself binds."""
        return self.name.partition(".")[0]

    def __str__(self) -> str:
        return f"{self.module}:{self.name}"


class Sources:
    """Follows the names in one contract to their definitions. `folder` is the contract's."""

    def __init__(self, context: Context, folder: Path) -> None:
        self._context = context
        self._folder = folder
        self._modules: dict[Path, Module] = {}

    def trail(self, reference: Reference) -> list[FunctionSite]:
        """List the places from a reference to its definition: each import or alias, and that last.

        It ends early where a name cannot be followed, as into a library.
        """
        sites = [self.start(reference)]
        for _ in range(_MOST_HOPS):
            onward = self._follow(sites[-1])
            if onward is None:
                break
            sites.append(onward)
        return sites

    def start(self, reference: Reference) -> FunctionSite:
        """Return the place that a reference names, without following any import."""
        if reference.file:
            return self._in_file(reference.file, reference.name)
        return self._in_module(reference.module, reference.name, self._folder)

    def fingerprint(self, definition: FunctionSite, free: list[FunctionSite]) -> dict[str, str]:
        """Digest a function and all that it uses in its file, but for the `free` ones.

        Empty if its source is not the project's.
        """
        if definition.file is None:
            return {}
        free_names = {other.root for other in free if other.file == definition.file}
        return self._parse(definition.file).fingerprint(definition.root, free_names)

    def _parse(self, file: Path) -> Module:
        if file not in self._modules:
            self._modules[file] = Module(self._context.read_bytes(file) or b"")
        return self._modules[file]

    def _follow(self, site: FunctionSite) -> FunctionSite | None:
        """Return where a module gets a name from. None if it defines it, or there is no telling."""
        if site.file is None:
            return None
        module = self._parse(site.file)
        binders = module.binders(site.root)
        if not binders:
            return self._through_star_import(module, site.name, site.file)
        rest = site.name.removeprefix(site.root)  # the `.step` of `Engine.step`
        match binders[-1]:
            case ast.ImportFrom(names=[alias]) as node:
                return self._imported(node, alias.name + rest, site.file)
            case ast.Import(names=[alias]) if rest:
                package = alias.name if alias.asname else site.root
                return self._in_module(package, rest.removeprefix("."), site.file.parent)
            case ast.Assign(targets=[ast.Name()], value=value) if _is_dotted_name(value):
                aliased = ast.unparse(value)
                if module.binders(aliased.partition(".")[0]):
                    return replace(site, name=aliased + rest)
        return None

    def _through_star_import(self, module: Module, name: str, file: Path) -> FunctionSite | None:
        """Find a name in the last of a module's star imports that may give it."""
        for node in reversed(module.binders("*")):
            if isinstance(node, ast.ImportFrom):
                site = self._imported(node, name, file)
                if self._may_be_bound(site):
                    return site
        return None

    def _may_be_bound(self, site: FunctionSite) -> bool:
        """Whether the module is the project's, and binds the name or has a star import."""
        if site.file is None:
            return False
        module = self._parse(site.file)
        return bool(module.binders(site.root) or module.binders("*"))

    def _imported(self, node: ast.ImportFrom, name: str, file: Path) -> FunctionSite:
        """Return the place of a name in the module from which `file` imports with `node`."""
        module = node.module or ""
        if not node.level:
            return self._in_module(module, name, file.parent)
        package = file.parents[min(node.level, len(file.parents)) - 1]
        site = self._under([package], module, name)
        return site or FunctionSite("." * node.level + module, name, file=None)

    def _in_module(self, module: str, name: str, near: Path) -> FunctionSite:
        """Return the place of a name in a module, which is first looked for from `near`."""
        roots = [self._above_packages(near), self._above_packages(self._folder)]
        roots += [Path(root) for root in self._context.import_roots]
        roots.append(installed_source(self._context))
        return self._under(roots, module, name) or FunctionSite(module, name, file=None)

    def _under(self, roots: list[Path], module: str, name: str) -> FunctionSite | None:
        """Return the place of `name` in `module`, under the first root that has it, or None.

        The first parts of `name` may be submodules: after `from . import engine`, `engine.step` is
        `step` in `engine.py`. The longest module name that has a file is taken.
        """
        module_parts = [part for part in module.split(".") if part]
        name_parts = name.split(".")
        for root in roots:
            for submodules in reversed(range(len(name_parts))):
                dotted = ".".join(module_parts + name_parts[:submodules])
                for file in module_files(root, dotted):
                    if self._context.tree.is_file(file):
                        return self._in_file(file, ".".join(name_parts[submodules:]))
        return None

    def _in_file(self, file: Path, name: str) -> FunctionSite:
        """Return the place of a name in a file, whose packages give it its module name."""
        parts = file.relative_to(self._above_packages(file.parent)).with_suffix("").parts
        return FunctionSite(".".join(parts).removesuffix(".__init__"), name, file)

    def _above_packages(self, folder: Path) -> Path:
        """Return the folder that holds the outermost package around this one, or else this one."""
        while folder != folder.parent and self._context.tree.is_file(folder / "__init__.py"):
            folder = folder.parent
        return folder


def _is_dotted_name(node: ast.expr) -> bool:
    """Whether an expression is only a name such as `a` or `a.b.c`."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name)
