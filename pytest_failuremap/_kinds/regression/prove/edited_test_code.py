"""Reads which definitions a change edited in the test files, and which others use those.

A definition is *affected* if it was edited, or mentions a name that is affected. The sets of
affected names hold full names such as `TestCart.test_add`, and three special entries:

`TestCart.*`   all of a class
`autouse`      a fixture that tests use without naming it
the empty one  all of a module

This only chooses what to try, so it errs on the side of too many.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from functools import cached_property

from pytest_failuremap._kinds.regression.change.history import ProposedChange
from pytest_failuremap._kinds.regression.change.module_pieces import module_name
from pytest_failuremap._kinds.regression.child.selectors import path_of, without_parameters
from pytest_failuremap._kinds.regression.diffs.changes import changes_between
from pytest_failuremap._kinds.regression.diffs.files import is_python, text_lines
from pytest_failuremap._kinds.regression.diffs.imports import imported_names
from pytest_failuremap._kinds.regression.diffs.outline import Definition, outline
from pytest_failuremap._kinds.regression.diffs.syntax import words
from pytest_failuremap._kinds.regression.doubts import DefinitionName
from pytest_failuremap._kinds.regression.run.outcomes import Outcome
from pytest_failuremap._kinds.regression.suite.layout import folders_above

_WHOLE_MODULE = ""
# What pytest and unittest use in a module without any test naming it.
_FOR_ALL_TESTS = ("pytestmark", "pytest_generate_tests", "setup", "teardown")


class EditedTestCode:
    """The edits that a change made to Python files among the tests."""

    def __init__(self, change: ProposedChange, paths: Iterable[str]) -> None:
        self._change = change
        self._edited: dict[str, list[Definition]] = {}
        """By path, the definitions that are new or edited. Imports are not among them."""
        self._other_imports: dict[str, set[str]] = {}
        """By path, the names that are now imported from somewhere else."""
        self._removed: dict[str, list[Definition]] = {}
        """By path, the statements that are gone, such as a `pytestmark`."""
        self._named_by_conftests: set[str] = set()
        """The words in the changed definitions of any `conftest.py`, which may name tests."""
        for path in paths:
            if is_python(path):
                self._read_edits(path)

    def is_edited(self, node_id: str, outcome: Outcome) -> bool:
        """Whether the test's own function is new or edited, or its whole class is new."""
        names = self._edited_names
        for path, name in _definitions_of(node_id, outcome):
            if (path, name) in names or (path, _all_of_its_class(name)) in names:
                return True
        return False

    def may_make_items(self, functions: set[DefinitionName]) -> bool:
        """Whether an edit outside these test functions may have added items.

        A new row in a table that is passed to `parametrize` would.
        """
        for path, definitions in self._edited.items():
            for definition in definitions:
                is_new_class = (path, f"{definition.name}.*") in self._edited_names
                if (path, definition.full_name) not in functions and not is_new_class:
                    return True
        return False

    @cached_property
    def modules_affected(self) -> list[str]:
        """The test modules that may use something that was edited."""
        layout = self._change.layout
        return [path for path in self._affected if layout.is_test_module(path)]

    def is_affected(self, node_id: str, outcome: Outcome) -> bool:
        """Whether the test, its class or one of its fixtures uses something that was edited."""
        for path, name in _definitions_of(node_id, outcome):
            affected = self._affected.get(path, set())
            if not affected.isdisjoint([name, _all_of_its_class(name), _WHOLE_MODULE]):
                return True
        visible = self._visible_in(path_of(node_id), self._affected)
        return not visible.isdisjoint(outcome.fixtures)

    def _read_edits(self, path: str) -> None:
        """Compare one file before and after the change, and note what was edited and removed."""
        after = text_lines(self._change.after.read(path))
        before = text_lines(self._change.old_content(path))
        changes = changes_between(after, before) or []
        # In each change, `fixed` is the definition as it is now, and `buggy` as it was before.
        new_versions = [change.fixed for change in changes if change.fixed]
        old_versions = [change.buggy for change in changes if change.buggy]
        removed = [change.buggy for change in changes if change.buggy and not change.fixed]

        self._edited[path] = []
        for definition in new_versions:
            if definition.kind != "import" and not _has_only_moved(definition, removed):
                self._edited[path].append(definition)
        self._removed[path] = [old for old in removed if old.kind not in ("import", "function")]
        if posixpath.basename(path) == "conftest.py":
            for definition in [*new_versions, *old_versions]:
                self._named_by_conftests |= words(definition.text)
        if any(old.kind == "import" for old in old_versions):
            self._other_imports[path] = _imported_otherwise(before, after)

    @cached_property
    def _edited_names(self) -> set[DefinitionName]:
        """The definitions that are new or edited, with `Name.*` for each class that is new."""
        names = set()
        for path, definitions in self._edited.items():
            for definition in definitions:
                names.add(DefinitionName(path, definition.full_name))
                # An edited class is only its header here. A new one has its members too.
                is_whole = definition.end >= (definition.node.end_lineno or 0)
                if definition.kind == "class" and is_whole:
                    names.add(DefinitionName(path, f"{definition.name}.*"))
        return names

    @cached_property
    def _affected(self) -> dict[str, set[str]]:
        """By path, the names of what was edited, and of all that mentions any of those."""
        affected = self._directly_affected()
        python_files = [path for path in self._change.layout.files if is_python(path)]
        has_grown = True
        while has_grown:
            count_before = _count_names(affected)
            for path in python_files:
                self._spread_to(path, affected)
            has_grown = _count_names(affected) > count_before
        return {path: names for path, names in affected.items() if names}

    def _directly_affected(self) -> dict[str, set[str]]:
        """Return by path the names that the edits themselves touch."""
        affected = {path: set(names) for path, names in self._other_imports.items()}
        for path, edited in self._edited.items():
            names = affected.setdefault(path, set())
            for definition in [*edited, *self._removed[path]]:
                names |= _names_touched_by(definition)
        if self._named_by_conftests:
            for path in self._change.layout.modules:
                affected.setdefault(path, set()).update(self._tests_named_by_conftests(path))
        return affected

    def _tests_named_by_conftests(self, path: str) -> set[str]:
        """Return a module's tests that a conftest's edit names: all, if it names the module."""
        if module_name(path) in self._named_by_conftests:
            return {_WHOLE_MODULE}
        text = self._change.today.read(path) or b""
        names = {name for name in self._named_by_conftests if name.startswith("test_")}
        if not any(name.encode() in text for name in names):
            return set()  # this spares parsing it
        definitions = self._change.code.definitions(path)
        return {definition.full_name for definition in definitions if definition.name in names}

    def _spread_to(self, path: str, affected: dict[str, set[str]]) -> None:
        """Add to `affected` the definitions of one file that mention a name which is there."""
        visible = self._visible_in(path, affected)
        if not visible:
            return
        if "autouse" in visible:  # no module need mention such a fixture
            affected.setdefault(path, set()).add("autouse")
        today = self._change.code
        text = "".join(today.file(path).lines)
        if not any(name in text for name in visible):
            return  # this spares parsing it
        for definition in today.definitions(path):
            if definition.kind != "import" and not visible.isdisjoint(words(definition.text)):
                affected.setdefault(path, set()).update(_names_touched_by(definition))

    def _visible_in(self, path: str, affected: dict[str, set[str]]) -> set[str]:
        """Return the affected names that a file can use: its own, its conftests', its imports'."""
        conftests = [posixpath.join(folder, "conftest.py") for folder in folders_above(path)]
        texts = [self._change.today.read(file) or b"" for file in [path, *conftests]]
        visible: set[str] = set()
        for other, names in affected.items():
            is_imported = any(module_name(other).encode() in text for text in texts)
            if other == path or other in conftests or is_imported:
                visible.update(name.removesuffix(".*") for name in names if name)
        return visible


