"""Finds two accidents by reading where the script got the object that an operation failed on.

That object is the receiver: `seen` in `seen.add(x)`, or `parse` in `parse(text)`.
"""

import ast
from collections.abc import Iterator

from pytest_failuremap._source.names import IMPORTS, bound_names
from pytest_failuremap._source.script import Script

from .tracebacks import last_place

# The syntax that always makes a value of one type.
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
_CONSTRUCTORS = {"list": list, "dict": dict, "set": set, "tuple": tuple, "str": str}


def is_use_of_failed_import(error: BaseException, script: Script) -> bool:
    """Whether the code used the None that it had put in place of an optional import."""
    is_attribute = isinstance(error, AttributeError) and error.name and error.obj is None
    is_call = isinstance(error, TypeError) and str(error) == "'NoneType' object is not callable"
    if not (is_attribute or is_call):
        return False
    frame, _ = last_place(error)
    if frame is None:
        return False
    variables = {**frame.f_globals, **frame.f_locals}
    optional = _names_imported_in_a_try(script)
    for receiver in _receivers(error, script):
        name = ast.unparse(receiver)
        if name in optional and name in variables and variables[name] is None:
            return True
    return False


def _names_imported_in_a_try(script: Script) -> set[str]:
    names: set[str] = set()
    for node in _nodes(script):
        if isinstance(node, ast.Try):
            for statement in node.body:
                if isinstance(statement, IMPORTS):
                    names |= bound_names(statement)
    return names


def is_method_of_another_type(error: BaseException, script: Script) -> bool:
    """Whether the line can never work, as with `seen.add(x)` where `seen` is only ever `[]`."""
    if not isinstance(error, AttributeError) or error.obj is None:
        return False
    receivers = _receivers(error, script)
    return any(_written_types(receiver, script) == {type(error.obj)} for receiver in receivers)


def _receivers(error: BaseException, script: Script) -> Iterator[ast.expr]:
    """Yield the expressions on the failed line that may have given the receiver.

    That is the `seen` of `seen.add` if the attribute `add` was missing, and for a TypeError, the
    `parse` of each `parse(text)`. Nothing is yielded if the line is outside the script.
    """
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
    """Return the type of each value that the script gives the receiver.

    None stands for a value that is no literal, so that its type is unknown.
    """
    own_type = _literal_type(receiver)
    if own_type:
        return {own_type}
    text = ast.unparse(receiver)
    value_of_target: dict[ast.expr, ast.expr | None] = {}
    types: set[type | None] = set()
    for node in _nodes(script):  # a statement comes before its targets
        match node:
            case ast.Assign(targets, value):
                value_of_target.update(dict.fromkeys(targets, value))
            case ast.AnnAssign(target, value=assigned):
                value_of_target[target] = assigned
            case ast.arg(name) if name == text:
                types.add(None)
            case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                if ast.unparse(node) == text:
                    types.add(_literal_type(value_of_target.get(node)))
    return types


def _literal_type(node: ast.expr | None) -> type | None:
    """Return `list` for `[1]` or `list(x)`, and so on. None if the syntax shows no type."""
    match node:
        case ast.Constant(value):
            return type(value)
        case ast.Call(ast.Name(name)):
            return _CONSTRUCTORS.get(name)
    for syntax, value_type in _DISPLAYS.items():
        if isinstance(node, syntax):
            return value_type
    return None


def _nodes(script: Script) -> Iterator[ast.AST]:
    return ast.walk(ast.Module(script.statements, []))
