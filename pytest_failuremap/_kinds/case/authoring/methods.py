"""Turns a method into a plain function that works on objects of the project's own class."""

from __future__ import annotations

import ast
import copy
import textwrap
from typing import Any, NamedTuple

from pytest_failuremap._source.names import FUNCTIONS, bound_names
from pytest_failuremap._source.parsing import PARSE_ERRORS, parse
from pytest_failuremap._source.script import Script

Function = ast.FunctionDef | ast.AsyncFunctionDef


class ClassMember(NamedTuple):
    """A statement in a class's body that binds a name."""

    owner_name: str
    """The dotted name of the class that it stands in, which may be a base of the one asked for."""
    owner: ast.ClassDef
    statement: ast.stmt


def find_member(script: Script, dotted: str) -> ClassMember | None:
    """Find `Class.name` in that class, or in a base of it that the script defines."""
    owner_name, _, member_name = dotted.rpartition(".")
    owner = _find_class(script, owner_name)
    if owner is None:
        return None
    for node in reversed(owner.body):
        if member_name in bound_names(node):
            return ClassMember(owner_name, owner, node)
    for base in owner.bases:
        base_name = ast.unparse(base)
        base_class = _find_class(script, base_name)
        # A base must be defined above its subclass. This also ends the search in `class A(A)`.
        if base_class is not None and base_class.lineno < owner.lineno:
            inherited = find_member(script, f"{base_name}.{member_name}")
            if inherited:
                return inherited
    return None


def is_property(method: Function) -> bool:
    """Whether a method's decorator makes it a property of any sort, or a part of one."""
    names = (ast.unparse(decorator).rpartition(".")[2] for decorator in method.decorator_list)
    return any(name.endswith("property") or name in ("setter", "deleter") for name in names)


def as_function(script: Script, dotted: str, name: str) -> str:
    """Write the method `dotted` as a function called `name`, with the same arguments."""
    member = find_member(script, dotted)
    assert member is not None
    owner_name, owner, method = member
    assert isinstance(method, FUNCTIONS)

    function = copy.deepcopy(method)
    function.name = name
    decorators = {ast.unparse(decorator): decorator for decorator in function.decorator_list}
    for decorator_name in ("staticmethod", "classmethod"):
        if decorator_name in decorators:
            function.decorator_list.remove(decorators[decorator_name])

    parameters = [*function.args.posonlyargs, *function.args.args]
    first_parameter = parameters[0].arg if parameters else ""
    _QualifyMembers(owner_name, owner).rewrite_heading(function)
    _SpellOutClassContext(owner_name, first_parameter).visit(function)
    if "classmethod" in decorators and parameters:
        # Callers do not pass `cls`, so it becomes a variable that is set on the first line.
        leading_parameters = function.args.posonlyargs or function.args.args
        del leading_parameters[0]
        class_name = dotted.rpartition(".")[0]
        function.body[:0] = parse(f"{first_parameter} = {class_name}").body
    return _as_written(script, method, function) or ast.unparse(function)


def _find_class(script: Script, dotted: str) -> ast.ClassDef | None:
    """Find `Outer` or `Outer.Inner`. None unless a `class` statement is the last to bind it."""
    body = script.statements
    class_node = None
    for name in dotted.split("."):
        binders = [node for node in body if name in bound_names(node)]
        if not binders or not isinstance(binders[-1], ast.ClassDef):
            return None
        class_node = binders[-1]
        body = class_node.body
    return class_node


def _as_written(script: Script, method: Function, function: Function) -> str:
    """Return the method's own text, with its comments, under the function's name.

    Empty if the function differs from the method in more than its name and indentation.
    """
    text = textwrap.dedent(script.text(method))
    text = text.replace(f"def {method.name}", f"def {function.name}", 1)
    try:
        is_same = ast.dump(parse(text).body[0]) == ast.dump(function)
    except PARSE_ERRORS:
        return ""
    return text if is_same else ""


class _QualifyMembers(ast.NodeTransformer):
    """Writes `LIMIT` as `Cart.LIMIT` in a method's defaults, annotations and decorators.

    Those are evaluated in the class's body, where they see the names that are bound above them.
    """

    def __init__(self, owner_name: str, owner: ast.ClassDef) -> None:
        self._owner_name = owner_name
        self._owner = owner
        self._members: set[str] = set()

    def rewrite_heading(self, function: Function) -> None:
        """Rewrite all of the function but its body, in place."""
        for node in self._owner.body:
            if node.lineno < function.lineno:
                self._members |= bound_names(node)
        body = function.body
        function.body = []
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
        return node  # within a nested class, these names refer to that class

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
