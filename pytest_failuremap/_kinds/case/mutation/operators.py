"""The small mistakes that can be made at one node of a syntax tree."""

from __future__ import annotations

import ast
import copy
import math
from collections.abc import Iterator
from typing import Any, TypeVar

Mutation = tuple[str, ast.AST]
"""What kind of mistake it is, and the node to put in place."""

_Node = TypeVar("_Node", bound=ast.AST)
_Item = TypeVar("_Item")


def _both_ways(*pairs: tuple[_Item, _Item]) -> dict[_Item, _Item]:
    return {**dict(pairs), **{other: one for one, other in pairs}}


_BOUNDARY = _both_ways((ast.Lt, ast.LtE), (ast.Gt, ast.GtE))
_OPPOSITE = _both_ways(
    (ast.Lt, ast.GtE),
    (ast.Gt, ast.LtE),
    (ast.Eq, ast.NotEq),
    (ast.In, ast.NotIn),
    (ast.Is, ast.IsNot),
)
_ARITHMETIC: dict[type[ast.operator], list[type[ast.operator]]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add, ast.Div],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Mult, ast.Div],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.LShift: [ast.RShift],
    ast.RShift: [ast.LShift],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.BitXor: [ast.BitOr],
}
_ORDERED = (ast.Sub, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.LShift, ast.RShift)
_COUNTERPART = _both_ways(
    ("min", "max"),
    ("any", "all"),
    ("floor", "ceil"),
    ("startswith", "endswith"),
    ("lstrip", "rstrip"),
    ("partition", "rpartition"),
    ("find", "rfind"),
    ("bisect_left", "bisect_right"),
) | {"sorted": "list"}
_ADJUSTING_FUNCTIONS = {"abs", "round", "reversed", "floor", "ceil"}
_ADJUSTING_METHODS = {"strip", "lstrip", "rstrip", "lower", "upper", "casefold", "copy"}
# Swapping these arguments either changes nothing or fails whatever the checks are.
_NEVER_SWAPPED = {"min", "max", "gcd", "lcm", "hypot", "isclose", "isinstance", "issubclass"}


def mutations(node: ast.AST) -> Iterator[Mutation]:
    """Yield the mistakes that can be made at a node, wherever it stands."""
    match node:
        case ast.Compare():
            yield from _comparisons(node)
        case ast.BinOp() | ast.AugAssign():
            yield from _arithmetic(node)
        case ast.BoolOp(op, values):
            yield "operator", _with(node, op=ast.Or() if isinstance(op, ast.And) else ast.And())
            for index in range(len(values)):
                rest = values[:index] + values[index + 1 :]
                remainder = _with(node, values=rest) if len(rest) > 1 else rest[0]
                yield "dropped condition", remainder
        case ast.Constant(bool(flag)):
            yield "constant", ast.Constant(not flag)
        case ast.Constant(str(text)):
            yield "constant", ast.Constant("" if text else "x")
        case ast.Constant() | ast.UnaryOp() if (value := number(node)) is not None:
            if value not in (math.inf, -math.inf):
                yield "constant", _literal(value + 1)
                yield "constant", _literal(value - 1)
        case ast.UnaryOp(ast.Not() | ast.USub() | ast.Invert(), operand):
            yield "operator", operand
        case ast.Call():
            yield from _calls(node)
        case ast.FormattedValue(format_spec=ast.JoinedStr(parts)) if _shapes_the_text(parts):
            yield "dropped format", _with(node, format_spec=None)
        case ast.Break():
            yield "loop exit", ast.Continue()
        case ast.Continue():
            yield "loop exit", ast.Break()
    if isinstance(node, ast.AugAssign) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    ):
        yield "dropped statement", ast.Pass()


def mutations_in_place(node: ast.AST, parent: ast.AST) -> Iterator[Mutation]:
    """Yield the mistakes that depend on what a node is used for."""
    match parent:
        case ast.If(test) | ast.IfExp(test) if node is test:
            yield "dropped condition", ast.Constant(True)
            yield "dropped condition", ast.Constant(False)
        case ast.comprehension(ifs=tests) if node in tests:
            yield "dropped condition", ast.Constant(True)
        case ast.Slice(lower, upper) if node in (lower, upper):
            yield from _off_by_one(node)
        case ast.Call(ast.Name("range"), bounds) if node in bounds[:2]:
            yield from _off_by_one(node)


def number(node: ast.AST) -> int | float | None:
    """The value of a literal number, with its sign."""
    match node:
        case ast.Constant(int(value) | float(value)) if not isinstance(value, bool):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant() as inner) if (
            size := number(inner)
        ) is not None:
            return -size
    return None


def called_name(node: ast.Call) -> str:
    match node.func:
        case ast.Name(name) | ast.Attribute(attr=name):
            return name
    return ""


def _comparisons(node: ast.Compare) -> Iterator[Mutation]:
    ops, operands = node.ops, node.comparators
    for index, op in enumerate(ops):
        for kind, table in (("boundary", _BOUNDARY), ("comparison", _OPPOSITE)):
            if other := table.get(type(op)):
                yield kind, _with(node, ops=[*ops[:index], other(), *ops[index + 1 :]])
    if len(ops) > 1:
        yield "dropped condition", ast.Compare(operands[0], ops[1:], operands[1:])
        yield "dropped condition", ast.Compare(node.left, ops[:-1], operands[:-1])


def _arithmetic(node: ast.BinOp | ast.AugAssign) -> Iterator[Mutation]:
    for other in _ARITHMETIC.get(type(node.op), ()):
        yield "operator", _with(node, op=other())
    if isinstance(node, ast.BinOp) and isinstance(node.op, _ORDERED):
        yield "swapped operands", _with(node, left=node.right, right=node.left)


def _calls(node: ast.Call) -> Iterator[Mutation]:
    name, args, function = called_name(node), node.args, node.func
    is_method = isinstance(function, ast.Attribute)
    if name in _COUNTERPART:
        renamed = _with(function, **{"attr" if is_method else "id": _COUNTERPART[name]})
        keywords = [] if name == "sorted" else node.keywords  # `list` takes none
        yield "function", _with(node, func=renamed, keywords=keywords)
    if any(isinstance(argument, ast.Starred) for argument in args):
        return
    if name in ("min", "max") and len(args) == 2:
        yield from (("dropped limit", argument) for argument in args)
    elif name in _ADJUSTING_FUNCTIONS and args:
        yield "dropped call", args[0]
    elif name in _ADJUSTING_METHODS and isinstance(function, ast.Attribute) and not args:
        yield "dropped call", function.value
    if name in _NEVER_SWAPPED:
        return
    for index in range(len(args) - 1):
        swapped = [*args[:index], args[index + 1], args[index], *args[index + 2 :]]
        yield "swapped arguments", _with(node, args=swapped)


def _off_by_one(node: Any) -> Iterator[Mutation]:
    has_constant = isinstance(node, ast.BinOp) and number(node.right) is not None
    if number(node) is None and not has_constant and not isinstance(node, ast.Starred):
        for op in (ast.Add(), ast.Sub()):
            yield "boundary", ast.BinOp(node, op, ast.Constant(1))


def _shapes_the_text(parts: list[ast.expr]) -> bool:
    return any(not isinstance(p, ast.Constant) or p.value not in ("", "d", "s") for p in parts)


def _literal(value: int | float) -> ast.expr:
    return ast.Constant(value) if value >= 0 else ast.UnaryOp(ast.USub(), ast.Constant(-value))


def _with(node: _Node, **fields: Any) -> _Node:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed
