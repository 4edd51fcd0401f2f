"""Small questions about the statements of `setup` and `checks`."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable

from pytest_failuremap._source.names import root_name

if sys.version_info >= (3, 11):
    TRIES = (ast.Try, ast.TryStar)
else:
    TRIES = (ast.Try,)

_REPORTERS = frozenset({"print", "traceback", "logging", "logger"})


def always_fails(node: ast.stmt) -> bool:
    """Whether a statement is like `assert False`, or `check(label, "returned", "raised")`."""
    match node:
        case ast.Assert(ast.Constant(value)):
            return not value
        case ast.Expr(ast.Call(ast.Name("check"), [_, ast.Constant(one), ast.Constant(other)])):
            return one != other
    return False


def all_do_nothing(block: Iterable[ast.stmt]) -> bool:
    return all(does_nothing(statement) for statement in block)


def does_nothing(statement: ast.stmt) -> bool:
    """Whether a statement at most prints or logs."""
    match statement:
        case ast.Pass() | ast.Continue() | ast.Expr(ast.Constant()):
            return True
        case ast.Expr(ast.Call() as call):
            return root_name(call) in _REPORTERS
    return False
