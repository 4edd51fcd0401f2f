"""The operators and functions of the expression language, and the closures that apply them."""

import ast
import math
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from pytest_failuremap._kinds.fairness.engine.blocks.block import NoValue
from pytest_failuremap._kinds.fairness.engine.js_numbers import spell

Values = Mapping[str, Any]
"""The value of each name that an expression may read."""
Function = Callable[[Values], Any]
"""A compiled expression, or a part of one."""
Link = Callable[[Any, Any], bool]
"""One comparison operator in a chain such as `a < b <= c`."""

Role = Literal["number", "condition", "value"]
"""What a part of an expression has to give. A `value` is a number or text."""


class Undefined(Exception):
    """The expression has no finite value. No comparison ever gets to see a NaN."""


class Blank(Exception):
    """The expression read a name that has no value yet, as `prev.gap` has at the first record."""


def _equal(left: Any, right: Any) -> bool:
    """Compare for `==`. Raises Undefined if one side is text and the other a number.

    Calling them unequal would hide a mistake: if `kind` is a number, `kind != "I"` would always
    hold.
    """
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


def _clamp(value: float, low: float, high: float) -> float:
    return max(low, min(value, high))


def _round_half_up(value: float) -> float:
    return math.floor(value) + (value % 1 >= 0.5)


def _sign(value: float) -> float:
    return (value > 0) - (value < 0)


# Each with its number of arguments, or None for two and more.
FUNCTIONS: dict[str, tuple[Callable[..., float], int | None]] = {
    "abs": (abs, 1),
    "ceil": (math.ceil, 1),
    "clamp": (_clamp, 3),
    "floor": (math.floor, 1),
    "max": (max, None),
    "min": (min, None),
    "round": (_round_half_up, 1),
    "sign": (_sign, 1),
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
    """Return a function that looks up a name, and checks that its value suits the role."""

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
    """Return a function that applies `function` to its compiled arguments.

    It gives a finite float, or raises Undefined.
    """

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
    """Return a function for a chain such as `a < b <= c`. It stops at the first link that fails."""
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


def joined(combine: Callable[[Iterable[Any]], bool], terms: list[Function]) -> Function:
    """Return a function for `a and b` if `combine` is `all`, or for `a or b` if it is `any`."""

    def join(values: Values) -> bool:
        return combine(term(values) for term in terms)

    return join


def conditional(test: Function, then: Function, otherwise: Function) -> Function:
    """Return a function for `then if test else otherwise`."""

    def choose(values: Values) -> Any:
        if test(values):
            return then(values)
        return otherwise(values)

    return choose
