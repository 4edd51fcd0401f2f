"""Finds an assertion that runs, but whose failure would never reach the run."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from pytest_failuremap._kinds.case.child.sites import called_name
from pytest_failuremap._source.names import bound_names, root_name, used_names
from pytest_failuremap._source.script import Script

from .syntax import TRIES, does_nothing

_TAKE_ASSERTIONS = frozenset({"AssertionError", "Exception", "BaseException"})
_DOCTEST_RUNS = frozenset({"testmod", "testfile", "run_docstring_examples"})


class SwallowedFailures:
    """Knows the ways in which a script may lose an `AssertionError`."""

    def __init__(self, script: Script, written: Sequence[ast.stmt]) -> None:
        self._functions = {n.name: n for n in written if isinstance(n, ast.FunctionDef)}
        self._has_executor = script.mentions("ThreadPoolExecutor")
        self._test_runners: set[str] = set()
        if script.mentions("TextTestRunner"):
            for node in written:
                match node:
                    case ast.Assign(value=ast.Call() as call):
                        if called_name(call) == "TextTestRunner":
                            self._test_runners |= bound_names(node)

    def at(self, node: ast.AST) -> Iterator[ast.stmt]:
        """The statements whose failure this one node loses."""
        if isinstance(node, TRIES) and all(map(does_nothing, node.orelse)):
            handler = next(filter(_takes_assertions, node.handlers), None)
            if handler and all(map(does_nothing, handler.body)):
                yield from (each for each in node.body if isinstance(each, ast.Assert))
                yield from self._closing_assertions(node.body)
        elif isinstance(node, ast.With):
            if any(_suppresses_assertions(item.context_expr) for item in node.items):
                yield from self._closing_assertions(node.body)
        elif isinstance(node, ast.Expr | ast.Assign):
            calls = [part for part in ast.walk(node) if isinstance(part, ast.Call)]
            if any(map(self._asserts_in_a_thread, calls)) or self._drops_outcome(node):
                yield node

    def _closing_assertions(
        self, block: Sequence[ast.stmt], callers: tuple[str, ...] = ()
    ) -> Iterator[ast.stmt]:
        """The assertions that end a block. What follows an earlier one may show that it held."""
        last = next((each for each in reversed(block) if not does_nothing(each)), None)
        match last:
            case ast.Assert():
                yield last
            case ast.Expr(ast.Call(ast.Name(name))) if name in self._functions:
                if name not in (*callers, "check"):
                    body = self._functions[name].body
                    if any(self._closing_assertions(body, (*callers, name))):
                        yield last
            case ast.Expr(ast.Call() as call) if called_name(call).startswith("assert"):
                yield last
            case ast.For() | ast.While() | ast.If():
                yield from self._closing_assertions(last.body, callers)
                yield from self._closing_assertions(last.orelse, callers)
            case ast.With():
                yield from self._closing_assertions(last.body, callers)

    def _asserts_in_a_thread(self, call: ast.Call) -> bool:
        """A thread prints the exception that ends it, and `join` says nothing of it."""
        targets = (each.value for each in call.keywords if each.arg == "target")
        return called_name(call) == "Thread" and any(map(self._is_asserting_function, targets))

    def _drops_outcome(self, node: ast.stmt) -> bool:
        """Whether a statement ignores a future or a test run, which keeps failures to itself."""
        if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)):
            return False
        call, name = node.value, called_name(node.value)
        if name == "submit":
            return any(map(self._is_asserting_function, call.args[:1]))
        if name == "map":
            # The `map` of `multiprocessing` does raise, unlike that of an executor.
            return self._has_executor and any(map(self._is_asserting_function, call.args[:1]))
        if name == "main":
            goes_on = any(ast.unparse(each) == "exit=False" for each in call.keywords)
            return root_name(call) == "unittest" and goes_on
        if name == "run":
            is_named = root_name(call) in self._test_runners
            return is_named or "TextTestRunner(" in ast.unparse(call.func)
        return name in _DOCTEST_RUNS

    def _is_asserting_function(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Name) and node.id in self._functions:
            return any(self._closing_assertions(self._functions[node.id].body))
        return False


def _takes_assertions(handler: ast.ExceptHandler) -> bool:
    return handler.type is None or bool(used_names(handler.type) & _TAKE_ASSERTIONS)


def _suppresses_assertions(manager: ast.expr) -> bool:
    is_suppress = isinstance(manager, ast.Call) and called_name(manager) == "suppress"
    return is_suppress and bool(used_names(manager) & _TAKE_ASSERTIONS)
