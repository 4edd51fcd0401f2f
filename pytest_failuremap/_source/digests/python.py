"""Fingerprints of a function with all that it leans on in its module, from the source alone.

They ignore layout and prose, and are the same on every Python, since waivers are bound to them.
"""

from __future__ import annotations

import ast
import copy
import hashlib
import symtable
import sys
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from typing import Any

from pytest_failuremap._source.parsing import PARSE_ERRORS, parse, without_warnings

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)
_NOT_BEHAVIOUR = frozenset({"ctx", "kind", "type_comment", "type_params"})
_STAR = "*"
_DISPLAYS = (ast.Dict, ast.List, ast.Set)
# Calls that change something, even where their result is kept.
_CHANGING_FUNCTIONS = frozenset({"delattr", "eval", "exec", "globals", "setattr", "vars"})
_CHANGING_METHODS = frozenset(
    {"add", "append", "clear", "discard", "extend", "insert", "pop", "popitem", "remove"}
    | {"reverse", "setdefault", "sort", "update"}
)

SET_UP = "the module's set-up"
"""In a fingerprint, the key for the statements that act as the module loads."""


@dataclass(frozen=True)
class _ModuleStatement:
    node: ast.stmt
    spelling: str
    binds: frozenset[str]
    uses: frozenset[str]
    runs: frozenset[str]
    """The names that it calls or writes into as the module loads."""
    acts: bool
    """Whether it does more than bind names, and so might change anything."""


class Module:
    """If this Python cannot parse the source, the module has no names and every change counts."""

    def __init__(self, source: str | bytes) -> None:
        self._source = source.encode("utf-8", "replace") if isinstance(source, str) else source
        try:
            with without_warnings():
                tree = without_prose(parse(source))
                self._statements = list(map(_analyse, run_on_import(tree.body)))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            self._statements = []

    def binders(self, name: str) -> list[ast.stmt]:
        return [statement.node for statement in self._statements if name in statement.binds]

    def fingerprint(self, name: str, free: Set[str] = frozenset()) -> dict[str, str]:
        """A digest for `name` and for each thing that it leans on, but for the `free` names."""
        if not self._statements:
            return {"the whole file": _digest(self._source.replace(b"\r\n", b"\n"))}
        free = free - {name}
        needed = self._reach([name, _STAR], free)
        while more := self._reach(self._set_up_names(needed, free), free) - needed:
            needed |= more
        groups = {key: [s for s in self._statements if key in s.binds] for key in sorted(needed)}
        # Once a value can change as the module loads, it matters what comes before what.
        in_order = [
            s
            for s in self._statements
            if (s.acts and not self._fills_another_table(s, needed))
            or (s.binds & needed and not isinstance(s.node, _DEFINITIONS + _IMPORTS))
        ]
        if any(s.acts or any(len(groups.get(key, ())) > 1 for key in s.binds) for s in in_order):
            groups[SET_UP] = in_order
        return {
            key: _digest(f"[{','.join(s.spelling for s in group)}]".encode())
            for key, group in groups.items()
            if group
        }

    def _fills_another_table(self, statement: _ModuleStatement, needed: Set[str]) -> bool:
        """Whether it only writes into the module's own tables, and has no way to reach `needed`."""
        written = statement.runs - statement.binds
        reached = self._reach(statement.uses | statement.binds, frozenset())
        return (
            bool(written)
            and all(self.binders(n) and all(map(_makes_table, self.binders(n))) for n in written)
            and not any(self.binders(name) for name in reached & needed)
            and not any(isinstance(node, _IMPORTS) for n in reached for node in self.binders(n))
        )

    def _reach(self, names: Iterable[str], free: Set[str]) -> set[str]:
        reached: set[str] = set()
        queue = list(names)
        while queue:
            if (name := queue.pop()) not in reached and name not in free:
                reached.add(name)
                queue += [used for s in self._statements if name in s.binds for used in s.uses]
        return reached

    def _set_up_names(self, needed: Set[str], free: Set[str]) -> Iterator[str]:
        """The names in whatever may alter `needed` as the module loads, such as a decorator that
        fills a table."""
        tables = {name for name in needed if any(map(_may_be_mutable, self.binders(name)))}
        targets = {name for name in needed if not all(map(_is_standard_import, self.binders(name)))}
        functions = {s.node.name for s in self._statements if isinstance(s.node, _FUNCTIONS)}
        for statement in self._statements:
            if statement.binds & free:
                continue
            if statement.acts:
                is_direct = not statement.runs.isdisjoint(needed | functions)
            else:
                is_direct = not targets.isdisjoint(_registries(statement.node))
            if is_direct or self._reach(statement.runs, free) & tables:
                yield from statement.uses | statement.binds


def module_digest(source: bytes) -> str:
    """A digest of a whole module, but for its layout and prose."""
    try:
        return _digest(stable_dump(without_prose(parse(source))).encode())
    except PARSE_ERRORS:
        return _digest(source.replace(b"\r\n", b"\n"))


