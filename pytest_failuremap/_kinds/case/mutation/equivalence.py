"""Says what is not worth mutating, because no check of a result could tell the difference."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from types import CodeType

from .operators import called_name, number

_INERT_FIELDS = {"annotation", "returns", "type_params", "decorator_list", "format_spec"}
_LOG_METHODS = {"debug", "info", "warn", "warning", "error", "exception", "critical", "log"}
_IDENTITIES: list[tuple[int, tuple[type[ast.operator], ...]]] = [
    (0, (ast.Add, ast.Sub)),
    (0, (ast.LShift, ast.RShift)),
    (1, (ast.Mult, ast.Div, ast.Pow)),
    (-1, (ast.Mult, ast.Div)),
]


def is_inert(node: ast.AST, parent: ast.AST, field: str) -> bool:
    """Whether a node is an annotation, a docstring, an assertion, logging or only wording."""
    match node:
        case ast.Expr(ast.Constant()) | ast.Assert() | ast.Raise():
            return True
        case ast.Expr(ast.Call(ast.Name("print"))):
            return True
        case ast.Expr(ast.Call(ast.Attribute(owner, method))) if method in _LOG_METHODS:
            return "log" in ast.unparse(owner).lower() or method == "warn"
        case ast.Constant() if isinstance(parent, ast.JoinedStr) or number(parent) is not None:
            return True
    return field in _INERT_FIELDS


def is_equivalent(kind: str, node: ast.AST, mutated: ast.AST, parent: ast.AST) -> bool:
    """Whether a mutation is known to change no result, as `x + 0` to `x - 0` does not."""
    match node, mutated:
        case (ast.BinOp(_, op, right), ast.BinOp(_, other, _)) | (
            ast.AugAssign(_, op, right),
            ast.AugAssign(_, other, _),
        ) if kind == "operator":
            return any(
                number(right) == neutral and isinstance(op, ops) and isinstance(other, ops)
                for neutral, ops in _IDENTITIES
            )
        case ast.Compare(left, [_], [right]), _ if kind == "boundary":
            return _ties_do_not_matter(left, right, parent)
    if kind == "swapped operands" and isinstance(parent, ast.Call):
        is_difference = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub)
        return is_difference and called_name(parent) in ("abs", "fabs")
    return False


def behaviour(code: CodeType) -> Hashable:
    """Make a value that is equal for two pieces of source that compile alike."""
    constants = [behaviour(c) if isinstance(c, CodeType) else repr(c) for c in code.co_consts]
    return code.co_code, code.co_names, code.co_varnames, tuple(constants)


def _ties_do_not_matter(left: ast.expr, right: ast.expr, parent: ast.AST) -> bool:
    """Whether both outcomes agree on a tie, as in `a if a < b else b` or `-a if a < 0 else a`."""
    match parent:
        case ast.IfExp(_, one, other) | ast.If(_, [ast.Assign([one], other)], []):
            pass
        case ast.If(_, [ast.Return(ast.expr() as one)], [ast.Return(ast.expr() as other)]):
            pass
        case _:
            return False
    outcomes = {ast.unparse(one), ast.unparse(other)}
    if number(right) == 0 and outcomes == {ast.unparse(left), f"-{ast.unparse(left)}"}:
        return True
    return outcomes == {ast.unparse(left), ast.unparse(right)}
