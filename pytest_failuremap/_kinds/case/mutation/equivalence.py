"""Says what is not worth mutating, because no check of a result could tell the difference."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from types import CodeType

from .operators import called_name, literal_number

_INERT_FIELDS = {"annotation", "returns", "type_params", "decorator_list", "format_spec"}
_LOG_METHODS = {"debug", "info", "warn", "warning", "error", "exception", "critical", "log"}
# A right operand, and the operators that all give the same result with it: `x + 0` and `x - 0`.
_IDENTITIES: list[tuple[int, tuple[type[ast.operator], ...]]] = [
    (0, (ast.Add, ast.Sub)),
    (0, (ast.LShift, ast.RShift)),
    (1, (ast.Mult, ast.Div, ast.Pow)),
    (-1, (ast.Mult, ast.Div)),
]


def is_inert(node: ast.AST, parent: ast.AST, field: str) -> bool:
    """Whether a node is not to be mutated: an annotation, `assert`, `raise`, logging or wording.

    `field` is the parent's field that holds it. Nothing below such a node is mutated either.
    """
    match node:
        case ast.Expr(ast.Constant()) | ast.Assert() | ast.Raise():
            return True
        case ast.Expr(ast.Call(ast.Name("print"))):
            return True
        case ast.Expr(ast.Call(ast.Attribute(owner, method))) if method in _LOG_METHODS:
            return "log" in ast.unparse(owner).lower() or method == "warn"
        case ast.Constant() if isinstance(parent, ast.JoinedStr):  # an f-string's wording
            return True
        case ast.Constant() if literal_number(parent) is not None:  # `-1` is mutated as a whole
            return True
    return field in _INERT_FIELDS


def is_equivalent(kind: str, node: ast.AST, mutated: ast.AST, parent: ast.AST) -> bool:
    """Whether a mutation is known to change no result, as `x + 0` to `x - 0` does not."""
    if kind == "operator":
        return _is_identity_either_way(node, mutated)
    if kind == "boundary" and isinstance(node, ast.Compare) and len(node.ops) == 1:
        return _ties_do_not_matter(node.left, node.comparators[0], parent)
    if kind == "swapped operands" and isinstance(parent, ast.Call):
        is_difference = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub)
        return is_difference and called_name(parent) in ("abs", "fabs")
    return False


def behaviour(code: CodeType) -> Hashable:
    """Make a key from bytecode, names and constants: code with the same key does the same thing."""
    constants = []
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            constants.append(behaviour(constant))
        else:
            constants.append(repr(constant))  # as values, `1`, `1.0` and `True` would be equal
    return code.co_code, code.co_names, code.co_varnames, tuple(constants)


def _is_identity_either_way(node: ast.AST, mutated: ast.AST) -> bool:
    """Whether the old and the new arithmetic operator give the same result, by `_IDENTITIES`."""
    if isinstance(node, ast.BinOp) and isinstance(mutated, ast.BinOp):
        operand = literal_number(node.right)
    elif isinstance(node, ast.AugAssign) and isinstance(mutated, ast.AugAssign):
        operand = literal_number(node.value)
    else:
        return False
    for neutral, operators in _IDENTITIES:
        has_both = isinstance(node.op, operators) and isinstance(mutated.op, operators)
        if has_both and operand == neutral:
            return True
    return False


def _ties_do_not_matter(left: ast.expr, right: ast.expr, parent: ast.AST) -> bool:
    """Whether `<` and `<=` (or `>` and `>=`) give the same value in this `if`.

    They do if both branches are equal when `left == right`, as in `a if a < b else b`, or in `-a if
    a < 0 else a`.
    """
    outcomes = _outcomes_of_choice(parent)
    left_text = ast.unparse(left)
    if literal_number(right) == 0 and outcomes == {left_text, f"-{left_text}"}:
        return True
    return outcomes == {left_text, ast.unparse(right)}


def _outcomes_of_choice(node: ast.AST) -> set[str]:
    """Return the text of the two values that an `if` chooses between. Empty for any other node."""
    match node:
        case ast.IfExp(body=one, orelse=other):
            return {ast.unparse(one), ast.unparse(other)}
        case ast.If(body=[ast.Assign([target], value)], orelse=[]):  # the target may stay as it is
            return {ast.unparse(target), ast.unparse(value)}
        case ast.If(body=[ast.Return(ast.expr() as one)], orelse=[ast.Return(ast.expr() as other)]):
            return {ast.unparse(one), ast.unparse(other)}
    return set()
