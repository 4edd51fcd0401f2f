"""Puts a probe into each `except`, so that an accident is seen even if the code swallows it."""

import ast
import copy
import sys

from pytest_failuremap._source.names import used_names

from .sites import called_name

HANDLED_NAME = "__failuremap_handled__"
"""The name under which a script finds `AccidentWatch.note_handled`."""

_EVERYTHING = frozenset({"Exception", "BaseException"})


def catches_everything(handler: ast.ExceptHandler) -> bool:
    """Whether a handler is a bare `except`, or names `Exception` or `BaseException`."""
    return handler.type is None or bool(used_names(handler.type) & _EVERYTHING)


def with_handler_probes(statement: ast.stmt) -> ast.stmt:
    """Return a copy of a statement that reports each exception which it handles or suppresses."""
    probed = copy.deepcopy(statement)
    may_hide_typo = not _only_tries_the_standard_library(statement)
    for node in list(ast.walk(probed)):
        if isinstance(node, ast.ExceptHandler):
            takes_everything = may_hide_typo and catches_everything(node)
            node.body.insert(0, _probe(node, takes_everything=takes_everything))
        elif isinstance(node, ast.With):
            _probe_suppressed(node, may_hide_typo=may_hide_typo)
    return ast.fix_missing_locations(probed)


def _probe_suppressed(block: ast.With, *, may_hide_typo: bool) -> None:
    """Put the body of `with suppress(...)` into a `try` that reports and raises again."""
    for item in block.items:
        manager = item.context_expr
        if isinstance(manager, ast.Call) and called_name(manager) == "suppress":
            takes_everything = may_hide_typo and bool(used_names(manager) & _EVERYTHING)
            probe = _probe(block, takes_everything=takes_everything)
            handler = ast.ExceptHandler(type=None, name=None, body=[probe, ast.Raise()])
            block.body = [ast.Try(block.body, handlers=[handler], orelse=[], finalbody=[])]


def _only_tries_the_standard_library(statement: ast.stmt) -> bool:
    """Whether a `try` or `with` holds only calls such as `os.add_dll_directory(...)`.

    Some systems lack such a function, so an error that is swallowed there is not taken for a typo.
    """
    if not isinstance(statement, ast.Try | ast.With):
        return False
    return all(
        isinstance(node, ast.Expr) and used_names(node) <= sys.stdlib_module_names
        for node in statement.body
    )


def _probe(place: ast.AST, *, takes_everything: bool) -> ast.stmt:
    """Make the statement that calls `AccidentWatch.note_handled`."""
    call = ast.Call(ast.Name(HANDLED_NAME, ast.Load()), [ast.Constant(takes_everything)], [])
    return ast.copy_location(ast.Expr(call), place)
