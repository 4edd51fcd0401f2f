"""The small mistakes that can be made at one node of a syntax tree."""

from __future__ import annotations

import ast
import copy
import math
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

_Node = TypeVar("_Node", bound=ast.AST)
_Item = TypeVar("_Item")


class Mutation(NamedTuple):
    """One mistake at one node."""

    kind: str
    """What sort of mistake it is, such as `boundary`."""
    replacement: ast.AST


def _both_ways(*pairs: tuple[_Item, _Item]) -> dict[_Item, _Item]:
    """Make a table that maps each member of a pair to the other."""
    table = {}
    for one, other in pairs:
        table[one] = other
        table[other] = one
    return table


# These tables give what an operator or a function may be mistaken for.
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
_NOT_COMMUTATIVE = (ast.Sub, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.LShift, ast.RShift)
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
# Calls that are easily forgotten: `abs(x)` and `x.strip()` become `x`.
_ADJUSTING_FUNCTIONS = {"abs", "round", "reversed", "floor", "ceil"}
_ADJUSTING_METHODS = {"strip", "lstrip", "rstrip", "lower", "upper", "casefold", "copy"}
# Swapping these arguments either changes nothing or fails whatever the checks are.
_NEVER_SWAPPED = {"min", "max", "gcd", "lcm", "hypot", "isclose", "isinstance", "issubclass"}


def mutations(node: ast.AST) -> Iterator[Mutation]:
    """Yield the mistakes that can be made at a node, wherever it stands."""
    number = literal_number(node)
    match node:
        case ast.Compare():
            yield from _comparison_mutations(node)
        case ast.BinOp() | ast.AugAssign():
            yield from _arithmetic_mutations(node)
        case ast.BoolOp():
            yield from _and_or_mutations(node)
        case ast.Constant(bool(flag)):
            yield Mutation("constant", ast.Constant(not flag))
        case ast.Constant(str(text)):
            yield Mutation("constant", ast.Constant("" if text else "x"))
        case ast.Constant() | ast.UnaryOp() if number is not None:
            if number not in (math.inf, -math.inf):
                yield Mutation("constant", _number_node(number + 1))
                yield Mutation("constant", _number_node(number - 1))
        case ast.UnaryOp(ast.Not() | ast.USub() | ast.Invert(), operand):
            yield Mutation("operator", operand)
        case ast.Call():
            yield from _call_mutations(node)
        case ast.FormattedValue(format_spec=ast.JoinedStr(parts)) if _format_has_effect(parts):
            yield Mutation("dropped format", _copy_with(node, format_spec=None))
        case ast.Break():
            yield Mutation("loop exit", ast.Continue())
        case ast.Continue():
            yield Mutation("loop exit", ast.Break())
    is_bare_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    if is_bare_call or isinstance(node, ast.AugAssign):
        yield Mutation("dropped statement", ast.Pass())


def mutations_in_place(node: ast.AST, parent: ast.AST) -> Iterator[Mutation]:
    """Yield the mistakes that depend on a node's place: as a condition, or as a bound.

    A bound is the start or the end of a slice or a `range`. The node itself is not changed.
    """
    match parent:
        case ast.If(test) | ast.IfExp(test) if node is test:
            yield Mutation("dropped condition", ast.Constant(value=True))
            yield Mutation("dropped condition", ast.Constant(value=False))
        case ast.comprehension(ifs=tests) if node in tests:
            yield Mutation("dropped condition", ast.Constant(value=True))
        case ast.Slice(lower, upper) if node in (lower, upper):
            yield from _off_by_one(node)
        case ast.Call(ast.Name("range"), bounds) if node in bounds[:2]:
            yield from _off_by_one(node)


def literal_number(node: ast.AST) -> int | float | None:
    """Return the value of a literal such as `2` or `-0.5`. None for any other node."""
    match node:
        case ast.Constant(int(value) | float(value)) if not isinstance(value, bool):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant() as operand):
            magnitude = literal_number(operand)
            if magnitude is not None:
                return -magnitude
    return None


def called_name(node: ast.Call) -> str:
    """Return `floor` for `floor(x)` or `math.floor(x)`. Empty if what is called has no name."""
    match node.func:
        case ast.Name(name) | ast.Attribute(attr=name):
            return name
    return ""


