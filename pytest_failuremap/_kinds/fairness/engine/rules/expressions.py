"""The small language of params, limits and rules.

Python's parser reads the text. Only the nodes named here are accepted, and they are turned into
closures, so nothing in a contract is ever run as Python.
"""

import ast
import operator
import sys
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from .operations import (
    AGGREGATES,
    ARITHMETIC,
    COMPARISONS,
    FUNCTIONS,
    Function,
    Role,
    Undefined,
    Values,
    applied,
    chained,
    conditional,
    joined,
    reader,
)
from .syntax import DEEPEST, ExpressionError, on_one_line, parse, too_deep

PREVIOUS = "prev."
"""Starts the name of a field of the record before."""


class Aggregate(NamedTuple):
    """A call such as `distinct(kind)`, which ranges over a window."""

    function: str
    argument: "Expression"


class Operand(NamedTuple):
    """One side of a comparison."""

    text: str
    evaluate: Function
    is_constant: bool


class Expression:
    """One compiled expression. `evaluate(values)` works it out from the values of its names.

    That raises Undefined if it has no finite value, and Blank if it reads a name that is None.
    """

    def __init__(
        self,
        text: str,
        known: Values | None = None,
        role: Role = "number",
        tree: ast.expr | None = None,
    ) -> None:
        """Compile the text, or its `tree` if it has been parsed. Raises ExpressionError.

        Parts that read only `known` names, such as params, are worked out now and not at each
        evaluation. `role` is what the whole must give.

        The role `number` marks a param or a limit, which may not use quoted text, `prev.FIELD` or
        aggregates. A `tree` is an aggregate's argument inside `text`, so it is part of a rule
        whatever its role.
        """
        self.text = on_one_line(text)
        self.names: set[str] = set()
        """All the names that it reads, in its aggregates too."""
        self.own_names: set[str] = set()
        """The names that it reads outside its aggregates."""
        self.text_names: set[str] = set()
        """The names that it compares with quoted text."""
        self.aggregates: dict[str, Aggregate] = {}
        """Its aggregates by their text, which is the name that `evaluate` looks each one up by."""
        self._known = known or {}
        self._is_of_rule = role != "number" or tree is not None
        self._tree = tree or parse(self.text, allows_text=self._is_of_rule)
        self.evaluate = self._compile(self._tree, role, depth=0)

    @property
    def normal_form(self) -> str:
        """The text in a form that does not depend on spacing, brackets or how numbers are spelt."""
        return ast.unparse(self._tree)

    def is_condition(self, flags: Collection[str]) -> bool:
        """Tell whether it gives true or false. A name by itself does only if it is in `flags`."""
        return _is_condition(self._tree, flags)

    def operands(self) -> list[Operand]:
        """Return the sides of a comparison such as `a < b <= c`. Any other expression has none."""
        if not isinstance(self._tree, ast.Compare):
            return []
        operands = []
        for node in (self._tree.left, *self._tree.comparators):
            function = self._compile(node, "value", depth=0)
            is_constant = self._known_value(function) is not None
            operands.append(Operand(self._source(node), function, is_constant))
        return operands

    def failing_sides(self, values: Values) -> tuple[Any, Any] | None:
        """Return the values of the first two sides that fail a comparison such as `a < b <= c`.

        Return None if it holds, or if this is not a comparison.
        """
        if isinstance(self._tree, ast.Compare):
            first, *others = self.operands()
            left = first.evaluate(values)
            for link, operand in zip(self._tree.ops, others, strict=True):
                right = operand.evaluate(values)
                if not COMPARISONS[type(link)](left, right):
                    return left, right
                left = right
        return None

    def _compile(self, node: ast.expr, role: Role, depth: int) -> Function:
        """Turn a node into a function of the values. One that is constant is worked out now."""
        if depth > DEEPEST:
            raise too_deep()
        function = self._translate(node, role, depth)
        if self._known:
            value = self._known_value(function)
            if value is not None:
                return lambda _: value
        return function

    def _known_value(self, function: Function) -> Any:
        """Work a function out from the known names alone. Return None if that cannot be done."""
        try:
            return function(self._known)
        except (KeyError, Undefined):
            return None

    def _translate(self, node: ast.expr, role: Role, depth: int) -> Function:
        """Build the function for one node, and note the names that it reads.

        Raises ExpressionError for any syntax that is not in the language.
        """

        def compile_all(*nodes: ast.expr, role: Role = "number") -> list[Function]:
            return [self._compile(part, role, depth + 1) for part in nodes]

        # Inside arithmetic, any number but 0 counts as true.
        truth: Role = "condition" if role == "condition" else "number"
        match node:
            case ast.Constant():
                value = self._literal(node, role)
                return lambda _: value
            case ast.Name() | ast.Attribute() if self._name(node):
                name = self._name(node)
                self.names.add(name)
                self.own_names.add(name)
                return reader(name, role)
            case ast.UnaryOp(op=ast.UAdd()):
                return compile_all(node.operand)[0]
            case ast.UnaryOp(op=ast.USub()):
                return applied(operator.neg, compile_all(node.operand))
            case ast.UnaryOp(op=ast.Not()):
                return applied(operator.not_, compile_all(node.operand, role=truth))
            case ast.BinOp() if type(node.op) in ARITHMETIC:
                return applied(ARITHMETIC[type(node.op)], compile_all(node.left, node.right))
            case ast.Compare() if all(type(link) in COMPARISONS for link in node.ops):
                return self._comparison(node, depth)
            case ast.BoolOp():
                terms = compile_all(*node.values, role=truth)
                if isinstance(node.op, ast.And):
                    return joined(all, terms)
                return joined(any, terms)
            case ast.IfExp():
                (test,) = compile_all(node.test)
                then, otherwise = compile_all(node.body, node.orelse, role=role)
                return conditional(test, then, otherwise)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                if self._is_of_rule and name in AGGREGATES:
                    return self._aggregate(name, node)
                return applied(_look_up_function(name, len(node.args)), compile_all(*node.args))
        raise ExpressionError(f"`{self._source(node)}` is not arithmetic")

    def _name(self, node: ast.expr) -> str:
        """Return the name that a node reads, such as `gap` or `prev.gap`, or else ""."""
        match node:
            case ast.Name(id=name):
                return name
            case ast.Attribute(value=ast.Name(id="prev")) if self._is_of_rule:
                return PREVIOUS + node.attr
        return ""

    def _literal(self, node: ast.Constant, role: Role) -> float | str:
        """Return a constant's value, with a number as a float. Refuse one that is out of place."""
        value = node.value
        if isinstance(value, str):
            if role != "value":
                problem = f"`{self._source(node)}` is text, where a number is needed"
                raise ExpressionError(problem, "Text can only be compared, with `==` or `!=`.")
            return value
        # `True` and `False` are allowed only in rules.
        is_refused_flag = isinstance(value, bool) and not self._is_of_rule
        if not isinstance(value, int | float) or is_refused_flag:
            raise ExpressionError(f"`{self._source(node)}` is not arithmetic")
        if not abs(value) <= sys.float_info.max:
            raise ExpressionError("holds a number that is too large", "Stay below 1e308.")
        node.value = float(value)  # so that 2 and 2.0 have the same normal form
        return float(value)

    def _comparison(self, node: ast.Compare, depth: int) -> Function:
        """Compile a comparison. Its sides may be text only if it has nothing but `==` and `!=`."""
        sides = [node.left, *node.comparators]
        if any(isinstance(side, ast.Constant) and isinstance(side.value, str) for side in sides):
            for side in sides:
                name = self._name(side)
                if name:
                    self.text_names.add(name)
        is_equality = all(isinstance(link, ast.Eq | ast.NotEq) for link in node.ops)
        role: Role = "value" if is_equality else "number"
        links = [COMPARISONS[type(link)] for link in node.ops]
        return chained(links, [self._compile(side, role, depth + 1) for side in sides])

    def _aggregate(self, function: str, call: ast.Call) -> Function:
        """Note a call such as `sum(gap)`, and return a function that looks up its value.

        `RuleScope` works that value out, as it takes a whole window of records.
        """
        text = self._source(call)
        if len(call.args) != 1:
            problem = f"`{function}` was given {len(call.args)} arguments"
            raise ExpressionError(problem, "Give it one, such as a field.")
        argument = Expression(self.text, self._known, AGGREGATES[function], call.args[0])
        if argument.aggregates:
            inner, *_ = argument.aggregates
            problem = f"`{text}` has `{inner}` inside it"
            raise ExpressionError(problem, "Give it something that one record has.")
        self.aggregates[text] = Aggregate(function, argument)
        self.names |= argument.names
        self.text_names |= argument.text_names
        return reader(text, "number")

    def _source(self, node: ast.expr) -> str:
        return ast.get_source_segment(self.text, node) or self.text


