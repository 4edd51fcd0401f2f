"""What expressions can do, as closures over a mapping of values."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any, Literal

from pytest_failuremap._kinds.fairness.engine.blocks.block import NoValue
from pytest_failuremap._kinds.fairness.engine.js_numbers import spell

Values = Mapping[str, Any]
Function = Callable[[Values], Any]
Link = Callable[[Any, Any], bool]

Role = Literal["number", "condition", "value"]
"""What a part of an expression has to give. A `value` is a number or text."""


class Undefined(Exception):
    """The expression has no finite value. No comparison ever gets to see a NaN."""


class Blank(Exception):
    """The expression read a name that has no value yet, as `prev.gap` has at the first record."""


def _equal(left: Any, right: Any) -> bool:
    """Text is never just unequal to a number, or `kind != "I"` would hold of any numbered kind."""
    if isinstance(left, str) != isinstance(right, str):
        raise Undefined(f"it compares text with a number: {spell(left)} and {spell(right)}")
    return bool(left == right)


ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
}
COMPARISONS: dict[type, Link] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: _equal,
    ast.NotEq: lambda left, right: not _equal(left, right),
}
# Each with its number of arguments, or None for two and more.
FUNCTIONS: dict[str, tuple[Callable[..., float], int | None]] = {
    "abs": (abs, 1),
    "ceil": (math.ceil, 1),
    "clamp": (lambda value, low, high: max(low, min(value, high)), 3),
    "floor": (math.floor, 1),
    "max": (max, None),
    "min": (min, None),
    "round": (lambda value: math.floor(value) + (value % 1 >= 0.5), 1),
    "sign": (lambda value: (value > 0) - (value < 0), 1),
    "sqrt": (math.sqrt, 1),
}
# The functions that range over a window, each with what it takes of a record.
AGGREGATES: dict[str, Role] = {
    "count": "condition",
    "distinct": "value",
    "sum": "number",
    "lowest": "number",
    "highest": "number",
}


def reader(name: str, role: Role) -> Function:
    def read(values: Values) -> Any:
        value = values[name]
        if value is None:
            raise Blank(name)
        if type(value) is NoValue:
            raise Undefined(value.reason)
        if role == "condition" and value not in (0, 1):
            raise Undefined(f"`{name}` is {spell(value)}, which is neither true nor false")
        if type(value) is not str:
            return float(value)
        if role == "number":
            raise Undefined(f"`{name}` is the text {spell(value)}, which is not a number")
        return value

    return read


def applied(function: Callable[..., float], arguments: list[Function]) -> Function:
    def apply(values: Values) -> float:
        try:
            result = float(function(*[argument(values) for argument in arguments]))
        except ZeroDivisionError:
            raise Undefined("it divides by zero") from None
        except ValueError:
            raise Undefined("it has no real value") from None
        except OverflowError:
            result = math.inf
        if not math.isfinite(result):
            raise Undefined("it overflows")
        return result

    return apply


def chained(links: list[Link], operands: list[Function]) -> Function:
    """A comparison such as `a < b <= c`, which stops at the first link that fails."""
    first = operands[0]
    rest = list(zip(links, operands[1:], strict=True))
    if len(rest) == 1:
        only, second = rest[0]
        return lambda values: only(first(values), second(values))

    def compare(values: Values) -> bool:
        left = first(values)
        for link, operand in rest:
            right = operand(values)
            if not link(left, right):
                return False
            left = right
        return True

    return compare