def _all_of_its_class(full_name: str) -> str:
    """Return `TestCart.*` for `TestCart.test_add`."""
    return f"{full_name.partition('.')[0]}.*"


def _count_names(affected: dict[str, set[str]]) -> int:
    return sum(len(names) for names in affected.values())


def _has_only_moved(definition: Definition, removed: list[Definition]) -> bool:
    """Whether a definition that seems new is one that was removed from another place."""
    return any(
        old.identity == definition.identity and definition.does_the_same_as(old) for old in removed
    )


def _imported_otherwise(before: list[str], after: list[str]) -> set[str]:
    """Return the names that both versions of a file import, but by different statements."""
    then = imported_names(outline(before) or [])
    now = imported_names(outline(after) or [])
    shared = now.keys() & then.keys()
    return {now[key].bound for key in shared if now[key].statement != then[key].statement}


def _names_touched_by(definition: Definition) -> set[str]:
    """Return the names of what behaves differently once a definition does."""
    top_name = definition.full_name.partition(".")[0]
    if definition.kind == "function" and definition.name.startswith("test"):
        # Its class counts only as a name, so that the classes which inherit the test are found.
        return {definition.full_name, top_name}
    if definition.owner or definition.kind == "class":
        return {f"{top_name}.*"}
    names = definition.binds or {_WHOLE_MODULE}
    if definition.name.lower().startswith(_FOR_ALL_TESTS):
        names.add(_WHOLE_MODULE)
    if "autouse=True" in definition.text:
        names.add("autouse")
    return names


def _definitions_of(node_id: str, outcome: Outcome) -> list[DefinitionName]:
    """Name a test as it is collected, and as it is written. These differ if it is inherited."""
    path, _, inside = without_parameters(node_id).partition("::")
    as_collected = DefinitionName(path, inside.replace("::", "."))
    as_written = DefinitionName(outcome.path, outcome.function.partition(".<locals>")[0])
    return [definition for definition in (as_collected, as_written) if definition.name]
