"""Explains a missing attribute by where its object came from in the script."""

import ast
from collections.abc import Iterator

from pytest_failuremap._source.names import IMPORTS, bound_names
from pytest_failuremap._source.script import Script

from .tracebacks import last_place

_DISPLAYS = {
    ast.List: list,
    ast.ListComp: list,
    ast.Dict: dict,
    ast.DictComp: dict,
    ast.Set: set,
    ast.SetComp: set,
    ast.Tuple: tuple,
    ast.JoinedStr: str,
}
_CONSTRUCTORS = {each.__name__: each for each in (list, dict, set, tuple, str)}


def is_use_of_failed_import(error: BaseException, script: Script) -> bool:
    """Whether the code used the None that it had put in place of an optional import."""
    is_attribute = isinstance(error, AttributeError) and error.name and error.obj is None
    is_call = isinstance(error, TypeError) and str(error) == "'NoneType' object is not callable"
    if not (is_attribute or is_call):
        return False
    tried = (node.body for node in _nodes(script) if isinstance(node, ast.Try))
    imports = [node for body in tried for node in body if isinstance(node, IMPORTS)]
    optional = set().union(*map(bound_names, imports))
    frame, _ = last_place(error)
    values = {**frame.f_globals, **frame.f_locals} if frame else {}
    names = optional.intersection(map(ast.unparse, _receivers(error, script)))
    return any(values.get(name, False) is None for name in names)


def is_method_of_another_type(error: BaseException, script: Script) -> bool:
    """Whether the line can never work, as with `seen.add(x)` where `seen` is only ever `[]`."""
    if not isinstance(error, AttributeError) or error.obj is None:
        return False
    receivers = _receivers(error, script)
    return any(_written_types(each, script) == {type(error.obj)} for each in receivers)


def _receivers(error: BaseException, script: Script) -> Iterator[ast.expr]:
    """What the line that failed asks for the missing attribute, or else what it calls."""
    frame, line = last_place(error)
    if frame is None or frame.f_code.co_filename != script.filename:
        return
    for node in _nodes(script):
        if isinstance(node, ast.expr) and node.lineno <= line <= (node.end_lineno or 0):
            if isinstance(node, ast.Attribute) and node.attr == getattr(error, "name", None):
                yield node.value
            elif isinstance(node, ast.Call) and isinstance(error, TypeError):
                yield node.func


def _written_types(receiver: ast.expr, script: Script) -> set[type | None]:
    """The type of each value that the script gives it. None stands for any that is no literal."""
    if kind := _literal_type(receiver):
        return {kind}
    text = ast.unparse(receiver)
    values: dict[ast.expr, ast.expr | None] = {}
    types: set[type | None] = set()
    for node in _nodes(script):  # a statement comes before its targets
        match node:
            case ast.Assign(targets, value):
                values.update(dict.fromkeys(targets, value))
            case ast.AnnAssign(target, value=assigned):
                values[target] = assigned
            case ast.arg(name) if name == text:
                types.add(None)
            case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                if ast.unparse(node) == text:
                    types.add(_literal_type(values.get(node)))
    return types


def _literal_type(node: ast.expr | None) -> type | None:
    match node:
        case ast.Constant(value):
            return type(value)
        case ast.Call(ast.Name(name)):
            return _CONSTRUCTORS.get(name)
    return next((kind for form, kind in _DISPLAYS.items() if isinstance(node, form)), None)


def _nodes(script: Script) -> Iterator[ast.AST]:
    return ast.walk(ast.Module(script.statements, []))
