"""The Python files among the tests: what each defines, and which of the others it imports."""

from __future__ import annotations

import ast
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ...._source.names import (
    DEFINITIONS,
    FUNCTIONS,
    IMPORTS,
    bound_names,
    changed_names,
)
from ..diffs.files import lines_of
from ..diffs.syntax import is_docstring, parse
from .layout import SuiteLayout, folders_above

Target = tuple[str, tuple[str, ...]]
"""A file, and a dotted name in it. No name stands for the whole module."""

_DEEPEST_IMPORT = 10  # modules may import each other


@dataclass(eq=False)
class Namespace:
    """The body of a module or of a class."""

    path: str
    body: list[ast.stmt]
    header: ast.ClassDef | None = None

    @cached_property
    def statements(self) -> dict[str, list[ast.stmt]]:
        """By name, the statements that bind it or change its value. Imports are kept apart."""
        by_name: dict[str, list[ast.stmt]] = {}
        for node in self.body:
            if isinstance(node, DEFINITIONS):
                names = {node.name}
            elif isinstance(node, IMPORTS) or _is_main_guard(node):
                names = set()
            else:
                names = bound_names(node) | changed_names(node)
            for name in names:
                by_name.setdefault(name, []).append(node)
        return by_name

    @cached_property
    def imports(self) -> list[Import]:
        statements = (node for node in self.body if not isinstance(node, DEFINITIONS))
        return [found for node in statements for found in imports_in(node)]

    @property
    def without_imports(self) -> list[ast.stmt]:
        return [node for node in self.body if not isinstance(node, IMPORTS)]

    @cached_property
    def attributes(self) -> set[str]:
        """The attributes that its code reads or sets, of any object."""
        nodes = (node for statement in self.body for node in ast.walk(statement))
        return {node.attr for node in nodes if isinstance(node, ast.Attribute)}

    @cached_property
    def fixtures(self) -> dict[str, Fixture]:
        """By the name that tests ask for."""
        functions = (
            node
            for statements in self.statements.values()
            for statement in statements
            for node in _functions_in(statement)
        )
        return {fixture.name: fixture for fixture in filter(None, map(_as_fixture, functions))}


@dataclass(frozen=True)
class Fixture:
    name: str
    function: str
    is_automatic: bool


@dataclass(frozen=True)
class Import:
    """One name of an import statement."""

    bound: str
    """What it is called here. `*` for a star import."""
    module: str
    """With leading dots, if it is relative."""
    member: tuple[str, ...] = ()
    """The `b` of `from a import b`."""

    @property
    def is_renamed(self) -> bool:
        return bool(self.member) and self.member != (self.bound,)


