"""The small arithmetic language of params, limits and rules.

Python's parser reads the text. Only the nodes named here are accepted, and they are turned into
closures over floats, so nothing in a contract is ever run as Python.
"""

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from typing import Any

Values = Mapping[str, Any]
Function = Callable[[Values], float]

LONGEST = 1000
DEEPEST = 100

_STRAY = re.compile(r"&&|\|\||===|!==|!(?!=)|(?<![<>=!])=(?!=)|[^\w\s.,()+\-*/%<>=!]")
_INSTEAD = {"&&": "and", "||": "or", "===": "==", "!==": "!=", "!": "not", "=": "==", "^": "**"}
_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
}
_COMPARISONS: dict[type, Callable[[float, float], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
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


class ExpressionError(Exception):
    """The text is not in the language."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(problem)
        self.problem = problem
        self.remedy = remedy or (
            "Use numbers, names, + - * / // % **, comparisons, and, or, not, `a if b else c` "
            f"and {', '.join(FUNCTIONS)}."
        )


class Undefined(Exception):
    """The expression has no finite value. No comparison ever gets to see a NaN."""


class Blank(Exception):
    """The expression read a name that has no value yet."""


class Expression:
    def __init__(self, text: str, known: Values | None = None) -> None:
        """What reads only `known` names is worked out now, rather than at each evaluation."""
        self.text = " ".join(text.split())
        self._known = known or {}
        self.names: set[str] = set()
        self._tree = _parse(self.text)
        self.evaluate = self._compile(self._tree, 0)

    @property
    def normal_form(self) -> str:
        """The same for texts that differ only in spacing, brackets or how numbers are spelt."""
        return ast.unparse(self._tree)

    def is_condition(self, flags: tuple[str, ...]) -> bool:
        """Whether it gives true or false, without taking any other number for one."""
        return _is_condition(self._tree, flags)

    def sides(self, values: Values) -> tuple[float, float] | None:
        """The two sides of the link that fails, if this is a comparison or a chain of them."""
        if isinstance(self._tree, ast.Compare):
            left = self._compile(self._tree.left, 0)(values)
            for link, node in zip(self._tree.ops, self._tree.comparators, strict=True):
                right = self._compile(node, 0)(values)
                if not _COMPARISONS[type(link)](left, right):
                    return left, right
                left = right
        return None

    def _compile(self, node: ast.expr, depth: int) -> Function:
        if depth > DEEPEST:
            raise _too_deep()
        function = self._translate(node, depth)
        if not self._known:
            return function
        try:
            value = function(self._known)
        except (KeyError, Undefined):
            return function
        return lambda _: value

    def _translate(self, node: ast.expr, depth: int) -> Function:
        def parts(*nodes: ast.expr) -> list[Function]:
            return [self._compile(part, depth + 1) for part in nodes]

        match node:
            case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
                node.value = number = _literal(value)
                return lambda _: number
            case ast.Name(id=name):
                self.names.add(name)
                return _reader(name)
            case ast.UnaryOp(op=ast.UAdd()):
                return parts(node.operand)[0]
            case ast.UnaryOp(op=ast.USub()):
                return _applied(operator.neg, parts(node.operand))
            case ast.UnaryOp(op=ast.Not()):
                return _applied(operator.not_, parts(node.operand))
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                return _applied(_ARITHMETIC[type(node.op)], parts(node.left, node.right))
            case ast.Compare() if all(type(link) in _COMPARISONS for link in node.ops):
                links = [_COMPARISONS[type(link)] for link in node.ops]
                return _chained(links, parts(node.left, *node.comparators))
            case ast.BoolOp():
                combine, terms = all if isinstance(node.op, ast.And) else any, parts(*node.values)
                return lambda values: combine(term(values) for term in terms)
            case ast.IfExp():
                test, then, otherwise = parts(node.test, node.body, node.orelse)
                return lambda values: then(values) if test(values) else otherwise(values)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return _applied(_function(name, len(node.args)), parts(*node.args))
        raise ExpressionError(f"`{ast.get_source_segment(self.text, node)}` is not arithmetic")


def _parse(text: str) -> ast.expr:
    if len(text) > LONGEST:
        problem = f"is over the limit of {LONGEST:,} characters an expression"
        raise ExpressionError(problem, "Move parts of it into params.")
    if stray := _STRAY.search(text):
        remedy = f"Write `{_INSTEAD[stray[0]]}`." if stray[0] in _INSTEAD else ""
        raise ExpressionError(f"`{stray[0]}` has no meaning in `{text}`", remedy)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            return ast.parse(text, mode="eval").body
    except (RecursionError, MemoryError):
        raise _too_deep() from None
    except (SyntaxError, ValueError):
        remedy = ""
        if text.count("(") > text.count(")"):
            remedy = "Close the bracket. Inside YAML's [] or {}, quote text that has a comma."
        elif text.endswith("%"):
            remedy = "Write a share as a plain number: 0.78 for 78%."
        raise ExpressionError(f"`{text}` is not an expression", remedy) from None


def _too_deep() -> ExpressionError:
    problem = f"is over the limit of {DEEPEST} levels of nesting"
    return ExpressionError(problem, "Move parts of it into params.")


def _literal(value: float) -> float:
    if not abs(value) <= 1.7976931348623157e308:
        raise ExpressionError("holds a number that is too large", "Stay below 1e308.")
    return float(value)


def _function(name: str, given: int) -> Callable[..., float]:
    if name not in FUNCTIONS:
        raise ExpressionError(f"`{name}` is not a function", f"Use {', '.join(FUNCTIONS)}.")
    function, wanted = FUNCTIONS[name]
    if given != wanted and (wanted is not None or given < 2):
        problem = f"`{name}` was given {given} argument{'' if given == 1 else 's'}"
        raise ExpressionError(problem, f"Give it {wanted or 'at least 2'}.")
    return function


def _reader(name: str) -> Function:
    def read(values: Values) -> float:
        value = values[name]
        if value is None:
            raise Blank(name)
        return float(value)

    return read


def _applied(function: Callable[..., float], arguments: list[Function]) -> Function:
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


def _chained(links: list[Callable[[float, float], bool]], operands: list[Function]) -> Function:
    first, rest = operands[0], list(zip(links, operands[1:], strict=True))

    if len(rest) == 1:
        ((only, second),) = rest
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


def _is_condition(node: ast.expr, flags: tuple[str, ...]) -> bool:
    match node:
        case ast.Name():
            return node.id in flags
        case ast.UnaryOp(op=ast.Not()):
            return _is_condition(node.operand, flags)
        case ast.BoolOp():
            return all(_is_condition(part, flags) for part in node.values)
        case ast.IfExp():
            return _is_condition(node.body, flags) and _is_condition(node.orelse, flags)
    return isinstance(node, ast.Compare)
