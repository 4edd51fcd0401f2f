"""What a function depends on within its module, read from the source alone."""

from __future__ import annotations

import ast
import hashlib
import symtable
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from typing import Any

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_NOT_BEHAVIOUR = frozenset({"ctx", "kind", "type_comment", "type_params"})
_STAR = "*"


@dataclass(frozen=True)
class _Statement:
    node: ast.stmt
    binds: frozenset[str]
    uses: frozenset[str]
    runs: frozenset[str]
    """The names that it calls or writes into as the module loads."""


class Module:
    """Raises SyntaxError or ValueError for source that does not parse."""

    def __init__(self, source: bytes) -> None:
        tree = _WithoutProse().visit(ast.parse(source))
        nodes = [part for node in tree.body if not _is_main_guard(node) for part in _split(node)]
        self._statements = list(map(_analyse, nodes))

    def binders(self, name: str) -> list[ast.stmt]:
        return [statement.node for statement in self._statements if name in statement.binds]

    def fingerprint(self, name: str, free: Set[str]) -> dict[str, str]:
        """A digest for `name` and for each thing that it leans on, but for the `free` names."""
        needed = self._reach([name, _STAR], free - {name})
        # Whatever fills a table as the module loads, such as a decorator, is part of the table.
        while more := [
            s for s in self._fillers(needed, free) if not s.uses | s.binds <= needed | free
        ]:
            needed |= self._reach((used for s in more for used in s.uses | s.binds), free)
        groups = {key: self.binders(key) for key in sorted(needed)}
        groups["the module's set-up"] = [s.node for s in self._fillers(needed, free) if not s.binds]
        return {
            key: hashlib.sha256(_canonical(nodes).encode()).hexdigest()[:32]
            for key, nodes in groups.items()
            if nodes
        }

    def _reach(self, names: Iterable[str], free: Set[str]) -> set[str]:
        reached: set[str] = set()
        queue = list(names)
        while queue:
            if (name := queue.pop()) not in reached and name not in free:
                reached.add(name)
                queue += [used for s in self._statements if name in s.binds for used in s.uses]
        return reached

    def _fillers(self, needed: Set[str], free: Set[str]) -> Iterator[_Statement]:
        tables = {name for name in needed if any(map(_may_be_mutable, self.binders(name)))}
        own = {name for name in needed if not all(map(_is_import, self.binders(name)))}
        for statement in self._statements:
            if statement.runs and not statement.binds & free:
                writes_to_own = not statement.binds and statement.runs & own
                if writes_to_own or self._reach(statement.runs, free) & tables:
                    yield statement


def _may_be_mutable(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign | ast.AnnAssign) and not isinstance(node.value, ast.Constant)


def _is_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


def _split(node: ast.stmt) -> list[ast.stmt]:
    """One name an import, so that importing another beside it changes nothing."""
    if isinstance(node, ast.Import):
        return [ast.Import([alias]) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [ast.ImportFrom(node.module, [alias], node.level) for alias in node.names]
    return [node]


def _analyse(node: ast.stmt) -> _Statement:
    declared = (
        name for part in ast.walk(node) if isinstance(part, ast.Global) for name in part.names
    )
    uses = frozenset(_globals(symtable.symtable(ast.unparse(node), "<contract>", "exec")))
    if isinstance(node, _DEFINITIONS):
        run: Iterable[ast.AST] = node.decorator_list
    elif isinstance(node, ast.Assign | ast.AugAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        run = [target for target in targets if isinstance(target, ast.Attribute | ast.Subscript)]
    else:
        run = [] if isinstance(node, ast.AnnAssign) else [node]
    runs = {part.id for root in run for part in ast.walk(root) if isinstance(part, ast.Name)}
    return _Statement(node, frozenset([*_bound(node), *declared]), uses, frozenset(runs))


def _bound(node: ast.AST) -> Iterator[str]:
    if isinstance(node, _DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        yield node.id
    elif not isinstance(node, ast.comprehension | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from _bound(child)


def _globals(table: symtable.SymbolTable) -> Iterator[str]:
    is_top = table.get_type() == "module"
    for symbol in table.get_symbols():
        # A class body's `LIMIT = LIMIT` reads the module's.
        if symbol.is_referenced() and (is_top or symbol.is_global() or table.get_type() == "class"):
            yield symbol.get_name()
    for child in table.get_children():
        yield from _globals(child)


class _WithoutProse(ast.NodeTransformer):
    """Drops docstrings and the annotations of functions."""

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(node, ast.arg):
            node.annotation = None
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.returns = None
        if isinstance(node, (ast.Module, *_DEFINITIONS)):
            node.body = [part for part in node.body if not _is_prose(part)] or [ast.Pass()]
        return node


def _is_prose(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _canonical(node: Any) -> str:
    """`ast.dump` and `ast.unparse` vary with Python's version, which a waiver must outlive."""
    if isinstance(node, list):
        return f"[{','.join(map(_canonical, node))}]"
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        return "f" + _canonical([v for v in node.values if getattr(v, "value", None) != ""])
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = (
        f"{name}={_canonical(value)}"
        for name, value in sorted(ast.iter_fields(node))
        if name not in _NOT_BEHAVIOUR and value not in (None, [])
    )
    return f"{type(node).__name__}({','.join(fields)})"
