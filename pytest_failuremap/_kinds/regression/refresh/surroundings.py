"""Tells which functions of an old commit are the code around a diff: its callers and helpers."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property

from pytest_failuremap._kinds.regression.diffs.changes import changes_between
from pytest_failuremap._kinds.regression.diffs.files import is_python, text_lines
from pytest_failuremap._kinds.regression.diffs.fit import fit_diff
from pytest_failuremap._kinds.regression.diffs.imports import imported_names
from pytest_failuremap._kinds.regression.diffs.old_code import (
    OldDefinition,
    own_definitions,
    todays_version,
    write_old_code,
)
from pytest_failuremap._kinds.regression.diffs.outline import outline, top_level_names
from pytest_failuremap._kinds.regression.diffs.results import Fitted
from pytest_failuremap._kinds.regression.diffs.syntax import undefined_names, words
from pytest_failuremap._kinds.regression.diffs.today import Today
from pytest_failuremap._kinds.regression.spec import KnownBug

_ATTRIBUTE = re.compile(r"\.(\w+)")
_LAZY_ANNOTATIONS = "from __future__ import annotations\n"


class Surroundings:
    """Chooses among the functions of `old`, a commit into which the diff merges."""

    def __init__(
        self, bug: KnownBug, old: Today, today: Today, is_code: Callable[[str], bool]
    ) -> None:
        self._old = old
        self._today = today
        self._is_code = is_code
        self._own = list(own_definitions(bug.diff))
        self._own_keys = {each.key for each in self._own}
        self._changed: list[OldDefinition] = []
        """The functions that the diff changes, as the commit has them."""
        self._buggy: list[OldDefinition] = []
        """Their buggy versions, which may need other helpers and imports."""
        self._read_diff(bug)
        self._has_gone: dict[tuple[str, str, str], bool] = {}
        self._paths: list[str] = []
        """The files of the code that the tests run."""

    def candidates(
        self, called: Collection[tuple[str, str]], named_by_tests: Collection[str]
    ) -> list[OldDefinition]:
        """The callers and helpers that the tests run, and that are different today.

        A helper that a test calls itself may give the test its expected values, so it is none.
        """
        paths = {path for path, _ in called}
        paths.update(each.path for each in self._changed)
        pool = []
        self._paths = sorted(filter(self._is_code, paths))
        for function in self._functions_in(self._paths):
            if self._is_of_a_gone_class(function):
                continue
            if (function.path, function.definition.full_name) in called or self._is_gone(function):
                pool.append(function)
        callers = _connected(self._changed, pool, lambda known, other: _may_call(other, known))
        unnamed = [each for each in pool if each.definition.name not in named_by_tests]
        different = filter(self._is_different, _connected(callers, unnamed, _may_call))
        return [each for each in different if not each.definition.is_a_constant]

    def old_code(self, chosen: Sequence[OldDefinition]) -> dict[str, str]:
        """The text to store for these functions, with the helpers and imports that are gone."""
        # A diff that holds only some lines of a function needs the rest of it.
        partial = [each for each in self._changed if each.key not in self._own_keys]
        partial = [each for each in partial if not each.definition.is_a_constant]
        needed = [*chosen, *filter(self._is_different, partial)]
        stored = {each.key: each for each in needed}
        in_use = [*stored.values(), *self._buggy]
        in_use += [each for each in self._own if each.key not in stored]
        global_names: set[str] = set()
        for function in in_use:
            global_names |= self._global_names(function)
            for helper in self._gone_helpers_of(function):
                if helper.key not in stored:
                    stored[helper.key] = helper
                    in_use.append(helper)

        for function in list(stored.values()):
            for header in self._headers(function):
                stored[header.key] = header
                if self._is_gone(header):
                    global_names |= words(header.definition.text)
        imports: list[OldDefinition] = []
        for path in sorted({each.path for each in in_use}):
            imports += self._lost_imports(path, global_names)
        in_order = sorted(stored.values(), key=lambda each: (each.path, each.definition.start))
        return write_old_code([*imports, *in_order])

    def _headers(self, function: OldDefinition) -> list[OldDefinition]:
        """The headers of the classes that a method is in, the outermost first."""
        headers = []
        for definition in self._old.definitions(function.path):
            is_around = function.definition.full_name.startswith(f"{definition.full_name}.")
            if definition.kind == "class" and is_around:
                headers.append(OldDefinition(function.path, definition))
        return headers

    def _gone_helpers_of(self, function: OldDefinition) -> list[OldDefinition]:
        """What a function names and today's code lacks. A class that is gone comes whole."""
        nodes = ast.walk(function.definition.node)
        imported = {node.name for node in nodes if isinstance(node, ast.alias)}
        names = imported | self._global_names(function)
        attributes = set(_ATTRIBUTE.findall(function.definition.text))
        helpers = []
        for helper in self._gone:
            owner, name = helper.definition.owner, helper.definition.name
            if self._is_of_a_gone_class(helper):
                is_named = owner in names
            else:
                is_named = name in (attributes if owner else names)
            if is_named:
                helpers.append(helper)
        return helpers

    @cached_property
    def _gone(self) -> list[OldDefinition]:
        functions = self._functions_in(self._paths)
        return [
            each for each in functions if self._is_gone(each) and each.key not in self._own_keys
        ]

    def _is_of_a_gone_class(self, function: OldDefinition) -> bool:
        return any(map(self._is_gone, self._headers(function)))

    def _read_diff(self, bug: KnownBug) -> None:
        fitted = fit_diff(bug.diff, self._old, bug.fails_with)
        files = fitted.buggy.files if isinstance(fitted, Fitted) else {}
        for path in filter(is_python, files):
            for change in (
                changes_between(self._old.file(path).lines, text_lines(files[path])) or ()
            ):
                if change.fixed and change.fixed.kind == "function":
                    self._changed.append(OldDefinition(path, change.fixed))
                if change.buggy:
                    self._buggy.append(OldDefinition(path, change.buggy))

    def _global_names(self, function: OldDefinition) -> frozenset[str]:
        """The names that a function needs of its module. Annotations may never be evaluated."""
        text = function.definition.text
        source = f"class Owner:\n{text}" if text[:1].isspace() else text
        if _LAZY_ANNOTATIONS in self._today.file(function.path).lines:
            source = _LAZY_ANNOTATIONS + source
        return undefined_names(source)

    def _functions_in(self, paths: Iterable[str]) -> list[OldDefinition]:
        """The old functions, but none of a module that imports pytest, which is a test's helper."""
        functions = {}
        for path in paths:
            definitions = self._old.definitions(path)
            is_changed = any(each.path == path for each in self._changed)
            if "pytest" in imported_names(definitions) and not is_changed:
                continue
            for definition in definitions:
                if definition.kind == "function" and not definition.is_a_constant:
                    function = OldDefinition(path, definition)
                    functions[function.key] = function  # the last of them, after any overloads
        return [each for each in functions.values() if self._has_a_place(each)]

    def _has_a_place(self, function: OldDefinition) -> bool:
        return bool(self._today.file(function.path).lines) or not self._is_gone(function)

    def _is_gone(self, function: OldDefinition) -> bool:
        if function.key not in self._has_gone:
            self._has_gone[function.key] = todays_version(function, self._today) is None
        return self._has_gone[function.key]

    def _is_different(self, function: OldDefinition) -> bool:
        found = todays_version(function, self._today)
        return found is None or not found[1].does_the_same_as(
            function.definition, annotations=False
        )

    def _lost_imports(self, path: str, used: Collection[str]) -> list[OldDefinition]:
        """The old file's imports of these names, where today's file does not have the name."""
        bound = top_level_names(self._today.definitions(path))
        lost = []
        for name in imported_names(self._old.definitions(path)).values():
            if name.bound in used and name.bound not in bound:
                lost += [OldDefinition(path, each) for each in outline([name.statement]) or ()]
        return lost


def _may_call(caller: OldDefinition, callee: OldDefinition) -> bool:
    """Python calls a special method without its name being written."""
    name = callee.definition.name
    return name in words(caller.definition.text) or name.startswith("__")


def _connected(
    start: Sequence[OldDefinition],
    pool: Sequence[OldDefinition],
    are_linked: Callable[[OldDefinition, OldDefinition], bool],
) -> list[OldDefinition]:
    """The start and all of the pool that links lead to from there, the nearest first."""
    found = list(start)
    keys = {each.key for each in found}
    for known in found:
        for other in pool:
            if other.key not in keys and are_linked(known, other):
                keys.add(other.key)
                found.append(other)
    return found
