"""Recognises failures that only show a name to be missing, and so say nothing about the bug.

A name is missing either because the fix added it, or because the buggy side of an old diff uses
one that the project has since dropped. Only the interpreter's own messages are read.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Protocol

from .files import Files, ProjectFiles, is_python, lines_of, own_files
from .syntax import FUNCTIONS, IMPORTS, bound_names, parse, used_names

_MISSING_NAME = {
    "NameError": re.compile(r"name '(\w+)' is not defined"),
    "AttributeError": re.compile(r"^(?!'NoneType').*(?:has no|not have the) attribute '(\w+)'"),
    "ImportError": re.compile(r"cannot import name '(\w+)'"),
    "ModuleNotFoundError": re.compile(r"No module named '(?:\w+\.)*(\w+)'"),
}
_MISSING_KEYWORD = re.compile(r"unexpected keyword argument '(\w+)'")
_TOO_MANY_ARGUMENTS = re.compile(r"(\w+)\(\) takes (?:no arguments|.* positional arguments? but)")


class Failed(Protocol):
    """What is needed of a test's failure."""

    @property
    def chain(self) -> Sequence[tuple[str, str]]:
        """The type and message of the exception, and then of its causes."""

    @property
    def where(self) -> str:
        """`path:line` of the project's innermost frame."""


@dataclass
class AddedNames:
    """What exists with the fix and not without it."""

    names: set[str] = field(default_factory=set)
    """Modules, global names and attributes."""
    parameters: set[str] = field(default_factory=set)
    longer_signatures: set[str] = field(default_factory=set)
    """The functions and classes that have gained a parameter."""
    missed_by_the_bug: dict[str, set[str]] = field(default_factory=dict)
    """By path, the imports and attributes that the buggy code reads. Their lack is the bug."""

    def excuse(self, failure: Failed) -> str | None:
        """Why the failure is no evidence, if it only missed something that the fix added."""
        own = self.missed_by_the_bug.get(failure.where.rpartition(":")[0], set())
        for kind, message in failure.chain:
            name = _missing_name(kind, message)
            if name in self.names and name not in own:
                return f"it only missed `{name}`, which the fix added"
            if kind != "TypeError":
                continue
            if (keyword := _MISSING_KEYWORD.search(message)) and keyword[1] in self.parameters:
                return f"it only missed the parameter `{keyword[1]}`, which the fix added"
            if (call := _TOO_MANY_ARGUMENTS.search(message)) and call[1] in self.longer_signatures:
                return f"it only missed a parameter that the fix added to `{call[1]}`"
        return None


@dataclass(frozen=True)
class VanishedNames:
    """Attributes, keywords and imports that only the buggy side of a diff still uses."""

    names: frozenset[str] = frozenset()
    expected: frozenset[str] = frozenset()
    """Exception types with which the bug itself fails, as a misspelt attribute does."""

    def explain(self, failure: Failed) -> str | None:
        """Why the diff is stale, if the failure comes from such a name."""
        for kind, message in failure.chain:
            name = missing_name_or_keyword(kind, message)
            if name in self.names and kind not in self.expected:
                return f"it uses `{name}`, which no longer exists"
        return None


def added_names(project: ProjectFiles, buggy_files: Files) -> AddedNames:
    """Compare the project with what it becomes when `buggy_files` replace its own."""
    added = AddedNames()
    for path in filter(is_python, buggy_files):
        fixed, buggy = _tree(project.read(path)), _tree(buggy_files[path])
        if buggy_files[path] is None:
            module = PurePosixPath(path)
            added.names.add(module.parent.name if module.stem == "__init__" else module.stem)
        gained = set(_members(fixed)) - set(_members(buggy))
        added.names.update(name for _, name in gained if not name.endswith("__"))
        imports = (node for node in ast.walk(fixed) if isinstance(node, IMPORTS))
        imported = {name for node in imports for name in bound_names(node)}
        attributes = {name for owner, name in gained if owner}
        added.missed_by_the_bug[path] = (imported | attributes) & used_names(buggy)
        for owner, function, parameter in set(_parameters(fixed)) - set(_parameters(buggy)):
            added.parameters.add(parameter)
            added.longer_signatures.add(function)
            if function in ("__init__", "__new__"):
                added.longer_signatures.add(owner)
    return added


def vanished_names(project: ProjectFiles, buggy_files: Files) -> frozenset[str]:
    """The names that a file uses with the bug and not without it, function by function."""
    names: set[str] = set()
    for path in filter(is_python, buggy_files):
        fixed, buggy = _uses(_tree(project.read(path))), _uses(_tree(buggy_files[path]))
        for function, used in buggy.items():
            names |= used - fixed.get(function, set())
    return frozenset(names)


def missing_name_or_keyword(kind: str, message: str) -> str | None:
    """What an exception of this type and with this message says does not exist."""
    if kind == "TypeError" and (keyword := _MISSING_KEYWORD.search(message)):
        return keyword[1]
    return _missing_name(kind, message)


def owners_of(name: str, project: ProjectFiles) -> set[tuple[str, ...]]:
    """The project's classes, modules and functions that have such a member or parameter."""
    owners: set[tuple[str, ...]] = set()
    for path in filter(is_python, own_files(project)):
        content = project.read(path) or b""
        if PurePosixPath(path).stem == name:
            owners.add((path,))
        if name.encode() in content:
            tree = _tree(content)
            owners.update((owner or path,) for owner, member in _members(tree) if member == name)
            owners.update(found[:2] for found in _parameters(tree) if found[2] == name)
    return owners


def _missing_name(kind: str, message: str) -> str | None:
    pattern = _MISSING_NAME.get(kind)
    found = pattern.search(message) if pattern else None
    return found[1] if found else None


def _tree(content: bytes | None) -> ast.Module:
    return parse("".join(lines_of(content))) or ast.Module([], [])


def _scopes(tree: ast.Module) -> Iterator[tuple[str, list[ast.stmt]]]:
    """The body of the module, with no name, and of each class."""
    yield "", tree.body
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef):
            yield node.name, node.body


def _members(tree: ast.Module) -> Iterator[tuple[str, str]]:
    """Each (class, name) that the module defines, with attributes that methods assign."""
    for owner, body in _scopes(tree):
        for statement in body:
            yield from ((owner, name) for name in bound_names(statement))
            for node in ast.walk(statement) if owner else ():
                if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                    yield owner, node.attr


def _parameters(tree: ast.Module) -> Iterator[tuple[str, str, str]]:
    """Each (class, function, parameter). A field counts as a parameter, as in a dataclass."""
    for owner, body in _scopes(tree):
        for statement in body:
            if owner and isinstance(statement, ast.AnnAssign):
                yield from ((owner, "__init__", name) for name in bound_names(statement))
            for node in () if isinstance(statement, ast.ClassDef) else ast.walk(statement):
                if isinstance(node, FUNCTIONS):
                    arguments = (arg for arg in ast.walk(node.args) if isinstance(arg, ast.arg))
                    yield from ((owner, node.name, argument.arg) for argument in arguments)


def _uses(tree: ast.Module) -> Mapping[tuple[str, str], set[str]]:
    """The names and keywords that each (class, function) uses."""
    uses: dict[tuple[str, str], set[str]] = {}
    for owner, body in _scopes(tree):
        for statement in body:
            if not isinstance(statement, ast.ClassDef):
                used = uses.setdefault((owner, getattr(statement, "name", "")), set())
                keywords = (node for node in ast.walk(statement) if isinstance(node, ast.keyword))
                used.update(used_names(statement), (node.arg or "" for node in keywords))
    return uses
