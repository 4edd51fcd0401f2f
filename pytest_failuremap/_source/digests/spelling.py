"""Spells a Python syntax tree as text that no layout, prose or version of Python changes."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from pytest_failuremap._source.names import DEFINITIONS, FUNCTIONS

_NOT_BEHAVIOUR = frozenset({"ctx", "kind", "type_comment", "type_params"})
"""The fields of nodes that are not spelt."""


def stable_dump(node: Any) -> str:
    """Spell a tree, or a list of them. `ast.dump` and `ast.unparse` vary between Pythons."""
    if isinstance(node, list):
        items = [stable_dump(item) for item in node]
        return f"[{','.join(items)}]"
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        # Empty pieces of an f-string are dropped, as they say nothing.
        pieces = [piece for piece in node.values if getattr(piece, "value", None) != ""]
        return "f" + stable_dump(pieces)
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = []
    for name, value in sorted(ast.iter_fields(node)):
        # Python 3.15 gives every import an `is_lazy`, which is 0 for those that older ones know.
        is_unset = value in (None, []) or (name == "is_lazy" and not value)
        if name not in _NOT_BEHAVIOUR and not is_unset:
            fields.append(f"{name}={stable_dump(value)}")
    return f"{type(node).__name__}({','.join(fields)})"


def without_prose(tree: ast.Module) -> ast.Module:
    """Drop a tree's docstrings, and the annotations that nothing reads. This works in place."""
    _WithoutProse().visit(tree)
    return tree


def is_prose(node: ast.stmt) -> bool:
    """Whether a statement is only a constant, such as a docstring or `...`."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


class _WithoutProse(ast.NodeTransformer):
    """Drops docstrings, and the annotations that nothing reads.

    Those of a decorated function's signature stay, as the decorator may read them. So do those of
    the variables of a class or a module.
    """

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(node, FUNCTIONS) and not node.decorator_list:
            node.returns = None
            for part in ast.iter_child_nodes(node.args):
                if isinstance(part, ast.arg):
                    part.annotation = None
        if isinstance(node, FUNCTIONS):
            for variable in _annotated_variables(node):
                variable.annotation = ast.Constant(None)
        if isinstance(node, (ast.Module, *DEFINITIONS)):
            code = [statement for statement in node.body if not is_prose(statement)]
            node.body = code or [ast.Pass()]
        return node


def _annotated_variables(scope: ast.AST) -> Iterator[ast.AnnAssign]:
    """Yield the annotated assignments in a scope, but none of the definitions within it."""
    for child in ast.iter_child_nodes(scope):
        if isinstance(child, ast.AnnAssign):
            yield child
        elif not isinstance(child, DEFINITIONS):
            yield from _annotated_variables(child)
