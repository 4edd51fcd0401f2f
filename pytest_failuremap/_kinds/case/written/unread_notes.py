"""Finds a comparison whose outcome is only printed, or noted in a variable that nothing reads."""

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
            is_on_answer = self._compares_an_answer(test) or self._calls_solve(test)
            return is_on_answer and self._only_notes(statement)
        is_noted = bool(_noted_in(statement)) and self._compares_an_answer(statement)
        return is_noted and self._only_notes(statement)

    def lost_answers(self, block: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
        """The `if`s that only take a note, and are all that reads a `got = solve(...)`."""
        for position, statement in enumerate(block):
            name = _assigned_in(statement)
            if not name or not self._calls_solve(statement):
                continue
            rest = block[position + 1 :]
            following = _until_assigned(rest, name)
            tests = [n for n in following if isinstance(n, ast.If) and name in used_names(n.test)]
            if not tests:
                continue
            if len(following) < len(rest):
                readers = rest[: len(following) + 1]
            else:  # it outlives the block
                readers = [n for n in self._script.statements if lines_of(n)[-1] >= tests[0].lineno]
            if name not in self._read_in_functions and not any(
                self._uses(n, name) for n in readers
            ):
                yield tests[0]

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
        definitions = [node for node in self._script.statements if isinstance(node, DEFINITIONS)]
        return set().union(*map(global_names, definitions))

    def _calls_solve(self, node: ast.AST) -> bool:
        calls = (part for part in ast.walk(node) if isinstance(part, ast.Call))
        return any(isinstance(c.func, ast.Name) and c.func.id == self._entry for c in calls)

    def _compares_an_answer(self, node: ast.AST) -> bool:
        comparisons = (part for part in ast.walk(node) if isinstance(part, ast.Compare))
        return any(self._entry in used_names(each) for each in comparisons)

    def _only_notes(self, statement: ast.stmt) -> bool:
        if "check" in used_names(statement):
            return False
        if isinstance(statement, ast.If):
            return all(map(self._only_notes, [*statement.body, *statement.orelse]))
        noted = _noted_in(statement)
        return noted in self._unread if noted else _only_prints(statement)

    @cached_property
    def _unread(self) -> set[str]:
        """The variables that start as a literal. Any other may be a second name for something."""
        module = ast.Module(self._script.statements, [])
        started = set()
        for node in ast.walk(module):
            match node:
                case ast.Assign([ast.Name(name)], ast.List() | ast.Dict() | ast.Constant()):
                    started.add(name)
                case ast.Assign([ast.Name(name)], ast.Call(ast.Name("set" | "list"), [])):
                    started.add(name)
        return started - {"observations", *_names_read(module)}


def _assigned_in(statement: ast.stmt) -> str:
    """The `a` of `a = b`. Empty for any other statement."""
    match statement:
        case ast.Assign([ast.Name(name)]):
            return name
    return ""


def _until_assigned(statements: Sequence[ast.stmt], name: str) -> list[ast.stmt]:
    return list(takewhile(lambda statement: _assigned_in(statement) != name, statements))


def _noted_in(statement: ast.AST) -> str:
    """The `a` of `a.append(b)`, `a[b] = c`, `a += b` or `a = b`. Empty for any other statement."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method))) if method in _ADDING_METHODS:
            return name
        case ast.Assign([ast.Name(name) | ast.Subscript(ast.Name(name))]):
            return name
        case ast.AugAssign(ast.Name(name)):
            return name
    return ""


def _names_read(node: ast.AST) -> Iterator[str]:
    """The names that are read for more than printing them, or adding to them."""
    if isinstance(node, ast.stmt) and _only_prints(node):
        return
    if noted := _noted_in(node):
        yield from used_names(node) - {noted}
    elif isinstance(node, ast.expr):
        yield from used_names(node)
    else:
        for child in ast.iter_child_nodes(node):
            yield from _names_read(child)


def _only_prints(statement: ast.stmt) -> bool:
    if "check" in used_names(statement) or isinstance(statement, ast.Continue):
        return False
    if isinstance(statement, ast.If | ast.For):
        return all(map(_only_prints, [*statement.body, *statement.orelse]))
    return does_nothing(statement)
