"""Turns a method into a plain function that works on objects of the project's own class."""

from __future__ import annotations

import ast
import copy
import textwrap
from typing import Any

from pytest_failuremap._source.names import FUNCTIONS, bound_names
from pytest_failuremap._source.parsing import PARSE_ERRORS, parse
from pytest_failuremap._source.script import Script

Function = ast.FunctionDef | ast.AsyncFunctionDef


def find_member(script: Script, dotted: str) -> tuple[str, ast.ClassDef, ast.stmt] | None:
    """Find `Class.name` in that class, or in a base of it that the script defines.

    Returns the dotted name of the class that has it, that class, and the statement.
    """
    owner_name, _, member = dotted.rpartition(".")
    owner = _find_class(script, owner_name)
    if owner is None:
        return None
    for node in reversed(owner.body):
        if member in bound_names(node):
            return owner_name, owner, node
    for base in map(ast.unparse, owner.bases):
        base_class = _find_class(script, base)
        is_earlier = base_class is not None and base_class.lineno < owner.lineno
        if is_earlier and (found := find_member(script, f"{base}.{member}")):
            return found
    return None


def is_property(method: Function) -> bool:
    names = (ast.unparse(decorator).rpartition(".")[2] for decorator in method.decorator_list)
    return any(name.endswith("property") or name in ("setter", "deleter") for name in names)


def as_function(script: Script, dotted: str, name: str) -> str:
    """The source of the method `dotted` as a function called `name`, with the same arguments."""
    found = find_member(script, dotted)
    assert found is not None
    owner_name, owner, method = found
    assert isinstance(method, FUNCTIONS)

    function = copy.deepcopy(method)
    function.name = name
    decorators = {ast.unparse(decorator): decorator for decorator in function.decorator_list}
    for word in ("staticmethod", "classmethod"):
        if word in decorators:
            function.decorator_list.remove(decorators[word])

    parameters = [*function.args.posonlyargs, *function.args.args]
    first = parameters[0].arg if parameters else ""
    _QualifyMembers(owner_name, owner).rewrite_heading(function)
    _SpellOutClassContext(owner_name, first).visit(function)
    if "classmethod" in decorators and parameters:
        (function.args.posonlyargs or function.args.args).pop(0)
        function.body[:0] = parse(f"{first} = {dotted.rpartition('.')[0]}").body
    return _as_written(script, method, function) or ast.unparse(function)


def _find_class(script: Script, dotted: str) -> ast.ClassDef | None:
    body, found = script.statements, None
    for name in dotted.split("."):
        binders = [node for node in body if name in bound_names(node)]
        if not binders or not isinstance(binders[-1], ast.ClassDef):
            return None
        found = binders[-1]
        body = found.body
    return found


def _as_written(script: Script, method: Function, function: Function) -> str:
    """The method's own text, with its comments, if only its name and indentation must change."""
    text = textwrap.dedent(script.text(method))
    text = text.replace(f"def {method.name}", f"def {function.name}", 1)
    try:
        is_same = ast.dump(parse(text).body[0]) == ast.dump(function)
    except PARSE_ERRORS:
        return ""
    return text if is_same else ""


class _QualifyMembers(ast.NodeTransformer):
    """Defaults, annotations and decorators see the class's own names: `LIMIT` is `Cart.LIMIT`."""

    def __init__(self, owner_name: str, owner: ast.ClassDef) -> None:
        self._owner_name = owner_name
        self._owner = owner
        self._members: set[str] = set()

    def rewrite_heading(self, function: Function) -> None:
        for node in self._owner.body:
            if node.lineno < function.lineno:
                self._members |= bound_names(node)
        body, function.body = function.body, []
        self.visit(function)
        function.body = body

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self._members:
            return node
        return ast.Attribute(ast.Name(self._owner_name, ast.Load()), node.id, ast.Load())


class _SpellOutClassContext(ast.NodeTransformer):
    """Spells out what Python supplies only inside a class: `super()`, `__class__`, `self.__x`."""

    def __init__(self, owner_name: str, first_parameter: str) -> None:
        self._owner_name = owner_name
        self._first_parameter = first_parameter

    def visit_ClassDef(self, node: ast.ClassDef) -> Any:
        return node  # it is its own context

    def visit_Call(self, node: ast.Call) -> Any:
        if ast.unparse(node) == "super()":
            names = (self._owner_name, self._first_parameter)
            node.args = [ast.Name(name, ast.Load()) for name in names]
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> Any:
        return ast.Name(self._owner_name, node.ctx) if node.id == "__class__" else node

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        if node.attr.startswith("__") and not node.attr.endswith("__"):
            class_name = self._owner_name.rpartition(".")[2].lstrip("_")
            node.attr = f"_{class_name}{node.attr}"
        return self.generic_visit(node)
