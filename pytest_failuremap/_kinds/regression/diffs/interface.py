"""Finds what a caller of the fixed code may miss in the buggy code: names, signatures and files.

This only says where two pieces of code might not fit. Whether they did not, a run shows.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from pytest_failuremap._files.rooted import RootedTree
from pytest_failuremap._source.names import FUNCTIONS

from .changes import ChangedDefinition, changes_between
from .files import Files, is_python, text_lines
from .outline import Definition
from .syntax import words

_CONSTRUCTORS = frozenset({"__init__", "__new__"})


@dataclass
class InterfaceGap:
    """How the buggy side's interface differs from the fixed side's."""

    added: set[str] = field(default_factory=set)
    """The modules, definitions, attributes and parameters that only the fixed side has."""
    other_signatures: set[str] = field(default_factory=set)
    """The functions, and the classes, whose parameters or decorators differ between the sides."""
    remade: set[str] = field(default_factory=set)
    """The classes whose header differs, and the variables that are assigned something else.

    They may have other attributes, or take other arguments. A plain literal does not count.
    """
    new_words: set[str] = field(default_factory=set)
    """The words that only the fixed files have. Any may be a name that is made at run time."""
    files: set[str] = field(default_factory=set)
    """The names of the data files that only the fixed side has."""

    reordered: set[str] = field(default_factory=set)
    """The functions that take a parameter in another position."""
    lacks_a_special_method: bool = False
    """Whether the buggy side may lack a method such as `__len__`.

    Either the fix added one, or it changed a class's bases or decorators, which can supply them.
    """

    @property
    def names(self) -> set[str]:
        """Every name that a caller may find missing, or different, on the buggy side."""
        return self.added | self.other_signatures | self.remade | self.files

    def add_change(self, change: ChangedDefinition) -> None:
        """Record what a caller may miss when one definition goes back to its buggy version."""
        fixed = change.fixed
        buggy = change.buggy
        definition = change.definition
        self.added |= _offered_by(fixed) - _offered_by(buggy)
        is_new_special_method = is_special(definition.name) and buggy is None
        is_other_class_header = definition.kind == "class" and buggy is not None
        if is_new_special_method or is_other_class_header:
            self.lacks_a_special_method = True
        if definition.kind == "function":
            self._add_function(change)
        elif definition.owner and isinstance(definition.node, ast.AnnAssign):
            # A field, as of a dataclass, is a parameter of its class.
            if _has_default(fixed) != _has_default(buggy):
                self.other_signatures.add(_class_name(definition))
        elif fixed and buggy and not _is_plain_data(fixed.node):
            self.remade |= {name for name in fixed.binds if not is_special(name)}

    def _add_function(self, change: ChangedDefinition) -> None:
        """Record a function whose signature differs. A constructor goes by its class's name."""
        definition = change.definition
        if change.fixed and change.buggy and _has_moved_a_parameter(change.fixed, change.buggy):
            self.reordered.add(definition.full_name)
        if _signatures(change.fixed) == _signatures(change.buggy):
            return
        if definition.name in _CONSTRUCTORS:
            self.other_signatures.add(_class_name(definition))
        elif change.fixed and change.buggy:
            self.other_signatures.add(definition.name)


def interface_gap(fixed: RootedTree, buggy_files: Files) -> InterfaceGap:
    """Compare a project with what it becomes when `buggy_files` replace its own."""
    gap = InterfaceGap()
    for path, content in buggy_files.items():
        fixed_lines = text_lines(fixed.read(path))
        buggy_lines = text_lines(content)
        gap.new_words |= words("".join(fixed_lines)) - words("".join(buggy_lines))
        file = PurePosixPath(path)
        if is_python(path):
            if content is None:
                module = file.parent.name if file.stem == "__init__" else file.stem
                gap.added.add(module)
            for change in changes_between(fixed_lines, buggy_lines) or ():
                gap.add_change(change)
        elif content is None:
            gap.files.add(file.name)
    return gap


def is_special(name: str) -> bool:
    """Whether it is a name such as `__hash__`, which Python uses without a caller spelling it.

    `__init__` and `__new__` do not count.
    """
    return name.startswith("__") and name.endswith("__") and name not in _CONSTRUCTORS


def _class_name(member: Definition) -> str:
    """Name the innermost class that a definition is in."""
    return member.owner.rpartition(".")[2]


def _offered_by(definition: Definition | None) -> set[str]:
    """Return the names that a definition binds, its parameters, and the attributes that it sets."""
    if definition is None or is_special(definition.name):
        return set()
    names = set(definition.binds)
    if definition.kind != "class":
        for node in ast.walk(definition.node):
            if isinstance(node, ast.arg) and node.arg not in ("self", "cls"):
                names.add(node.arg)
            elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                names.add(node.attr)
    return {name for name in names if not is_special(name)}


class _CallingForm(NamedTuple):
    """All that decides how a function is called. Annotations and the defaults' values do not."""

    parameters: list[str]
    positional_only: int
    positional_or_keyword: int
    positional_defaults: int
    required_keywords: list[bool]
    is_async: bool
    decorators: list[str]


def _signatures(definition: Definition | None) -> list[_CallingForm]:
    """Describe how a function is called, and each function that it defines, such as a wrapper."""
    if definition is None:
        return []
    return [
        _calling_form(node) for node in ast.walk(definition.node) if isinstance(node, FUNCTIONS)
    ]


def _calling_form(function: ast.FunctionDef | ast.AsyncFunctionDef) -> _CallingForm:
    arguments = function.args
    parameters = [node.arg for node in ast.walk(arguments) if isinstance(node, ast.arg)]
    decorators = [_decorator_name(decorator) for decorator in function.decorator_list]
    return _CallingForm(
        parameters=parameters,
        positional_only=len(arguments.posonlyargs),
        positional_or_keyword=len(arguments.args),
        positional_defaults=len(arguments.defaults),
        required_keywords=[default is None for default in arguments.kw_defaults],
        is_async=isinstance(function, ast.AsyncFunctionDef),
        decorators=decorators,
    )


def _has_moved_a_parameter(fixed: Definition, buggy: Definition) -> bool:
    """Whether a positional parameter that both versions have is in another position."""
    buggy_parameters = _positional_parameters(buggy)
    for position, name in enumerate(_positional_parameters(fixed)):
        if name in buggy_parameters and buggy_parameters.index(name) != position:
            return True
    return False


def _positional_parameters(definition: Definition) -> list[str]:
    if not isinstance(definition.node, FUNCTIONS):
        return []
    arguments = definition.node.args
    return [parameter.arg for parameter in arguments.posonlyargs + arguments.args]


def _decorator_name(decorator: ast.expr) -> str:
    return ast.unparse(decorator).partition("(")[0]


def _has_default(definition: Definition | None) -> bool | None:
    """Whether a class's field has a default value. None if there is no such field."""
    if definition is None:
        return None
    return getattr(definition.node, "value", None) is not None


def _is_plain_data(node: ast.stmt) -> bool:
    """Whether a statement assigns a literal, which cannot be called."""
    literals = (ast.Constant, ast.Dict, ast.List, ast.Set, ast.Tuple, ast.JoinedStr)
    return isinstance(getattr(node, "value", None), literals)
