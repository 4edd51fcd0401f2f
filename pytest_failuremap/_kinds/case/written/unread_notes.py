"""Finds a comparison whose outcome is only printed, or noted in a variable that nothing reads.

An answer is a result of `solve`. To take a note is to print, or to write into such a variable:

    if solve(1) != 2:
        failures.append("one")  # and `failures` is never looked at
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from pytest_failuremap._source.names import DEFINITIONS, global_names, lines_of, used_names
from pytest_failuremap._source.script import Script

from .syntax import does_nothing

_ADDING_METHODS = frozenset({"append", "add", "extend"})


class UnreadNotes:
    """Knows which of a script's variables are written, and at most printed."""

    def __init__(self, script: Script, entry: str) -> None:
        self._script = script
        self._entry = entry

    def loses_comparison(self, statement: ast.stmt) -> bool:
        """Whether a statement compares an answer, and can do no more than take a note of it."""
        if isinstance(statement, ast.If):
            test = statement.test
            tests_an_answer = self._compares_an_answer(test) or self._calls_solve(test)
            return tests_an_answer and self._only_notes(statement)
        stores_comparison = bool(_noted_in(statement)) and self._compares_an_answer(statement)
        return stores_comparison and self._only_notes(statement)

    def lost_answers(self, block: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
        """Yield each `if` that only takes a note of an answer which nothing else reads.

        An example is `got = solve(1)`, and then `if got != 2: print("wrong")`.
        """
        for position, statement in enumerate(block):
            name = _assigned_in(statement)
            if not name or not self._calls_solve(statement):
                continue
            rest = block[position + 1 :]
            while_held = _until_assigned(rest, name)
            test = _first_if_that_reads(name, while_held)
            if test is None or name in self._read_in_functions:
                continue
            if len(while_held) < len(rest):
                readers = rest[: len(while_held) + 1]  # the next assignment may read it too
            else:  # it outlives the block
                statements = self._script.statements
                readers = [node for node in statements if lines_of(node)[-1] >= test.lineno]
            if not any(self._uses(node, name) for node in readers):
                yield test

    def leaves_a_note_that_is_read(self, function: ast.FunctionDef) -> bool:
        """Whether a function writes into a variable from outside it, which something may read."""
        written = {_noted_in(node) for node in ast.walk(function)} - {""}
        return bool(written - _local_variables(function) - self._unread)

    def _uses(self, node: ast.AST, name: str) -> bool:
        """Whether a node reads a name for more than printing it, or taking a note."""
        if isinstance(node, ast.expr):
            return name in used_names(node)
        if isinstance(node, ast.stmt) and self._only_notes(node):
            return False
        if isinstance(node, ast.AugAssign) and _noted_in(node) == name:
            return True
        return any(self._uses(child, name) for child in ast.iter_child_nodes(node))

    @cached_property
    def _read_in_functions(self) -> set[str]:
        """The global names that the script's functions and classes read."""
        names: set[str] = set()
        for node in self._script.statements:
            if isinstance(node, DEFINITIONS):
                names |= global_names(node)
        return names

    def _calls_solve(self, node: ast.AST) -> bool:
        called = (part.func for part in ast.walk(node) if isinstance(part, ast.Call))
        return any(isinstance(name, ast.Name) and name.id == self._entry for name in called)

    def _compares_an_answer(self, node: ast.AST) -> bool:
        comparisons = (part for part in ast.walk(node) if isinstance(part, ast.Compare))
        return any(self._entry in used_names(comparison) for comparison in comparisons)

    def _only_notes(self, statement: ast.stmt) -> bool:
        """Whether a statement does no more than print, or write into variables that go unread."""
        if "check" in used_names(statement):
            return False
        if isinstance(statement, ast.If):
            return all(self._only_notes(inner) for inner in statement.body + statement.orelse)
        noted = _noted_in(statement)
        return noted in self._unread if noted else _only_prints(statement)

    @cached_property
    def _unread(self) -> set[str]:
        """The variables that nothing reads.

        Only those that start as a literal count. Any other may be a second name for something.
        """
        module = ast.Module(self._script.statements, [])
        started = set()
        for node in ast.walk(module):
            match node:
                case ast.Assign([ast.Name(name)], ast.List() | ast.Dict() | ast.Constant()):
                    started.add(name)
                case ast.Assign([ast.Name(name)], ast.Call(ast.Name("set" | "list"), [])):
                    started.add(name)
        return started - {"observations", *_names_read(module)}


def _local_variables(function: ast.FunctionDef) -> set[str]:
    """Return the names that a function assigns to, and does not declare `global`."""
    assigned = set()
    declared_global = set()
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            assigned.add(node.id)
        elif isinstance(node, ast.Global):
            declared_global.update(node.names)
    return assigned - declared_global


def _assigned_in(statement: ast.stmt) -> str:
    """Return the `a` of `a = b`. Empty for any other statement."""
    match statement:
        case ast.Assign([ast.Name(name)]):
            return name
    return ""


def _until_assigned(statements: Sequence[ast.stmt], name: str) -> list[ast.stmt]:
    """Return the statements before the first that assigns to a name."""
    return list(takewhile(lambda statement: _assigned_in(statement) != name, statements))


def _first_if_that_reads(name: str, statements: Sequence[ast.stmt]) -> ast.If | None:
    for node in statements:
        if isinstance(node, ast.If) and name in used_names(node.test):
            return node
    return None


def _noted_in(statement: ast.AST) -> str:
    """Return the `a` of `a.append(b)`, `a[b] = c`, `a += b` or `a = b`. Otherwise empty."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method))) if method in _ADDING_METHODS:
            return name
        case ast.Assign([ast.Name(name) | ast.Subscript(ast.Name(name))]):
            return name
        case ast.AugAssign(ast.Name(name)):
            return name
    return ""


def _names_read(node: ast.AST) -> Iterator[str]:
    """Yield the names that are read for more than printing them, or adding to them."""
    if isinstance(node, ast.stmt) and _only_prints(node):
        return
    noted = _noted_in(node)
    if noted:
        yield from used_names(node) - {noted}
    elif isinstance(node, ast.expr):
        yield from used_names(node)
    else:
        for child in ast.iter_child_nodes(node):
            yield from _names_read(child)


def _only_prints(statement: ast.stmt) -> bool:
    """Whether a statement, or every statement under an `if` or `for`, at most prints or logs."""
    if "check" in used_names(statement) or isinstance(statement, ast.Continue):
        return False
    if isinstance(statement, ast.If | ast.For):
        return all(_only_prints(inner) for inner in statement.body + statement.orelse)
    return does_nothing(statement)
