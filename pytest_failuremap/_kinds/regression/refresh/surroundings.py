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
    OldDefinitionKey,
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
    """Chooses old code for a diff among the functions of `old`, a commit into which it merges.

    Call `candidates` first, and then `old_code` with any choice of them. A definition is *gone* if
    today's code has no version of it. `is_code` says which files old code may come from.
    """

    def __init__(
        self, bug: KnownBug, old: Today, today: Today, is_code: Callable[[str], bool]
    ) -> None:
        self._old = old
        self._today = today
        self._is_code = is_code
        self._in_diff = list(own_definitions(bug.diff))
        """The definitions that the diff holds whole, which need not be stored again."""
        self._keys_in_diff = {definition.key for definition in self._in_diff}
        self._changed: list[OldDefinition] = []
        """The functions that the diff changes, as the commit has them."""
        self._buggy: list[OldDefinition] = []
        """Their buggy versions, which may need other helpers and imports."""
        self._read_diff(bug)
        self._is_gone_by_key: dict[OldDefinitionKey, bool] = {}
        self._paths: list[str] = []
        """The files of the code that the tests run. Set by `candidates`."""

    def candidates(
        self, called: Collection[tuple[str, str]], named_by_tests: Collection[str]
    ) -> list[OldDefinition]:
        """Return the diff's callers and helpers that the tests run, if changed or gone today.

        Those fewest calls from the diff come first. `called` has the path and name of each function
        that the tests run. A helper in `named_by_tests` is left out, since a test may get its
        expected values from it.
        """
        paths = {path for path, _ in called}
        paths.update(function.path for function in self._changed)
        self._paths = sorted(path for path in paths if self._is_code(path))
        pool = []
        for function in self._functions_in(self._paths):
            if self._is_of_a_gone_class(function):
                continue
            if (function.path, function.definition.full_name) in called or self._is_gone(function):
                pool.append(function)
        with_callers = _connected(self._changed, pool, _may_be_called_by)
        helpers = [function for function in pool if function.definition.name not in named_by_tests]
        with_helpers = _connected(with_callers, helpers, _may_call)
        return [function for function in with_helpers if self._is_worth_storing(function)]

    def old_code(self, chosen: Sequence[OldDefinition]) -> dict[str, str]:
        """Return the text to store as a contract's `old_code`, by path.

        It has the chosen functions, the headers of their classes, and the helpers and imports that
        they or the diff need and today's code lacks.
        """
        stored = {function.key: function for function in chosen}
        # A diff that holds only some lines of a function needs the rest of it.
        for function in self._changed:
            if function.key not in self._keys_in_diff and self._is_worth_storing(function):
                stored[function.key] = function

        in_use = [*stored.values(), *self._buggy]
        in_use += [definition for definition in self._in_diff if definition.key not in stored]
        global_names: set[str] = set()
        for function in in_use:  # the list grows meanwhile, as helpers have helpers
            global_names |= self._global_names(function)
            for helper in self._gone_helpers_of(function):
                if helper.key not in stored:
                    stored[helper.key] = helper
                    in_use.append(helper)

        for function in list(stored.values()):
            for header in self._headers(function):
                stored[header.key] = header
                if self._is_gone(header):  # it comes back, and needs its base classes
                    global_names |= words(header.definition.text)
        imports: list[OldDefinition] = []
        for path in sorted({function.path for function in in_use}):
            imports += self._lost_imports(path, global_names)
        in_order = sorted(stored.values(), key=lambda old: (old.path, old.definition.start))
        return write_old_code([*imports, *in_order])

    def _headers(self, function: OldDefinition) -> list[OldDefinition]:
        """Return the headers of the classes that a method is in, the outermost first."""
        headers = []
        for definition in self._old.definitions(function.path):
            is_around = function.definition.full_name.startswith(f"{definition.full_name}.")
            if definition.kind == "class" and is_around:
                headers.append(OldDefinition(function.path, definition))
        return headers

    def _gone_helpers_of(self, function: OldDefinition) -> list[OldDefinition]:
        """Return the gone functions that this one names, and the methods of gone classes named."""
        nodes = ast.walk(function.definition.node)
        imported = {node.name for node in nodes if isinstance(node, ast.alias)}
        names = imported | self._global_names(function)
        attributes = set(_ATTRIBUTE.findall(function.definition.text))
        helpers = []
        for helper in self._gone_functions:
            definition = helper.definition
            if self._is_of_a_gone_class(helper):
                is_named = definition.owner in names
            elif definition.owner:
                is_named = definition.name in attributes
            else:
                is_named = definition.name in names
            if is_named:
                helpers.append(helper)
        return helpers

    @cached_property
    def _gone_functions(self) -> list[OldDefinition]:
        """The gone functions in the files that the tests run, but for the diff's own."""
        gone = []
        for function in self._functions_in(self._paths):
            if self._is_gone(function) and function.key not in self._keys_in_diff:
                gone.append(function)
        return gone

    def _is_of_a_gone_class(self, function: OldDefinition) -> bool:
        return any(self._is_gone(header) for header in self._headers(function))

    def _read_diff(self, bug: KnownBug) -> None:
        """Fill `_changed` and `_buggy`, by fitting the diff to the commit."""
        fitted = fit_diff(bug.diff, self._old, bug.fails_with)
        if not isinstance(fitted, Fitted):
            return
        for path, content in fitted.buggy.files.items():
            if not is_python(path):
                continue
            changes = changes_between(self._old.file(path).lines, text_lines(content))
            for change in changes or ():
                if change.fixed and change.fixed.kind == "function":
                    self._changed.append(OldDefinition(path, change.fixed))
                if change.buggy:
                    self._buggy.append(OldDefinition(path, change.buggy))

    def _global_names(self, function: OldDefinition) -> frozenset[str]:
        """Return the names that a function needs of its module."""
        source = function.definition.text
        if source[:1].isspace():
            source = f"class Owner:\n{source}"
        # Where annotations are never evaluated, the names in them are not needed.
        if _LAZY_ANNOTATIONS in self._today.file(function.path).lines:
            source = _LAZY_ANNOTATIONS + source
        return undefined_names(source)

    def _functions_in(self, paths: Iterable[str]) -> list[OldDefinition]:
        """Return the commit's functions in these files that could be put back into today's code.

        Those that only return a literal are left out.
        """
        functions = {}
        for path in paths:
            definitions = self._old.definitions(path)
            is_changed = any(function.path == path for function in self._changed)
            if "pytest" in imported_names(definitions) and not is_changed:
                continue  # the module is a helper of tests
            for definition in definitions:
                if definition.kind == "function" and not definition.is_a_constant:
                    function = OldDefinition(path, definition)
                    functions[function.key] = function  # the last of them, after any overloads
        return [function for function in functions.values() if self._has_a_place(function)]

    def _has_a_place(self, function: OldDefinition) -> bool:
        """Whether today's code has the function's file, or the function in another file."""
        return bool(self._today.file(function.path).lines) or not self._is_gone(function)

    def _is_gone(self, old: OldDefinition) -> bool:
        if old.key not in self._is_gone_by_key:
            self._is_gone_by_key[old.key] = todays_version(old, self._today) is None
        return self._is_gone_by_key[old.key]

    def _is_worth_storing(self, function: OldDefinition) -> bool:
        """Whether a function is gone or different today, and does more than return a literal."""
        if function.definition.is_a_constant:
            return False
        current = todays_version(function, self._today)
        if current is None:
            return True
        return not current.definition.does_the_same_as(function.definition, annotations=False)

    def _lost_imports(self, path: str, used: Collection[str]) -> list[OldDefinition]:
        """Return the old file's imports of those of these names that today's file does not have."""
        bound = top_level_names(self._today.definitions(path))
        lost = []
        for name in imported_names(self._old.definitions(path)).values():
            if name.bound in used and name.bound not in bound:
                for definition in outline([name.statement]) or ():
                    lost.append(OldDefinition(path, definition))
        return lost


def _may_call(caller: OldDefinition, callee: OldDefinition) -> bool:
    """Whether the caller names the callee. Python calls a special method without that."""
    name = callee.definition.name
    return name in words(caller.definition.text) or name.startswith("__")


def _may_be_called_by(callee: OldDefinition, caller: OldDefinition) -> bool:
    return _may_call(caller, callee)


def _connected(
    start: Sequence[OldDefinition],
    pool: Sequence[OldDefinition],
    leads_to: Callable[[OldDefinition, OldDefinition], bool],
) -> list[OldDefinition]:
    """Return `start` and all of the pool that it leads to, step by step, the nearest first."""
    reached = list(start)
    keys = {function.key for function in reached}
    for function in reached:  # the list grows meanwhile
        for other in pool:
            if other.key not in keys and leads_to(function, other):
                keys.add(other.key)
                reached.append(other)
    return reached
