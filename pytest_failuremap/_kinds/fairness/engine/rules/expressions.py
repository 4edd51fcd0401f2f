"""The small language of params, limits and rules.

Python's parser reads the text. Only the nodes named here are accepted, and they are turned into
closures, so nothing in a contract is ever run as Python.
"""

import ast
import operator
import sys
from collections.abc import Collection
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
    def __init__(
        self,
        text: str,
        known: Values | None = None,
        role: Role = "number",
        tree: ast.expr | None = None,
    ) -> None:
        """Compile the text, or its `tree` if it has been parsed. Raises ExpressionError.

        What reads only `known` names is worked out now, rather than at each evaluation. Text,
        `prev.FIELD` and aggregates are for rules, so the role `number` is without them.
        """
        self.text = on_one_line(text)
        self.names: set[str] = set()
        """All that it reads, in its aggregates too."""
        self.own_names: set[str] = set()
        """What it reads outside its aggregates."""
        self.text_names: set[str] = set()
        """What it compares with quoted text."""
        self.aggregates: dict[str, Aggregate] = {}
        """By their text, which is the name under which `evaluate` reads each one's value."""
        self._known = known or {}
        self._is_of_rule = role != "number" or tree is not None
        self._tree = tree or parse(self.text, allows_text=self._is_of_rule)
        self.evaluate = self._compile(self._tree, role, 0)

    @property
    def normal_form(self) -> str:
        """The same for texts that differ only in spacing, brackets or how numbers are spelt."""
        return ast.unparse(self._tree)

    def is_condition(self, flags: Collection[str]) -> bool:
        """Whether it gives true or false, if these names do and no other number counts as one."""
        return _is_condition(self._tree, flags)

    def operands(self) -> list[Operand]:
        """The sides, if this is a comparison or a chain of them."""
        if not isinstance(self._tree, ast.Compare):
            return []
        operands = []
        for node in (self._tree.left, *self._tree.comparators):
            function = self._compile(node, "value", 0)
            is_constant = self._known_value(function) is not None
            operands.append(Operand(self._source(node), function, is_constant))
        return operands

    def failing_sides(self, values: Values) -> tuple[Any, Any] | None:
        """The two sides of the link that fails, if this is a comparison or a chain of them."""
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
        if depth > DEEPEST:
            raise too_deep()
        function = self._translate(node, role, depth)
        value = self._known_value(function) if self._known else None
        return function if value is None else lambda _: value

    def _known_value(self, function: Function) -> Any:
        try:
            return function(self._known)
        except (KeyError, Undefined):
            return None

    def _translate(self, node: ast.expr, role: Role, depth: int) -> Function:
        def parts(*nodes: ast.expr, role: Role = "number") -> list[Function]:
            return [self._compile(part, role, depth + 1) for part in nodes]

        # Inside arithmetic, any number but 0 counts as true.
        truth: Role = "condition" if role == "condition" else "number"
        match node:
            case ast.Constant():
                value = self._literal(node, role)
                return lambda _: value
            case ast.Name() | ast.Attribute() if name := self._name(node):
                self.names.add(name)
                self.own_names.add(name)
                return reader(name, role)
            case ast.UnaryOp(op=ast.UAdd()):
                return parts(node.operand)[0]
            case ast.UnaryOp(op=ast.USub()):
                return applied(operator.neg, parts(node.operand))
            case ast.UnaryOp(op=ast.Not()):
                return applied(operator.not_, parts(node.operand, role=truth))
            case ast.BinOp() if type(node.op) in ARITHMETIC:
                return applied(ARITHMETIC[type(node.op)], parts(node.left, node.right))
            case ast.Compare() if all(type(link) in COMPARISONS for link in node.ops):
                return self._comparison(node, depth)
            case ast.BoolOp():
                combine = all if isinstance(node.op, ast.And) else any
                terms = parts(*node.values, role=truth)
                return lambda values: combine(term(values) for term in terms)
            case ast.IfExp():
                (test,) = parts(node.test)
                then, otherwise = parts(node.body, node.orelse, role=role)
                return lambda values: then(values) if test(values) else otherwise(values)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                if self._is_of_rule and name in AGGREGATES:
                    return self._aggregate(name, node)
                return applied(_function(name, len(node.args)), parts(*node.args))
        raise ExpressionError(f"`{self._source(node)}` is not arithmetic")

    def _name(self, node: ast.expr) -> str:
        """What the node reads, or "" if it is no name."""
        match node:
            case ast.Name(id=name):
                return name
            case ast.Attribute(value=ast.Name(id="prev")) if self._is_of_rule:
                return PREVIOUS + node.attr
        return ""

    def _literal(self, node: ast.Constant, role: Role) -> float | str:
        value = node.value
        if isinstance(value, str):
            if role != "value":
                problem = f"`{self._source(node)}` is text, where a number is needed"
                raise ExpressionError(problem, "Text can only be compared, with `==` or `!=`.")
            return value
        is_refused_flag = isinstance(value, bool) and not self._is_of_rule
        if not isinstance(value, int | float) or is_refused_flag:
            raise ExpressionError(f"`{self._source(node)}` is not arithmetic")
        if not abs(value) <= sys.float_info.max:
            raise ExpressionError("holds a number that is too large", "Stay below 1e308.")
        node.value = float(value)  # so that 2 and 2.0 have the same normal form
        return float(value)

    def _comparison(self, node: ast.Compare, depth: int) -> Function:
        sides = [node.left, *node.comparators]
        if any(isinstance(side, ast.Constant) and isinstance(side.value, str) for side in sides):
            self.text_names.update(filter(None, map(self._name, sides)))
        is_equality = all(isinstance(link, ast.Eq | ast.NotEq) for link in node.ops)
        role: Role = "value" if is_equality else "number"
        links = [COMPARISONS[type(link)] for link in node.ops]
        return chained(links, [self._compile(side, role, depth + 1) for side in sides])

    def _aggregate(self, function: str, call: ast.Call) -> Function:
        text = self._source(call)
        if len(call.args) != 1:
            problem = f"`{function}` was given {len(call.args)} arguments"
            raise ExpressionError(problem, "Give it one, such as a field.")
        argument = Expression(self.text, self._known, AGGREGATES[function], call.args[0])
        if argument.aggregates:
            problem = f"`{text}` has `{next(iter(argument.aggregates))}` inside it"
            raise ExpressionError(problem, "Give it something that one record has.")
        self.aggregates[text] = Aggregate(function, argument)
        self.names |= argument.names
        self.text_names |= argument.text_names
        return reader(text, "number")

    def _source(self, node: ast.expr) -> str:
        return ast.get_source_segment(self.text, node) or self.text


def _function(name: str, given: int) -> Any:
    if name not in FUNCTIONS:
        remedy = f"Use {', '.join(FUNCTIONS)}; or in a window {', '.join(AGGREGATES)}."
        raise ExpressionError(f"`{name}` is not a function", remedy)
    function, wanted = FUNCTIONS[name]
    fits = given >= 2 if wanted is None else given == wanted
    if not fits:
        problem = f"`{name}` was given {given} argument{'' if given == 1 else 's'}"
        if wanted is None:
            remedy = "Give it at least 2. Over a window, use `lowest` or `highest`."
            raise ExpressionError(problem, remedy)
        raise ExpressionError(problem, f"Give it {wanted}.")
    return function


def _is_condition(node: ast.expr, flags: Collection[str]) -> bool:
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
