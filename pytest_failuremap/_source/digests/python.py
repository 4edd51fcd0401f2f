"""Fingerprints of a function with all that it uses in its module, from the source alone.

They ignore layout and prose, and are the same on every Python, since waivers are bound to them.
"""

from __future__ import annotations

import ast
import hashlib
import sys
from collections.abc import Iterable, Set

from pytest_failuremap._source.names import DEFINITIONS, FUNCTIONS, IMPORTS
from pytest_failuremap._source.parsing import PARSE_ERRORS, parse, without_warnings

from .spelling import stable_dump, without_prose
from .statements import ModuleStatement, analyse, names_in, run_on_import

_STAR = "*"
"""The name that a star import binds. Such an import may give any name, so it always counts."""
_TABLE_LITERALS = (ast.Dict, ast.List, ast.Set)

SET_UP = "the module's set-up"
"""In a fingerprint, the key for the statements that act as the module loads."""


class Module:
    """The top-level statements of a Python file, from which fingerprints are made.

    If this Python cannot parse the source, the module has no names and every change counts.
    """

    def __init__(self, source: str | bytes) -> None:
        self._source = source.encode("utf-8", "replace") if isinstance(source, str) else source
        try:
            with without_warnings():
                tree = without_prose(parse(source))
                self._statements = [analyse(node) for node in run_on_import(tree.body)]
        except PARSE_ERRORS:
            self._statements = []

    def binders(self, name: str) -> list[ast.stmt]:
        """Return the statements that bind a name, in order."""
        return [statement.node for statement in self._binding(name)]

    def fingerprint(self, name: str, free: Set[str] = frozenset()) -> dict[str, str]:
        """Return a digest for `name`, and for each of the module's names that it needs.

        What acts as the module loads has one too, under `SET_UP`. The `free` names, those of the
        code under test, may change. So they, and what only they use, are left out.
        """
        if not self._statements:
            return {"the whole file": _digest(self._source.replace(b"\r\n", b"\n"))}
        needed = self._needed_by(name, free - {name})
        groups = {key: self._binding(key) for key in sorted(needed)}
        groups[SET_UP] = self._set_up(needed)
        digests = {}
        for key, statements in groups.items():
            if statements:
                spellings = ",".join(statement.spelling for statement in statements)
                digests[key] = _digest(f"[{spellings}]".encode())
        return digests

    def _binding(self, name: str) -> list[ModuleStatement]:
        return [statement for statement in self._statements if name in statement.binds]

    def _needed_by(self, name: str, free: Set[str]) -> set[str]:
        """Return `name` and the module's names on which its behaviour may depend.

        Those are the names that it uses, directly or not, and the names in each statement that may
        alter one of them as the module loads.
        """
        needed = self._reach([name, _STAR], free)
        while True:
            more = self._reach(self._names_that_may_alter(needed, free), free)
            if more <= needed:
                return needed
            needed |= more

    def _reach(self, names: Iterable[str], free: Set[str]) -> set[str]:
        """Return `names` and all that their statements use, directly or not, stopping at `free`."""
        reached: set[str] = set()
        waiting = list(names)
        while waiting:
            name = waiting.pop()
            if name in reached or name in free:
                continue
            reached.add(name)
            for statement in self._binding(name):
                waiting += statement.uses
        return reached

    def _names_that_may_alter(self, needed: Set[str], free: Set[str]) -> set[str]:
        """Return the names in each statement that may alter `needed` as the module loads.

        A function whose decorator adds it to a needed table is such a statement.
        """
        mutable = {name for name in needed if self._may_be_mutable(name)}
        not_standard = {name for name in needed if not self._is_standard(name)}
        functions = set()
        for statement in self._statements:
            if isinstance(statement.node, FUNCTIONS):
                functions.add(statement.node.name)

        names: set[str] = set()
        for statement in self._statements:
            if statement.binds & free:
                continue
            if statement.acts:
                # It works on a needed name, or calls a function, which may do anything.
                alters_directly = bool(statement.runs & (needed | functions))
            else:
                # It has a decorator such as `@rules.register`, and `rules` is needed.
                alters_directly = bool(_registries(statement.node) & not_standard)
            if alters_directly or self._reach(statement.runs, free) & mutable:
                names |= statement.uses | statement.binds
        return names

    def _set_up(self, needed: Set[str]) -> list[ModuleStatement]:
        """Return, in order, the statements that act on import or assign a needed name.

        Digesting them together makes their order count. It only matters if one of them acts, or a
        needed name is bound twice. Otherwise this is empty, so that they are free to move.
        """
        in_order = []
        for statement in self._statements:
            may_affect = statement.acts and not self._fills_another_table(statement, needed)
            is_definition = isinstance(statement.node, DEFINITIONS + IMPORTS)
            if may_affect or (statement.binds & needed and not is_definition):
                in_order.append(statement)
        rebound = {name for name in needed if len(self._binding(name)) > 1}
        if any(statement.acts or statement.binds & rebound for statement in in_order):
            return in_order
        return []

    def _fills_another_table(self, statement: ModuleStatement, needed: Set[str]) -> bool:
        """Whether a statement only writes into dicts, lists or sets that have no tie to `needed`.

        `CACHE[1] = 2` does, if the module makes `CACHE` from a literal, and the statement's names
        lead to no needed name and no import.
        """
        written = statement.runs - statement.binds
        if not written or not all(self._is_table(name) for name in written):
            return False
        for name in self._reach(statement.uses | statement.binds, free=frozenset()):
            for node in self.binders(name):
                if name in needed or isinstance(node, IMPORTS):
                    return False
        return True

    def _is_table(self, name: str) -> bool:
        """Whether the module binds a name, and only ever to a dict, list or set literal."""
        binders = self.binders(name)
        return bool(binders) and all(_assigns_a_table(node) for node in binders)

    def _may_be_mutable(self, name: str) -> bool:
        """Whether a name is ever assigned anything but a constant."""
        for node in self.binders(name):
            if not isinstance(node, ast.Assign | ast.AnnAssign):
                continue
            if not isinstance(node.value, ast.Constant):
                return True
        return False

    def _is_standard(self, name: str) -> bool:
        """Whether a name is imported from the standard library or, like a builtin, never bound."""
        return all(_is_standard_import(node) for node in self.binders(name))


def module_digest(source: bytes) -> str:
    """Digest a whole module, but for its layout and prose."""
    try:
        spelling = stable_dump(without_prose(parse(source)))
        return _digest(spelling.encode())
    except PARSE_ERRORS:
        return _digest(source.replace(b"\r\n", b"\n"))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _assigns_a_table(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, _TABLE_LITERALS)


def _is_standard_import(node: ast.stmt) -> bool:
    if isinstance(node, ast.Import):
        module = node.names[0].name
    elif isinstance(node, ast.ImportFrom):
        module = node.module or ""
    else:
        return False
    return module.partition(".")[0] in sys.stdlib_module_names


def _registries(node: ast.stmt) -> set[str]:
    """Return the names that a definition may be registered with: `rules`, for `@rules.register`."""
    if not isinstance(node, DEFINITIONS):
        return set()
    names: set[str] = set()
    for decorator in node.decorator_list:
        called = decorator.func if isinstance(decorator, ast.Call) else decorator
        if isinstance(called, ast.Attribute):
            names |= names_in(called)
    return names
