"""Questions about Python source: does it parse, what does it do, and which names does it use."""

from __future__ import annotations

import ast
import builtins
import re
import symtable
from functools import lru_cache

from pytest_failuremap._source.names import FUNCTIONS, is_docstring
from pytest_failuremap._source.parsing import PARSE_ERRORS, without_warnings

_WORD = re.compile(r"[^\W\d]\w*")


def words(text: str) -> set[str]:
    """Everything in the text that could be a name."""
    return set(_WORD.findall(text))


@lru_cache(maxsize=32)
def undefined_names(source: str, despite_star: bool = False) -> frozenset[str]:
    """The global names that a module reads and does not bind.

    A star import may bind any name, so a module with one has none, unless `despite_star`.
    """
    if not despite_star and re.search(r"^\s*from \S+ import \*", source, re.MULTILINE):
        return frozenset()
    try:
        with without_warnings():
            module = symtable.symtable(source, "<diff>", "exec")
    except PARSE_ERRORS:
        return frozenset()
    read, bound = set(), set(dir(builtins))
    scopes = [module]
    for scope in scopes:
        scopes.extend(scope.get_children())
        for symbol in scope.get_symbols():
            if scope is module or symbol.is_global():
                if symbol.is_assigned() or symbol.is_imported():
                    bound.add(symbol.get_name())
                elif symbol.is_referenced():
                    read.add(symbol.get_name())
    return frozenset(name for name in read - bound if not name.startswith("__"))


def canonical(tree: ast.AST, *, annotations: bool) -> str:
    """The code without comments, docstrings and layout. The tree is used up."""
    return ast.unparse(_ProseRemover(annotations).generic_visit(tree))


class _ProseRemover(ast.NodeTransformer):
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
