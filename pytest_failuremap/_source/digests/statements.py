"""Works out what each top-level statement of a Python module binds, uses and does on import.

It has helpers of its own beside those in `_source/names.py`, as digests depend on their output.
"""

from __future__ import annotations

import ast
import copy
import symtable
from collections.abc import Iterator
from dataclasses import dataclass

from pytest_failuremap._source.names import DEFINITIONS

from .spelling import stable_dump

# Calls that change something, even where their result is kept.
_CHANGING_FUNCTIONS = frozenset({"delattr", "eval", "exec", "globals", "setattr", "vars"})
_CHANGING_METHODS = frozenset(
    {"add", "append", "clear", "discard", "extend", "insert", "pop", "popitem", "remove"}
    | {"reverse", "setdefault", "sort", "update"}
)


@dataclass(frozen=True)
class ModuleStatement:
    """A top-level statement, with the names that tie it to the others."""

    node: ast.stmt
    spelling: str
    """The text that is digested."""
    binds: frozenset[str]
    """The module's names that it assigns or deletes, or that its functions declare `global`."""
    uses: frozenset[str]
    """The module's names that it reads, as the module loads or when its functions are called."""
    runs: frozenset[str]
    """The names in its decorators, or in the parts of it that act as the module loads."""
    acts: bool
    """Whether it does more than bind names, as `setup()` and `TABLE[key] = 1` do."""


def analyse(node: ast.stmt) -> ModuleStatement:
    """Find the names that a top-level statement binds, uses and runs."""
    binds = set(_bound(node))
    for part in ast.walk(node):
        if isinstance(part, ast.Global):
            binds.update(part.names)

    source = ast.unparse(_AsGenerators().visit(copy.deepcopy(node)))
    uses = _globals_read(symtable.symtable(source, "<contract>", "exec"))

    effects = list(_effects(node))
    parts_that_run = node.decorator_list if isinstance(node, DEFINITIONS) else effects
    runs: set[str] = set()
    for part in parts_that_run:
        runs |= names_in(part)
    return ModuleStatement(
        node,
        spelling=stable_dump(node),
        binds=frozenset(binds),
        uses=frozenset(uses),
        runs=frozenset(runs),
        acts=bool(effects),
    )


def run_on_import(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield the statements that importing a module runs, which leaves out its `__main__` block.

    An import is cut into one for each name, so that adding another beside it changes nothing.
    """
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


def acts_on_import(node: ast.stmt) -> bool:
    """Whether a statement does more than bind names, and so might change anything."""
    return any(_effects(node))


def _effects(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the parts of a node that change something, but none within a definition."""
    if _is_effect(node):
        yield node
    elif not isinstance(node, DEFINITIONS):
        for child in ast.iter_child_nodes(node):
            yield from _effects(child)


def _is_effect(node: ast.AST) -> bool:
    """Whether a node writes into an object, or is a call that is made to change something."""
    match node:
        case ast.Attribute(ctx=ctx) | ast.Subscript(ctx=ctx):
            return not isinstance(ctx, ast.Load)
        case ast.Call(ast.Name(name)):
            return name in _CHANGING_FUNCTIONS
        case ast.Call(ast.Attribute(attr=method)):
            return method in _CHANGING_METHODS
    return isinstance(node, ast.Expr)


def names_in(node: ast.AST) -> set[str]:
    """Return every name in a node, whether it is read or written."""
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _bound(node: ast.AST) -> Iterator[str]:
    """Yield the names that a statement assigns or deletes in its own scope."""
    if isinstance(node, DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        yield node.id
    elif not isinstance(node, ast.comprehension | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from _bound(child)


def _globals_read(table: symtable.SymbolTable) -> Iterator[str]:
    """Yield the module's names that are read in a scope, or in those within it."""
    is_top = table.get_type() == "module"
    for symbol in table.get_symbols():
        # A class body's `LIMIT = LIMIT` reads the module's.
        if symbol.is_referenced() and (is_top or symbol.is_global() or table.get_type() == "class"):
            yield symbol.get_name()
    for child in table.get_children():
        yield from _globals_read(child)


class _AsGenerators(ast.NodeTransformer):
    """Turns comprehensions into generators, so that every Python gives the same symbol tables.

    From Python 3.12, only a generator's variables have a table to themselves.
    """

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(node, ast.DictComp):
            return ast.GeneratorExp(ast.Tuple([node.key, node.value], ast.Load()), node.generators)
        if isinstance(node, ast.ListComp | ast.SetComp):
            return ast.GeneratorExp(node.elt, node.generators)
        return node