def _look_up_function(name: str, given: int) -> Callable[..., float]:
    """Return the function of this name, or refuse a call of it with `given` arguments."""
    if name not in FUNCTIONS:
        remedy = f"Use {', '.join(FUNCTIONS)}; or in a window {', '.join(AGGREGATES)}."
        raise ExpressionError(f"`{name}` is not a function", remedy)
    function, wanted = FUNCTIONS[name]
    noun = "argument" if given == 1 else "arguments"
    problem = f"`{name}` was given {given} {noun}"
    if wanted is None and given < 2:
        remedy = "Give it at least 2. Over a window, use `lowest` or `highest`."
        raise ExpressionError(problem, remedy)
    if wanted is not None and given != wanted:
        raise ExpressionError(problem, f"Give it {wanted}.")
    return function


def _is_condition(node: ast.expr, flags: Collection[str]) -> bool:
    """Tell whether a node is a comparison or a flag, or joins only such with logic."""
    match node:
        case ast.Name() | ast.Attribute():
            return ast.unparse(node) in flags
        case ast.UnaryOp(op=ast.Not()):
            return _is_condition(node.operand, flags)
        case ast.BoolOp():
            return all(_is_condition(part, flags) for part in node.values)
        case ast.IfExp():
            return _is_condition(node.body, flags) and _is_condition(node.orelse, flags)
    return isinstance(node, ast.Compare)
