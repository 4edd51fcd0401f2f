"""Finds an assertion that runs, but whose failure would never reach the run."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from pytest_failuremap._kinds.case.child.sites import called_name
from pytest_failuremap._source.names import bound_names, root_name, used_names
from pytest_failuremap._source.script import Script

from .syntax import TRIES, all_do_nothing, does_nothing

# Catching any of these catches a failed assertion.
_TAKE_ASSERTIONS = frozenset({"AssertionError", "Exception", "BaseException"})
_DOCTEST_RUNS = frozenset({"testmod", "testfile", "run_docstring_examples"})


class SwallowedFailures:
    """Finds where a script loses an `AssertionError`: in a handler, a thread or a test runner.

    `written` are the statements of `setup` and `checks`.
    """

    def __init__(self, script: Script, written: Sequence[ast.stmt]) -> None:
        self._functions = {node.name: node for node in written if isinstance(node, ast.FunctionDef)}
        self._has_executor = script.mentions("ThreadPoolExecutor")
        self._test_runners: set[str] = set()
        """The variables that hold a `unittest.TextTestRunner`."""
        if script.mentions("TextTestRunner"):
            for node in written:
                match node:
                    case ast.Assign(value=ast.Call() as call):
                        if called_name(call) == "TextTestRunner":
                            self._test_runners |= bound_names(node)

    def lost_by(self, node: ast.AST) -> Iterator[ast.stmt]:
        """Yield the statements whose failure is swallowed by this node, such as a `try`."""
        if isinstance(node, TRIES):
            if all_do_nothing(node.orelse) and _ignores_assertions(node.handlers):
                yield from (inner for inner in node.body if isinstance(inner, ast.Assert))
                yield from self._closing_assertions(node.body)
        elif isinstance(node, ast.With):
            if any(_suppresses_assertions(item.context_expr) for item in node.items):
                yield from self._closing_assertions(node.body)
        elif isinstance(node, ast.Expr | ast.Assign):
            calls = [part for part in ast.walk(node) if isinstance(part, ast.Call)]
            if any(self._asserts_in_a_thread(call) for call in calls) or self._drops_outcome(node):
                yield node

    def _closing_assertions(
        self, block: Sequence[ast.stmt], callers: tuple[str, ...] = ()
    ) -> Iterator[ast.stmt]:
        """Yield the assertions that end a block, or a last call of a function that ends in one.

        An earlier assertion is left out: if it fails, the statements after it are skipped, and the
        script may notice that. `callers` are the functions that led here, which are not entered
        again.
        """
        working = [statement for statement in block if not does_nothing(statement)]
        if not working:
            return
        last = working[-1]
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
        """Whether a call makes a `Thread` whose target asserts.

        A thread prints the exception that ends it, and `join` says nothing of it.
        """
        if called_name(call) != "Thread":
            return False
        targets = [keyword.value for keyword in call.keywords if keyword.arg == "target"]
        return any(self._is_asserting_function(target) for target in targets)

    def _drops_outcome(self, node: ast.stmt) -> bool:
        """Whether a statement ignores a future or a test run, which keeps failures to itself."""
        if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)):
            return False
        call = node.value
        name = called_name(call)
        # The `map` of `multiprocessing` does raise, unlike that of an executor.
        if name == "submit" or (name == "map" and self._has_executor):
            return bool(call.args) and self._is_asserting_function(call.args[0])
        if name == "main":
            goes_on = any(ast.unparse(keyword) == "exit=False" for keyword in call.keywords)
            return root_name(call) == "unittest" and goes_on
        if name == "run":
            is_named = root_name(call) in self._test_runners
            return is_named or "TextTestRunner(" in ast.unparse(call.func)
        return name in _DOCTEST_RUNS

    def _is_asserting_function(self, node: ast.expr) -> bool:
        """Whether an expression names a function of the script that ends in an assertion."""
        if isinstance(node, ast.Name) and node.id in self._functions:
            return any(self._closing_assertions(self._functions[node.id].body))
        return False


def _ignores_assertions(handlers: Sequence[ast.ExceptHandler]) -> bool:
    """Whether the first handler that would catch a failed assertion does nothing about it."""
    for handler in handlers:
        if handler.type is None or used_names(handler.type) & _TAKE_ASSERTIONS:
            return all_do_nothing(handler.body)
    return False


def _suppresses_assertions(manager: ast.expr) -> bool:
    is_suppress = isinstance(manager, ast.Call) and called_name(manager) == "suppress"
    return is_suppress and bool(used_names(manager) & _TAKE_ASSERTIONS)
