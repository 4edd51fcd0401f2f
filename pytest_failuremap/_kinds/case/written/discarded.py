"""Finds a comparison in `setup` or `checks` whose result is thrown away.

The plainest is `solve(1) == 2` on a line of its own, which looks like a check and cannot fail.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from functools import cached_property

from pytest_failuremap._kinds.case.child.sites import (
    CodeLines,
    called_name,
    is_plain_check,
    written_statements,
)
from pytest_failuremap._source.names import closure, used_names
from pytest_failuremap._source.script import Script

from .swallowed import SwallowedFailures
from .syntax import TRIES
from .unread_notes import UnreadNotes

# These only give an answer, so a statement that calls one of them does nothing with it.
_QUESTIONS = frozenset({"isinstance", "issubclass", "isclose", "allclose", "array_equal", "approx"})
# These only pass on the answer of their argument.
_PASSING_ON = frozenset({"all", "any", "bool"})
_BLOCKS = (ast.For, ast.While, ast.If, ast.With, ast.FunctionDef)


def discarded_comparisons(script: Script, entry: str, code_lines: CodeLines) -> Iterator[ast.stmt]:
    """Yield each statement of `setup` or `checks` whose comparison cannot fail the case."""
    written = list(written_statements(script, entry, code_lines).values())
    finder = _DiscardFinder(script, entry, SwallowedFailures(script, written))
    yield from finder.overwritten(written)
    yield from finder.unread_notes.lost_answers(written)
    for statement in written:
        if not is_plain_check(script, statement):
            yield from finder.within(statement)


class _DiscardFinder:
    """Walks one script, and applies the rules here and those of `swallowed` and `unread_notes`."""

    def __init__(self, script: Script, entry: str, swallowed: SwallowedFailures) -> None:
        self.unread_notes = UnreadNotes(script, entry)
        self._swallowed = swallowed
        self._script = script
        self._entry = entry

    def within(self, node: ast.AST, *, may_raise: bool = False) -> Iterator[ast.stmt]:
        """Yield each statement in a node, at any depth, that throws a comparison away.

        With `may_raise`, a comparison may be there for the exception that it should raise.
        """
        yield from self._discarded_at(node, may_raise=may_raise)
        expected_to_raise = _body_that_should_raise(node)
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                child_may_raise = may_raise or child in expected_to_raise
                yield from self.within(child, may_raise=child_may_raise)

    def _discarded_at(self, node: ast.AST, *, may_raise: bool) -> Iterator[ast.stmt]:
        """Yield what each rule finds in one node, or directly in its body. `within` recurses."""
        if isinstance(node, ast.stmt) and not may_raise and self._discards(node):
            yield node
        yield from self._swallowed.lost_by(node)
        if isinstance(node, ast.FunctionDef):
            yield from self.overwritten(node.body)
        if may_raise:
            return
        if isinstance(node, ast.For) and not _has_break(node):
            two_turns = [*node.body, *node.body]  # the second may overwrite what the first set
            yield from self.overwritten(two_turns)
        if isinstance(node, _BLOCKS) and not _body_that_should_raise(node):
            yield from self.unread_notes.lost_answers(node.body)

    def overwritten(self, block: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
        """Yield each `ok = solve(1) == 2` whose variable is set again before anything reads it."""
        unread: dict[str, ast.stmt] = {}
        for statement in block:
            if unread:
                read = self._read_by(statement)
                unread = {name: node for name, node in unread.items() if name not in read}
            match statement:
                case ast.Assign([ast.Name(name)], value):
                    if name in unread:
                        yield unread.pop(name)
                    if self._compares_an_answer(value):
                        unread[name] = statement
                case ast.Expr():
                    pass
                case _:  # it may leave the block, or add to the variable
                    unread = {}

    def _read_by(self, statement: ast.stmt) -> set[str]:
        """Return the names that a statement may read, itself or through the script's functions."""
        links = [({name}, used_names(node)) for name, node in self._functions.items()]
        return closure(used_names(statement) - {self._entry}, links)

    def _compares_an_answer(self, value: ast.expr) -> bool:
        """Whether an expression is a comparison that mentions `solve`, such as `solve(1) == 2`."""
        return isinstance(value, ast.Compare) and self._entry in used_names(value)

    def _discards(self, statement: ast.stmt) -> bool:
        """Whether this one statement makes a comparison and does nothing with the result.

        A bare `raises(...)` counts too, since it also looks like a check and tests nothing.
        """
        if self.unread_notes.loses_comparison(statement):
            return True
        match statement:
            case ast.Assert(ast.Call(), ast.Constant(int() | float())):
                return True  # `assert solve(1), 2`, meant as `== 2`
            case ast.Assert(test):
                return _is_always_true(test)
            case ast.Expr(ast.Call(ast.Name("print"), arguments)):
                return any(self._compares_an_answer(argument) for argument in arguments)
            case ast.Expr(ast.Call(args=[_]) as call) if called_name(call) == "raises":
                return True  # `pytest.raises(Error)`, with no `with`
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
                return any(self._compares(part) for part in parts)
            case ast.ListComp(part) | ast.SetComp(part) | ast.GeneratorExp(part):
                return self._compares(part)
            case ast.Call(args=[argument]) if called_name(value) in _PASSING_ON:
                return self._compares(argument)
            case ast.Call(ast.Name(name)) if name in self._functions:
                function = self._functions[name]
                if not _only_returns_a_comparison(function):
                    return False
                return not self.unread_notes.leaves_a_note_that_is_read(function)
            case ast.Call():
                return called_name(value) in _QUESTIONS
        return False

    @cached_property
    def _names_read(self) -> set[str]:
        return used_names(ast.Module(self._script.statements, []))

    @cached_property
    def _functions(self) -> dict[str, ast.FunctionDef]:
        statements = self._script.statements
        return {node.name: node for node in statements if isinstance(node, ast.FunctionDef)}


def _has_break(loop: ast.For) -> bool:
    return any(isinstance(node, ast.Break) for node in ast.walk(loop))


def _only_returns_a_comparison(function: ast.FunctionDef) -> bool:
    """Whether a function ends by comparing, and neither checks, asserts nor raises."""
    match function.body[-1]:
        case ast.Return(ast.Compare()) if function.name != "check":
            if used_names(function) & {"check", "observations"}:
                return False
            return not any(isinstance(node, ast.Assert | ast.Raise) for node in ast.walk(function))
    return False


def _body_that_should_raise(node: ast.AST) -> list[ast.stmt]:
    """Return the body of a `try` with handlers, or of a `with raises(...)`. Otherwise empty."""
    if isinstance(node, TRIES) and node.handlers:
        return node.body
    if isinstance(node, ast.With):
        calls = [item.context_expr for item in node.items]
        names = [called_name(call).lower() for call in calls if isinstance(call, ast.Call)]
        if any("raises" in name or "warns" in name for name in names):
            return node.body
    return []


def _is_always_true(test: ast.expr) -> bool:
    """Whether an expression is true whatever answers it holds, as `(a == b, "why")` is."""
    match test:
        case ast.Tuple([_, *_]) | ast.List([_, *_]) | ast.GeneratorExp() | ast.Lambda():
            return True
        case ast.ListComp(ast.Compare(), loops) | ast.SetComp(ast.Compare(), loops):
            return not any(loop.ifs for loop in loops)
    return False
