"""Tells the gate when a check's label is only a name, so that rewording it changes no verdict."""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator

from pytest_failuremap._source.digests.spelling import stable_dump
from pytest_failuremap._source.names import bound_names
from pytest_failuremap._source.script import parse_script

# All that a label may be made of, if working it out is to have no effect.
_PLAIN_LABEL = (ast.Constant, ast.JoinedStr, ast.FormattedValue, ast.Name, ast.Load)


def dump_without_labels(statement: ast.stmt) -> str:
    """Spell a statement with the plain labels of its checks left blank."""
    statement = copy.deepcopy(statement)
    for node in ast.walk(statement):
        match node:
            case ast.Call(ast.Name("check"), [label, *_]) if _is_plain(label):
                node.args[0] = ast.Constant("")
    return stable_dump(statement)


def are_labels_only_names(*sources: str) -> bool:
    """Whether every `check` that this code defines only records or shows its first argument.

    A case's own `check` may do more with it, such as pass it to `solve` or choose a tolerance by
    it. Rewording a label could then change a verdict.
    """
    for source in sources:
        script = parse_script(source)
        if script is None:
            return False
        for node in script.statements:
            if "check" in bound_names(node) and not _only_shows_label(node):
                return False
    return True


def _is_plain(label: ast.expr) -> bool:
    """Whether a label is a string, or an f-string of variables, which has no side effect."""
    is_text = isinstance(label, ast.Constant) and isinstance(label.value, str)
    if not is_text and not isinstance(label, ast.JoinedStr):
        return False
    return all(isinstance(part, _PLAIN_LABEL) for part in ast.walk(label))


def _only_shows_label(node: ast.stmt) -> bool:
    """Whether a statement defines a function that only records or shows its first parameter."""
    if not isinstance(node, ast.FunctionDef) or node.decorator_list:
        return False
    parameters = [*node.args.posonlyargs, *node.args.args]
    if not parameters:
        return False
    label = parameters[0].arg
    shown: set[ast.Name] = set()
    for place in _places_that_show(node):
        shown.update(_names_in(place))
    return all(name in shown for name in _names_in(node) if name.id == label)


def _places_that_show(function: ast.FunctionDef) -> Iterator[ast.expr]:
    """Yield the expressions in a function that are only recorded or shown.

    They are the `x` of `check=x`, `{"check": x}`, `assert ok, x`, `raise Error(x)` and `print(x)`.
    """
    for node in ast.walk(function):
        match node:
            case ast.keyword("check", value):
                yield value
            case ast.Dict(keys, values):
                for key, value in zip(keys, values, strict=True):
                    if isinstance(key, ast.Constant) and key.value == "check":
                        yield value
            case ast.Assert(_, ast.expr() as message):
                yield message
            case ast.Raise(ast.Call(_, arguments)) | ast.Call(ast.Name("print"), arguments):
                yield from arguments


def _names_in(node: ast.AST) -> Iterator[ast.Name]:
    return (part for part in ast.walk(node) if isinstance(part, ast.Name))
