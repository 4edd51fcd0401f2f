"""Finds a comparison in `setup` or `checks` whose result is thrown away."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property

from ...._source.names import used_names
from ...._source.script import Script
from ..child.sites import CodeLines, called_name, is_plain_check, written_statements
from .syntax import TRIES, catches_everything

# These only give an answer, so a statement that calls one of them does nothing with it.
_QUESTIONS = frozenset({"isinstance", "issubclass", "isclose", "allclose", "array_equal", "approx"})
_PASSING_ON = frozenset({"all", "any", "bool"})


def discarded_comparisons(script: Script, entry: str, code_lines: CodeLines) -> Iterator[ast.stmt]:
    """The statements that compare something, and can never fail for it."""
    finder = _Finder(script, entry)
    for statement in written_statements(script, entry, code_lines).values():
        if not is_plain_check(script, statement):
            yield from finder.within(statement)


class _Finder:
    def __init__(self, script: Script, entry: str) -> None:
        self._script = script
        self._entry = entry

    def within(self, node: ast.AST, *, may_raise: bool = False) -> Iterator[ast.stmt]:
        """With `may_raise`, a comparison may be there for the exception that it should raise."""
        if isinstance(node, ast.stmt) and not may_raise and self._discards(node):
            yield node
        yield from _swallowed_assertions(node)
        guarded = _body_that_should_raise(node)
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from self.within(child, may_raise=may_raise or child in guarded)

    def _discards(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Assert(ast.Tuple([_, *_])):  # a tuple is true, whatever it holds
                return True
            case ast.Expr(ast.Call(args=[_]) as call) if called_name(call) == "raises":
                return True
            case ast.Expr(value):
                return self._compares(value)
            case ast.Assign([ast.Name(name)], ast.Compare() as value):
                return self._entry in used_names(value) and name not in self._names_read
        return False

    def _compares(self, value: ast.expr) -> bool:
        """Whether the value of an expression is the answer to a comparison, or holds one."""
        match value:
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                return "check" not in used_names(value)
            case ast.BoolOp(values=[*_, last]):
                return self._compares(last)
            case ast.Tuple(parts) | ast.List(parts):
                return any(map(self._compares, parts))
            case ast.ListComp(part) | ast.SetComp(part) | ast.GeneratorExp(part):
                return self._compares(part)
            case ast.Call(args=[argument]) if called_name(value) in _PASSING_ON:
                return self._compares(argument)
            case ast.Call(ast.Name(name)) if name in self._functions:
                return _only_returns_a_comparison(self._functions[name])
            case ast.Call():
                return called_name(value) in _QUESTIONS
        return False

    @cached_property
    def _names_read(self) -> set[str]:
        return set().union(*map(used_names, self._script.statements))

    @cached_property
    def _functions(self) -> dict[str, ast.FunctionDef]:
        statements = self._script.statements
        return {node.name: node for node in statements if isinstance(node, ast.FunctionDef)}


def _only_returns_a_comparison(function: ast.FunctionDef) -> bool:
    """Whether a function ends by comparing, and has no other way to tell of the answer."""
    match function.body[-1]:
        case ast.Return(ast.Compare()) if function.name != "check":
            if used_names(function) & {"check", "observations"}:
                return False
            return not any(isinstance(node, ast.Assert | ast.Raise) for node in ast.walk(function))
    return False


def _body_that_should_raise(node: ast.AST) -> list[ast.stmt]:
    if isinstance(node, TRIES) and node.handlers:
        return node.body
    if isinstance(node, ast.With):
        calls = [each.context_expr for each in node.items]
        names = [called_name(call).lower() for call in calls if isinstance(call, ast.Call)]
        if any("raises" in name or "warns" in name for name in names):
            return node.body
    return []


def _swallowed_assertions(node: ast.AST) -> list[ast.stmt]:
    if isinstance(node, TRIES) and not node.orelse and node.handlers:
        handler = next(filter(_takes_assertions, node.handlers), None)
        if handler and all(map(_does_nothing, handler.body)):
            return [each for each in node.body if isinstance(each, ast.Assert)]
    return []


def _takes_assertions(handler: ast.ExceptHandler) -> bool:
    is_named = handler.type is not None and "AssertionError" in used_names(handler.type)
    return is_named or catches_everything(handler)


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Continue() | ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))):
            return True
    return False