@dataclass
class Modules:
    """Parses test files as they are needed."""

    layout: SuiteLayout
    _scopes: dict[str, Namespace | None] = field(default_factory=dict)
    _classes: dict[ast.ClassDef, Namespace] = field(default_factory=dict)
    _found: dict[tuple[str, str], str | None] = field(default_factory=dict)

    def scope(self, path: str) -> Namespace | None:
        """None if the file is gone, or does not parse."""
        if path not in self._scopes:
            content = self.layout.project.read(path)
            tree = None if content is None else parse("".join(lines_of(content)))
            self._scopes[path] = Namespace(path, _without_prose(tree).body) if tree else None
        return self._scopes[path]

    def class_scope(self, path: str, node: ast.ClassDef) -> Namespace:
        return self._classes.setdefault(node, Namespace(path, node.body, node))

    def find(self, module: str, importer: str) -> str | None:
        """The test file that `importer` gets by importing `module`. None for any other module."""
        key = (module, posixpath.dirname(importer))
        if key not in self._found:
            files = (path for path in self._candidates(module, importer) if self._exists(path))
            path = next(files, None)
            self._found[key] = path if path and self.layout.is_test_file(path) else None
        return self._found[key]

    def follow(self, found: Import, rest: tuple[str, ...], importer: str) -> Target | None:
        """Where `imported_name.rest` leads, if that is in a test file."""
        names = (*found.member, *rest)
        for count in range(len(names), -1, -1):
            dot = "." if count and not found.module.endswith(".") else ""
            if path := self.find(found.module + dot + ".".join(names[:count]), importer):
                return path, names[count:]
        return None

    def classes_named(self, path: str, names: tuple[str, ...], depth: int = 0) -> list[Namespace]:
        """The test files' classes that a dotted name stands for, in the module at `path`."""
        scope = self.scope(path)
        if scope is None or not names or depth > _DEEPEST_IMPORT:
            return []
        nodes = [
            node
            for statement in scope.statements.get(names[0], ())
            for node in _definitions_in(statement)
            if isinstance(node, ast.ClassDef) and node.name == names[0]
        ]
        classes = [self.class_scope(path, node) for node in nodes]
        for name in names[1:]:
            members = (node for each in classes for node in each.statements.get(name, ()))
            classes = [self.class_scope(path, n) for n in members if isinstance(n, ast.ClassDef)]
        for found in scope.imports:
            rest = names if found.bound == "*" else names[1:]
            if found.bound in ("*", names[0]) and (target := self.follow(found, rest, path)):
                classes += self.classes_named(*target, depth + 1)
        return classes

    def base_classes(self, scope: Namespace, base: ast.expr) -> list[Namespace]:
        return self.classes_named(scope.path, dotted_name(base))

    def with_bases(self, classes: list[Namespace]) -> list[Namespace]:
        """The classes, and then those of their ancestors that are in test files."""
        found = list(classes)
        for each in found:
            for base in each.header.bases if each.header else ():
                ancestors = self.base_classes(each, base)
                found += [ancestor for ancestor in ancestors if ancestor not in found]
        return found

    def _candidates(self, module: str, importer: str) -> Iterator[str]:
        name = module.lstrip(".")
        folders = folders_above(importer)
        if dots := len(module) - len(name):
            folders = folders[dots - 1 : dots]
        else:
            folders += self.layout.import_roots
        for folder in folders:
            stem = posixpath.join(folder, name.replace(".", "/"))
            yield posixpath.join(stem, "__init__.py")
            yield f"{stem}.py"

    def _exists(self, path: str) -> bool:
        return self.layout.project.read(path) is not None


def imports_in(node: ast.AST) -> Iterator[Import]:
    for part in ast.walk(node):
        if isinstance(part, ast.Import):
            for alias in part.names:
                top = alias.name.partition(".")[0]
                yield Import(alias.asname, alias.name) if alias.asname else Import(top, top)
        elif isinstance(part, ast.ImportFrom):
            module = "." * part.level + (part.module or "")
            for alias in part.names:
                member = () if alias.name == "*" else (alias.name,)
                yield Import(alias.asname or alias.name, module, member)


def dotted_name(node: ast.AST) -> tuple[str, ...]:
    """`("a", "b")` for `a.b` or `a.b[c]`. Empty if the expression does not start with a name."""
    if isinstance(node, ast.Subscript):
        return dotted_name(node.value)
    if isinstance(node, ast.Attribute):
        start = dotted_name(node.value)
        return (*start, node.attr) if start else ()
    return (node.id,) if isinstance(node, ast.Name) else ()


def _definitions_in(statement: ast.AST) -> Iterator[ast.stmt]:
    """The statement if it is a definition, or else those in its branches."""
    if isinstance(statement, DEFINITIONS):
        yield statement
    elif not isinstance(statement, ast.expr):
        for child in ast.iter_child_nodes(statement):
            yield from _definitions_in(child)


def _functions_in(statement: ast.stmt) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    return (node for node in _definitions_in(statement) if isinstance(node, FUNCTIONS))


def _as_fixture(node: ast.FunctionDef | ast.AsyncFunctionDef) -> Fixture | None:
    for decorator in node.decorator_list:
        call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
        if "".join(dotted_name(call.func)[-1:]).endswith("fixture"):
            options = {each.arg: getattr(each.value, "value", True) for each in call.keywords}
            name = options.get("name")
            is_automatic = bool(options.get("autouse"))
            return Fixture(name if isinstance(name, str) else node.name, node.name, is_automatic)
    return None


def _is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


def _without_prose(tree: ast.Module) -> ast.Module:
    """Drop docstrings, and the annotations of functions."""
    nodes: list[ast.AST] = [tree]
    for node in nodes:
        if isinstance(node, (ast.Module, *DEFINITIONS)):
            node.body = [part for part in node.body if not is_docstring(part)] or [ast.Pass()]
        if isinstance(node, FUNCTIONS):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
        nodes += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
    return tree