def _and_or_mutations(node: ast.BoolOp) -> Iterator[Mutation]:
    """Swap `and` with `or`, and drop each operand."""
    other_operator = ast.Or() if isinstance(node.op, ast.And) else ast.And()
    yield Mutation("operator", _copy_with(node, op=other_operator))
    for index in range(len(node.values)):
        rest = node.values[:index] + node.values[index + 1 :]
        remainder = _copy_with(node, values=rest) if len(rest) > 1 else rest[0]
        yield Mutation("dropped condition", remainder)


def _comparison_mutations(node: ast.Compare) -> Iterator[Mutation]:
    """Change `<` to `<=` and to `>=`, and so for each operator. Drop each end of `a < b < c`."""
    ops = node.ops
    operands = node.comparators
    for index, op in enumerate(ops):
        for kind, table in (("boundary", _BOUNDARY), ("comparison", _OPPOSITE)):
            if type(op) in table:
                changed_ops = list(ops)
                changed_ops[index] = table[type(op)]()
                yield Mutation(kind, _copy_with(node, ops=changed_ops))
    if len(ops) > 1:
        yield Mutation("dropped condition", ast.Compare(operands[0], ops[1:], operands[1:]))
        yield Mutation("dropped condition", ast.Compare(node.left, ops[:-1], operands[:-1]))


def _arithmetic_mutations(node: ast.BinOp | ast.AugAssign) -> Iterator[Mutation]:
    """Change the operator, and swap the operands where their order matters."""
    for other in _ARITHMETIC.get(type(node.op), ()):
        yield Mutation("operator", _copy_with(node, op=other()))
    if isinstance(node, ast.BinOp) and isinstance(node.op, _NOT_COMMUTATIVE):
        yield Mutation("swapped operands", _copy_with(node, left=node.right, right=node.left))


def _call_mutations(node: ast.Call) -> Iterator[Mutation]:
    """Call the function's counterpart, leave the call out, and swap neighbouring arguments."""
    name = called_name(node)
    function = node.func
    args = node.args
    if name in _COUNTERPART:
        if isinstance(function, ast.Attribute):
            counterpart: ast.expr = _copy_with(function, attr=_COUNTERPART[name])
        else:
            counterpart = _copy_with(function, id=_COUNTERPART[name])
        keywords = [] if name == "sorted" else node.keywords  # `list` takes none
        yield Mutation("function", _copy_with(node, func=counterpart, keywords=keywords))
    if any(isinstance(argument, ast.Starred) for argument in args):
        return

    if name in ("min", "max") and len(args) == 2:
        for argument in args:
            yield Mutation("dropped limit", argument)
    elif name in _ADJUSTING_FUNCTIONS and args:
        yield Mutation("dropped call", args[0])
    elif name in _ADJUSTING_METHODS and isinstance(function, ast.Attribute) and not args:
        yield Mutation("dropped call", function.value)

    if name in _NEVER_SWAPPED:
        return
    for index in range(len(args) - 1):
        swapped = [*args[:index], args[index + 1], args[index], *args[index + 2 :]]
        yield Mutation("swapped arguments", _copy_with(node, args=swapped))


def _off_by_one(node: Any) -> Iterator[Mutation]:
    """Add one to a bound, and take one from it."""
    # In `3` or `n - 1`, the number is mutated anyway.
    ends_in_number = isinstance(node, ast.BinOp) and literal_number(node.right) is not None
    if literal_number(node) is not None or ends_in_number or isinstance(node, ast.Starred):
        return
    for op in (ast.Add(), ast.Sub()):
        yield Mutation("boundary", ast.BinOp(node, op, ast.Constant(1)))


def _format_has_effect(parts: list[ast.expr]) -> bool:
    """Whether an f-string's format, given as its parts, is more than the default `d` or `s`."""
    for part in parts:
        if not isinstance(part, ast.Constant) or part.value not in ("", "d", "s"):
            return True
    return False


def _number_node(value: int | float) -> ast.expr:
    """Make the node for a number as the parser would: `-1` is a minus applied to `1`."""
    if value >= 0:
        return ast.Constant(value)
    return ast.UnaryOp(ast.USub(), ast.Constant(-value))


def _copy_with(node: _Node, **fields: Any) -> _Node:
    """Return a shallow copy of a node, with these fields changed."""
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed
