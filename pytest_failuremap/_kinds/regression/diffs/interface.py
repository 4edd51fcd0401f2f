"""Finds what a caller of the fixed code may miss in the buggy code: names, signatures and files.

This only says where two pieces of code might not fit. Whether they did not, a run shows.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pytest_failuremap._files.rooted import RootedTree
from pytest_failuremap._kinds.regression.diffs.changes import ChangedDefinition, changes_between
from pytest_failuremap._kinds.regression.diffs.files import Files, is_python, text_lines
from pytest_failuremap._kinds.regression.diffs.outline import Definition
from pytest_failuremap._kinds.regression.diffs.syntax import words
from pytest_failuremap._source.names import FUNCTIONS

_CONSTRUCTORS = frozenset({"__init__", "__new__"})


@dataclass
class InterfaceGap:
    """How the buggy side's interface differs from the fixed side's."""

    added: set[str] = field(default_factory=set)
    """The modules, definitions, attributes and parameters that only the fixed side has."""
    other_signatures: set[str] = field(default_factory=set)
    """The functions and classes that are called in another way."""
    remade: set[str] = field(default_factory=set)
    """The classes and variables that are made in another way, and so may offer other things."""
    new_words: set[str] = field(default_factory=set)
    """The words that only the fixed files have. Any may be a name that is made at run time."""
    files: set[str] = field(default_factory=set)
    """The names of the data files that only the fixed side has."""

    reordered: set[str] = field(default_factory=set)
    """The functions that take a parameter in another position."""
    lacks_a_special_method: bool = False
    """Whether one was added, or may have been, by another base class or decorator."""

    @property
    def names(self) -> set[str]:
        """Each name by which a difference may be missed."""
        return self.added | self.other_signatures | self.remade | self.files

    def add_change(self, change: ChangedDefinition) -> None:
        """Note what is missed when one definition goes back."""
        fixed, buggy, definition = change.fixed, change.buggy, change.definition
        own_class = definition.owner.rpartition(".")[2]
        if fixed:
            self.added |= _offered_by(fixed) - (_offered_by(buggy) if buggy else set())
        if (is_special(definition.name) and not buggy) or (definition.kind == "class" and buggy):
            self.lacks_a_special_method = True
        if definition.kind == "function":
            if fixed and buggy and _has_moved_a_parameter(fixed, buggy):
                self.reordered.add(definition.full_name)
            is_constructor = definition.name in _CONSTRUCTORS
            is_other = _signatures(fixed) != _signatures(buggy)
            if is_other and is_constructor:
                self.other_signatures.add(own_class)
            elif is_other and fixed and buggy:
                self.other_signatures.add(definition.name)
        elif own_class and isinstance(definition.node, ast.AnnAssign):  # a field, as of a dataclass
            if _has_default(fixed) != _has_default(buggy):
                self.other_signatures.add(own_class)
        elif fixed and buggy and not _is_plain_data(fixed.node):
            self.remade |= {name for name in fixed.binds if not is_special(name)}


def interface_gap(fixed: RootedTree, buggy_files: Files) -> InterfaceGap:
    """Compare a project with what it becomes when `buggy_files` replace its own."""
    gap = InterfaceGap()
    for path, content in buggy_files.items():
        fixed_lines, buggy_lines = text_lines(fixed.read(path)), text_lines(content)
        gap.new_words |= words("".join(fixed_lines)) - words("".join(buggy_lines))
        file = PurePosixPath(path)
        if is_python(path):
            if content is None:
                gap.added.add(file.parent.name if file.stem == "__init__" else file.stem)
            for change in changes_between(fixed_lines, buggy_lines) or ():
                gap.add_change(change)
        elif content is None:
            gap.files.add(file.name)
    return gap


def is_special(name: str) -> bool:
    """Whether Python itself looks the name up, as it does `__hash__`. No test needs to know it."""
    return name.startswith("__") and name.endswith("__") and name not in _CONSTRUCTORS


def _offered_by(definition: Definition) -> set[str]:
    """The names that a definition binds, its parameters, and the attributes that it sets."""
    names = set(definition.binds)
    if definition.kind != "class":
        for node in ast.walk(definition.node):
            if isinstance(node, ast.arg) and node.arg not in ("self", "cls"):
                names.add(node.arg)
            elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                names.add(node.attr)
    if is_special(definition.name):
        return set()
    return {name for name in names if not is_special(name)}


def _signatures(definition: Definition | None) -> list[object]:
    """How a function is called, and each function that it defines, such as a wrapper."""
    found: list[object] = []
    for node in ast.walk(definition.node) if definition else ():
        if isinstance(node, FUNCTIONS):
            arguments = node.args
            found.append([each.arg for each in ast.walk(arguments) if isinstance(each, ast.arg)])
            found.append([len(arguments.posonlyargs), len(arguments.args), len(arguments.defaults)])
            found.append([default is None for default in arguments.kw_defaults])
            found.append([type(node), *map(_decorator_name, node.decorator_list)])
    return found


def _has_moved_a_parameter(fixed: Definition, buggy: Definition) -> bool:
    now, then = _positional(fixed), _positional(buggy)
    return any(name in then and then.index(name) != index for index, name in enumerate(now))


def _positional(definition: Definition) -> list[str]:
    if not isinstance(definition.node, FUNCTIONS):
        return []
    return [each.arg for each in [*definition.node.args.posonlyargs, *definition.node.args.args]]


def _decorator_name(decorator: ast.expr) -> str:
    return ast.unparse(decorator).partition("(")[0]


def _has_default(definition: Definition | None) -> bool | None:
    return None if definition is None else getattr(definition.node, "value", None) is not None


def _is_plain_data(node: ast.stmt) -> bool:
    """Whether a statement assigns a literal, which cannot be called."""
    literals = (ast.Constant, ast.Dict, ast.List, ast.Set, ast.Tuple, ast.JoinedStr)
    return isinstance(getattr(node, "value", None), literals)
