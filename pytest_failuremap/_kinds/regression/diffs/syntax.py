"""Finds the names that Python source uses, and spells code without its prose and layout."""

from __future__ import annotations

import ast
import builtins
import re
import symtable
from collections.abc import Iterator
from functools import lru_cache

from pytest_failuremap._source.names import FUNCTIONS, is_docstring
from pytest_failuremap._source.parsing import PARSE_ERRORS, without_warnings

_STAR_IMPORT = re.compile(r"^\s*from \S+ import \*", re.MULTILINE)
_WORD = re.compile(r"[^\W\d]\w*")


def words(text: str) -> set[str]:
    """Return everything in the text that could be a name, in strings and comments too."""
    return set(_WORD.findall(text))


@lru_cache(maxsize=32)
def undefined_names(source: str, *, despite_star: bool = False) -> frozenset[str]:
    """Return the global names that a module reads and does not bind. Empty if it does not parse.

    A star import may bind any name, so a module with one has none, unless `despite_star`.
    """
    if not despite_star and _STAR_IMPORT.search(source):
        return frozenset()
    try:
        with without_warnings():
            module = symtable.symtable(source, "<diff>", "exec")
    except PARSE_ERRORS:
        return frozenset()
    read = set()
    bound = set(dir(builtins))
    for symbol in _global_symbols(module):
        if symbol.is_assigned() or symbol.is_imported():
            bound.add(symbol.get_name())
        elif symbol.is_referenced():
            read.add(symbol.get_name())
    # Python itself provides names such as `__file__`.
    return frozenset(name for name in read - bound if not name.startswith("__"))


def _global_symbols(module: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    """Yield the module's own symbols, and those of its inner scopes that are global."""
    yield from module.get_symbols()
    waiting = list(module.get_children())
    while waiting:
        scope = waiting.pop()
        waiting += scope.get_children()
        for symbol in scope.get_symbols():
            if symbol.is_global():
                yield symbol


def canonical(tree: ast.AST, *, annotations: bool) -> str:
    """Spell a tree as code without comments, docstrings or a layout of its own.

    Annotations are dropped too, unless `annotations` is true. The tree is changed in place.
    """
    return ast.unparse(_ProseRemover(annotations).generic_visit(tree))


class _ProseRemover(ast.NodeTransformer):
    """Removes from a tree what does not change how the code behaves."""

    def __init__(self, annotations: bool) -> None:
        self._keeps_annotations = annotations

    def visit(self, node: ast.AST) -> ast.AST | None:
        if is_docstring(node):
            return None
        if isinstance(node, ast.Constant):
            node.kind = None  # the `u` of u"text"
        if not self._keeps_annotations:
            if isinstance(node, ast.arg):
                node.annotation = None
            elif isinstance(node, FUNCTIONS):
                node.returns = None
            elif isinstance(node, ast.AnnAssign) and node.value:
                node = ast.copy_location(ast.Assign([node.target], node.value), node)
            elif isinstance(node, ast.AnnAssign):
                node.annotation = ast.Constant(...)
        return self.generic_visit(node)
