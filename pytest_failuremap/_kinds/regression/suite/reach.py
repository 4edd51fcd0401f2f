"""Follows one test to all that it uses in the test files."""

from __future__ import annotations

import ast
import copy
import posixpath
import re
from collections.abc import Iterable, Iterator

from ...._source.names import FUNCTIONS
from .layout import folders_above
from .modules import Import, Modules, Namespace
from .reading import Readings

# What pytest and unittest call or read in a module or class, without the test naming it.
_IMPLICIT = re.compile(r"(async)?_?(set_?up|tear_?down)\w*|pytestmark|run|__\w+__", re.I)
_IMPLICIT_IN_MODULE = re.compile(r"(setup|teardown)_?(module|function)|pytestmark", re.I)
# The hooks that decide what a test is given, how it is called, or what its outcome is.
_HOOKS = (
    "pytest_generate_tests",
    "pytest_pyfunc_call",
    "pytest_runtest_call",
    "pytest_runtest_makereport",
    "pytest_runtest_protocol",
)
_ASK_FOR_FIXTURES = frozenset({"usefixtures", "getfixturevalue", "lazy_fixture", "lf"})
_MODULE_NAME = re.compile(r"\w+(\.\w+)+")


class Reach:
    """The code that a test is made of: its own, and that of its helpers, fixtures and parameters.

    What it imports from the product counts by name alone, so that the product's code may move.
    """

    def __init__(self, modules: Modules, readings: Readings, module: Namespace) -> None:
        self.code: set[str] = set()
        """Syntax trees, as text."""
        self.strings: set[str] = set()
        self.paths = {module.path}
        """The files that the code is in."""
        self._modules = modules
        self._readings = readings
        self._module = module
        self._classes: list[Namespace] = []
        self._words: set[str] = set()
        self._seen: set[object] = set()
        self._waiting: list[tuple[str, ast.stmt]] = []
        self._requested: set[str] = set()

    def add_test(self, names: list[str], fixtures: Iterable[str]) -> bool:
        """Add the test `Class::name`, or all in a class or module. False if there is none."""
        path = self._module.path
        self._requested.update(fixtures)
        is_found = True
        if not names:
            self._add_reference(path, ())
            self._request_all(self._module.body)
        elif classes := self._modules.classes_named(path, tuple(names)):
            self._add_classes(classes)
            for scope in self._classes:
                for name in scope.statements:
                    self._add_member(scope, name)
            self._request_all(node for scope in self._classes for node in scope.body)
        elif len(names) == 1:
            is_found = self._add_function([self._module], names[0])
        else:
            for depth in range(len(names) - 1, 0, -1):
                self._add_classes(self._modules.classes_named(path, tuple(names[:depth])))
            is_found = self._add_function(self._classes, names[-1])
        self._add_implicit()
        self._follow_all()
        return is_found

    def _add_function(self, scopes: list[Namespace], name: str) -> bool:
        """The test's own name is left out, so that it can be renamed."""
        for scope in scopes:
            for node in scope.statements.get(name, ()):
                self._request_all([node])
                if isinstance(node, FUNCTIONS):
                    node = copy.copy(node)
                    node.name = "test"
                self._add_code(scope.path, [node])
            if name in scope.statements:
                return True
        before = len(self.code)
        if scopes == [self._module]:  # it may be imported
            self._add_reference(self._module.path, (name,))
        return len(self.code) > before

    def _request_all(self, statements: Iterable[ast.stmt]) -> None:
        self._requested.update(name for node in statements for name in _parameters(node))

    def _add_classes(self, classes: list[Namespace]) -> None:
        """Add their decorators and bases. A base in the test files is followed member by member."""
        for scope in self._modules.with_bases(classes):
            if scope.header and scope not in self._classes:
                self._classes.append(scope)
                header = copy.copy(scope.header)
                header.name, header.body = "Test", [ast.Pass()]
                header.bases = [
                    base for base in header.bases if not self._modules.base_classes(scope, base)
                ]
                self._add_code(scope.path, [header])

    def _add_implicit(self) -> None:
        for name in filter(_IMPLICIT_IN_MODULE.fullmatch, self._module.statements):
            self._add_member(self._module, name)
        for scope in self._classes:
            for name in scope.statements:
                if _IMPLICIT.fullmatch(name) or self._is_setting(scope, name):
                    self._add_member(scope, name)
        for scope in self._fixture_scopes():
            self._requested.update(f.name for f in scope.fixtures.values() if f.is_automatic)
            for hook in _HOOKS:
                self._add_member(scope, hook)

    def _is_setting(self, scope: Namespace, name: str) -> bool:
        """Whether it is a class attribute for a framework to read, since its file does not."""
        is_assigned = isinstance(scope.statements[name][0], ast.Assign | ast.AnnAssign)
        module = self._modules.scope(scope.path)
        return is_assigned and module is not None and name not in module.attributes

    def _fixture_scopes(self) -> Iterator[Namespace]:
        """Where pytest looks for the test's fixtures, nearest first."""
        yield from self._classes
        conftests = [
            posixpath.join(each, "conftest.py") for each in folders_above(self._module.path)
        ]
        paths = [self._module.path, *conftests]
        for path in paths:
            if scope := self._modules.scope(path):
                yield scope
                paths += [other for other in self._sources_of_fixtures(scope) if other not in paths]

    def _sources_of_fixtures(self, scope: Namespace) -> Iterator[str]:
        """The test files that a module names as plugins, or imports a fixture from."""
        for node in scope.statements.get("pytest_plugins", ()):
            modules = sorted(self._readings[node].strings)
            yield from filter(None, (self._modules.find(name, scope.path) for name in modules))
        for found in scope.imports:
            path = self._modules.find(found.module, scope.path)
            source = self._modules.scope(path) if path else None
            functions = {fixture.function for fixture in source.fixtures.values()} if source else ()
            if source and (found.bound == "*" or any(name in functions for name in found.member)):
                yield source.path

    def _follow_all(self) -> None:
        scopes = list(self._fixture_scopes())
        while True:
            while self._waiting:
                self._follow(*self._waiting.pop())
            if self._words & _ASK_FOR_FIXTURES:
                self._requested |= self.strings
            while new := [name for name in self._requested if self._is_new("fixture", name)]:
                for name in new:
                    self._add_fixture(name, scopes)
            for scope in self._classes:
                for name in (self._words | self.strings) & scope.statements.keys():
                    self._add_member(scope, name)
            if not self._waiting:
                return

    def _add_fixture(self, name: str, scopes: list[Namespace]) -> None:
        for scope in scopes:
            if fixture := scope.fixtures.get(name):
                self._add_member(scope, fixture.function)
                statements = scope.statements[fixture.function]
                parameters = {each for node in statements for each in _parameters(node)}
                self._requested |= parameters
                if name not in parameters:  # or else it builds on the one that it overrides
                    return
            elif any(isinstance(node, ast.Assign) for node in scope.statements.get(name, ())):
                self._add_member(scope, name)  # a function may have made the fixture

    def _follow(self, path: str, node: ast.stmt) -> None:
        reading = self._readings[node]
        self._words |= reading.words
        self.strings |= reading.strings
        for names in reading.references:
            if self._may_be_test_code(path, names) and names[0] in reading.global_names:
                self._add_reference(path, names)
            self._add_imported(path, names, reading.imports)
        for text in filter(_MODULE_NAME.fullmatch, reading.strings):  # such as "tests.urls"
            top, *rest = text.split(".")
            target = self._modules.follow(Import(top, top), tuple(rest), path)
            if target:
                self._add_reference(*target)

    def _may_be_test_code(self, path: str, names: tuple[str, ...]) -> bool:
        """A quick test, which spares most statements the working out of their scopes."""
        scope = self._modules.scope(path)
        assert scope is not None
        if names[0] in scope.statements:
            return True
        imports = (found for found in scope.imports if found.bound in ("*", names[0]))
        return any(
            each.is_renamed or self._modules.follow(each, names[1:], path) for each in imports
        )

    def _add_reference(self, path: str, names: tuple[str, ...]) -> None:
        """Add what a dotted name stands for in a module. No name stands for all of it."""
        scope = self._modules.scope(path)
        if not self._is_new(path, names):
            return
        if scope is None:
            self.code.add(ascii(self._modules.layout.project.read(path)))
        elif names:
            self._add_member(scope, names[0])
            self._add_imported(path, names, scope.imports)
        else:
            self._add_code(path, scope.without_imports)

    def _add_imported(self, path: str, names: tuple[str, ...], imports: Iterable[Import]) -> None:
        for found in imports:
            if found.bound not in ("*", names[0]):
                continue
            rest = names if found.bound == "*" else names[1:]
            if target := self._modules.follow(found, rest, path):
                self._add_reference(*target)
            elif found.is_renamed:
                self.code.add(f"import {found.member[0]} as {found.bound}")

    def _add_member(self, scope: Namespace, name: str) -> None:
        if name in scope.statements and self._is_new(scope, name):
            self._add_code(scope.path, scope.statements[name])

    def _add_code(self, path: str, statements: list[ast.stmt]) -> None:
        self.paths.add(path)
        self.code.add("\n".join(self._readings[node].dump for node in statements))
        self._waiting += [(path, node) for node in statements]

    def _is_new(self, *key: object) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new


def _parameters(statement: ast.stmt) -> Iterator[str]:
    """The parameters of a function, or of those that another statement holds."""
    nodes = [statement] if isinstance(statement, FUNCTIONS) else ast.walk(statement)
    for node in nodes:
        if isinstance(node, FUNCTIONS):
            yield from (argument.arg for argument in (*node.args.args, *node.args.kwonlyargs))