def without_prose(tree: ast.Module) -> ast.Module:
    """Drop a tree's docstrings, and the annotations that nothing reads. This works in place."""
    _WithoutProse().visit(tree)
    return tree


def acts_on_import(node: ast.stmt) -> bool:
    """Whether a statement does more than bind names, and so might change anything."""
    return any(_effects(node))


def stable_dump(node: Any) -> str:
    """A tree, or a list of them, as text. `ast.dump` and `ast.unparse` vary between Pythons."""
    if isinstance(node, list):
        return f"[{','.join(map(stable_dump, node))}]"
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        return "f" + stable_dump([v for v in node.values if getattr(v, "value", None) != ""])
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = []
    for name, value in sorted(ast.iter_fields(node)):
        # Python 3.15 gives every import an `is_lazy`, which is 0 for those that older ones know.
        is_unset = value in (None, []) or (name == "is_lazy" and not value)
        if name not in _NOT_BEHAVIOUR and not is_unset:
            fields.append(f"{name}={stable_dump(value)}")
    return f"{type(node).__name__}({','.join(fields)})"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _may_be_mutable(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign | ast.AnnAssign) and not isinstance(node.value, ast.Constant)


def _makes_table(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, _DISPLAYS)


def _is_standard_import(node: ast.stmt) -> bool:
    if not isinstance(node, _IMPORTS):
        return False
    module = node.names[0].name if isinstance(node, ast.Import) else node.module or ""
    return module.partition(".")[0] in sys.stdlib_module_names


def _registries(node: ast.stmt) -> Iterator[str]:
    """The `rules` of a decorator such as `@rules.register`."""
    for decorator in node.decorator_list if isinstance(node, _DEFINITIONS) else ():
        called = decorator.func if isinstance(decorator, ast.Call) else decorator
        if isinstance(called, ast.Attribute):
            yield from _names(called)


def run_on_import(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """What an import runs. One name an import, so that adding another beside it changes nothing."""
    for node in body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
            yield from run_on_import(node.orelse)
        elif isinstance(node, ast.Import):
            for alias in node.names:
                yield ast.copy_location(ast.Import([alias]), node)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield ast.copy_location(ast.ImportFrom(node.module, [alias], node.level), node)
        else:
            yield node


def _analyse(node: ast.stmt) -> _ModuleStatement:
    declared = (
        name for part in ast.walk(node) if isinstance(part, ast.Global) for name in part.names
    )
    source = ast.unparse(_AsGenerators().visit(copy.deepcopy(node)))
    uses = frozenset(_globals(symtable.symtable(source, "<contract>", "exec")))
    effects = list(_effects(node))
    run = node.decorator_list if isinstance(node, _DEFINITIONS) else effects
    runs = frozenset(name for root in run for name in _names(root))
    binds = frozenset([*_bound(node), *declared])
    return _ModuleStatement(node, stable_dump(node), binds, uses, runs, acts=bool(effects))


def _effects(node: ast.AST) -> Iterator[ast.AST]:
    """Calls made for their own sake, and writes into objects, outside any definition."""
    if _is_effect(node):
        yield node
    elif not isinstance(node, _DEFINITIONS):
        for child in ast.iter_child_nodes(node):
            yield from _effects(child)


def _is_effect(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(ctx=ctx) | ast.Subscript(ctx=ctx):
            return not isinstance(ctx, ast.Load)
        case ast.Call(ast.Name(name)):
            return name in _CHANGING_FUNCTIONS
        case ast.Call(ast.Attribute(attr=method)):
            return method in _CHANGING_METHODS
    return isinstance(node, ast.Expr)


def _names(node: ast.AST) -> Iterator[str]:
    return (part.id for part in ast.walk(node) if isinstance(part, ast.Name))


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


class _AsGenerators(ast.NodeTransformer):
    """From Python 3.12, only a generator's variables have a symbol table to themselves."""

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(node, ast.DictComp):
            return ast.GeneratorExp(ast.Tuple([node.key, node.value], ast.Load()), node.generators)
        if isinstance(node, ast.ListComp | ast.SetComp):
            return ast.GeneratorExp(node.elt, node.generators)
        return node


class _WithoutProse(ast.NodeTransformer):
    """Drops docstrings and the annotations that nothing reads. A decorator or a class may."""

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(node, _FUNCTIONS) and not node.decorator_list:
            node.returns = None
            for part in ast.iter_child_nodes(node.args):
                if isinstance(part, ast.arg):
                    part.annotation = None
        for local in _annotated(node) if isinstance(node, _FUNCTIONS) else ():
            local.annotation = ast.Constant(None)
        if isinstance(node, (ast.Module, *_DEFINITIONS)):
            node.body = [part for part in node.body if not is_prose(part)] or [ast.Pass()]
        return node


def _annotated(scope: ast.AST) -> Iterator[ast.AnnAssign]:
    for child in ast.iter_child_nodes(scope):
        if isinstance(child, ast.AnnAssign):
            yield child
        elif not isinstance(child, _DEFINITIONS):
            yield from _annotated(child)


def is_prose(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
