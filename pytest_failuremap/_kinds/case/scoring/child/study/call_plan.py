"""Finds the calls of `solve` that a script is sure to make, whatever their results are.

Those can go to a sample in one message. Their arguments are written out in the script, so none of
them can carry the answer to an earlier call.
"""

import ast
from types import CodeType

from ......_source.names import global_names, is_definition
from ....child.harness import CompiledScript

# A script that reads the clock may be timing `solve`, which must then run when it is called.
_CLOCK_WORDS = frozenset({"now", "utcnow", "today"})


def call_plan(script: CompiledScript) -> CodeType | None:
    """Code that makes the script's first calls of `solve`, in order, and does nothing else."""
    entry = script.entry
    binders = script.binders(entry)
    setting_n = _statements_setting_n(script)
    if setting_n is None or len(binders) != 1 or script.aliases:
        return None
    calls: list[ast.stmt] = []
    has_ended = False
    for position, node in enumerate(script.statements[: len(script.codes)]):
        if position in binders:
            continue
        words = script.words(node)
        if words & _CLOCK_WORDS:
            return None
        if has_ended or entry not in words:
            continue
        if is_definition(node) and entry not in global_names(node):
            continue
        call = _only_call(node, entry) if position > script.last_to_load else None
        if call is None:
            has_ended = True
        else:
            calls.append(ast.copy_location(ast.Expr(call), call))
    return script.compile(*setting_n, *calls) if calls else None


def _statements_setting_n(script: CompiledScript) -> list[ast.stmt] | None:
    """The statement that sets `N` for good, if there is one. None if `N` may change."""
    match [script.statements[position] for position in script.binders("N")]:
        case []:
            return []
        case [ast.Assign([ast.Name()], ast.Constant()) as node]:
            return None if "N" in script.declared_global() else [node]
    return None


def _only_call(node: ast.stmt, entry: str) -> ast.Call | None:
    """A statement's one call of `solve`, if it is always made, and with constant arguments."""
    if not isinstance(node, ast.Expr | ast.Assign):
        return None
    call = _first_sure_call(node.value, entry)
    if call is None:
        return None
    if any(_reads_a_variable(argument) for argument in [*call.args, *call.keywords]):
        return None
    mentions = [part for part in ast.walk(node) if isinstance(part, ast.Name) and part.id == entry]
    return call if len(mentions) == 1 else None


def _first_sure_call(node: ast.expr, entry: str) -> ast.Call | None:
    """Look only into the parts of an expression that are evaluated exactly once."""
    parts: list[ast.expr] = []
    match node:
        case ast.Call(ast.Name(name)) if name == entry:
            return node
        case ast.Call(function, args):
            parts = [function, *args]
        case ast.BinOp(left, _, right) | ast.Compare(left, [_], [right]):
            parts = [left, right]
        case ast.UnaryOp(_, inner) | ast.Attribute(inner) | ast.Subscript(inner):
            parts = [inner]
    for part in parts:
        if call := _first_sure_call(part, entry):
            return call
    return None


def _reads_a_variable(node: ast.AST) -> bool:
    return any(isinstance(part, ast.Name) and part.id != "N" for part in ast.walk(node))
