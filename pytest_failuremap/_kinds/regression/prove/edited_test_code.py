"""Reads which definitions a change edited in the test files, and which others use those.

This only chooses what to try, so it errs on the side of too many.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Sequence
from functools import cached_property

from pytest_failuremap._kinds.regression.change.history import ProposedChange
from pytest_failuremap._kinds.regression.change.module_pieces import module_name
from pytest_failuremap._kinds.regression.child.selectors import path_of, without_parameters
from pytest_failuremap._kinds.regression.diffs.changes import changes_between
from pytest_failuremap._kinds.regression.diffs.files import is_python, text_lines
from pytest_failuremap._kinds.regression.diffs.imports import imported_names
from pytest_failuremap._kinds.regression.diffs.outline import Definition, outline
from pytest_failuremap._kinds.regression.diffs.syntax import words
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
        """The words in what changed there, as in a list of tests to skip."""
        for path in filter(is_python, paths):
            self._read(path)

    def is_edited(self, node_id: str, outcome: Outcome) -> bool:
        """Whether the test's own function is new or edited, or its whole class is new."""
        names = self._edited_names
        for path, name in _definitions_of(node_id, outcome):
            if (path, name) in names or (path, f"{name.partition('.')[0]}.*") in names:
                return True
        return False

    def may_make_items(self, functions: set[tuple[str, str]]) -> bool:
        """Whether anything was edited beside these test functions, such as a table of cases."""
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
            if not self._affected.get(path, set()).isdisjoint([name, _WHOLE_MODULE]):
                return True
            if f"{name.partition('.')[0]}.*" in self._affected.get(path, ()):
                return True
        return not self._visible_in(path_of(node_id), self._affected).isdisjoint(outcome.fixtures)

    def _read(self, path: str) -> None:
        after, before = text_lines(self._change.after.read(path)), self._change.old_content(path)
        changes = changes_between(after, text_lines(before)) or []
        removed = [change.buggy for change in changes if change.buggy and not change.fixed]
        edited = []
        for change in changes:
            definition = change.fixed
            if definition is None or definition.kind == "import":
                continue
            twins = [old for old in removed if old.identity == definition.identity]
            if not any(map(definition.does_the_same_as, twins)):  # it has only moved
                edited.append(definition)
        self._edited[path] = edited
        self._removed[path] = [each for each in removed if each.kind not in ("import", "function")]
        if posixpath.basename(path) == "conftest.py":
            for change in changes:
                for side in filter(None, [change.fixed, change.buggy]):
                    self._named_by_conftests |= words(side.text)
        if any(change.buggy and change.buggy.kind == "import" for change in changes):
            now, then = (
                imported_names(outline(each) or []) for each in (after, text_lines(before))
            )
            shared = now.keys() & then.keys()
            others = [key for key in shared if now[key].statement != then[key].statement]
            self._other_imports[path] = {now[key].bound for key in others}

    @cached_property
    def _edited_names(self) -> set[tuple[str, str]]:
        """Each path and full name. `Name.*` stands for all of a new class."""
        names = set()
        for path, definitions in self._edited.items():
            for definition in definitions:
                names.add((path, definition.full_name))
                is_whole = definition.end >= (definition.node.end_lineno or 0)
                if definition.kind == "class" and is_whole:
                    names.add((path, f"{definition.name}.*"))
        return names

    @cached_property
    def _affected(self) -> dict[str, set[str]]:
        """By path, the names of what was edited, and of all that mentions any of those."""
        affected = {path: set(names) for path, names in self._other_imports.items()}
        for path, definitions in self._edited.items():
            changed = [*definitions, *self._removed[path]]
            affected.setdefault(path, set()).update(*map(_names_touched_by, changed))
        for path in self._change.layout.modules if self._named_by_conftests else ():
            affected.setdefault(path, set()).update(self._tests_named_by_conftests(path))
        python_files = list(filter(is_python, self._change.layout.files))
        has_grown = True
        while has_grown:
            count = sum(map(len, affected.values()))
            for path in python_files:
                self._spread_to(path, affected)
            has_grown = sum(map(len, affected.values())) > count
        return {path: names for path, names in affected.items() if names}

    def _tests_named_by_conftests(self, path: str) -> set[str]:
        if module_name(path) in self._named_by_conftests:
            return {_WHOLE_MODULE}
        text = self._change.today.read(path) or b""
        names = {name for name in self._named_by_conftests if name.startswith("test_")}
        if not any(name.encode() in text for name in names):
            return set()
        return {
            each.full_name for each in self._change.code.definitions(path) if each.name in names
        }

    def _spread_to(self, path: str, affected: dict[str, set[str]]) -> None:
        """Add the definitions of one file that mention a name which is affected."""
        today = self._change.code
        visible = self._visible_in(path, affected)
        text = "".join(today.file(path).lines) if visible else ""
        if "autouse" in visible:  # no module need mention such a fixture
            affected.setdefault(path, set()).add("autouse")
        if not any(name in text for name in visible):
            return
        for definition in today.definitions(path):
            if definition.kind != "import" and not visible.isdisjoint(words(definition.text)):
                affected.setdefault(path, set()).update(_names_touched_by(definition))

    def _visible_in(self, path: str, affected: dict[str, set[str]]) -> set[str]:
        """The affected names that a file can use: its own, its conftests' and its imports'."""
        conftests = [posixpath.join(folder, "conftest.py") for folder in folders_above(path)]
        texts = [self._change.today.read(each) or b"" for each in [path, *conftests]]
        visible: set[str] = set()
        for other, names in affected.items():
            is_imported = any(module_name(other).encode() in text for text in texts)
            if other == path or other in conftests or is_imported:
                visible.update(name.removesuffix(".*") for name in names if name)
        return visible


def _names_touched_by(definition: Definition) -> set[str]:
    """The names of what behaves differently once a definition does. `Name.*` is a whole class."""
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


def _definitions_of(node_id: str, outcome: Outcome) -> Sequence[tuple[str, str]]:
    """Where a test is collected, and where its function is written, as a path and a full name."""
    path, _, inside = without_parameters(node_id).partition("::")
    written = outcome.function.partition(".<locals>")[0]
    places = [(path, inside.replace("::", ".")), (outcome.path, written)]
    return [(path, name) for path, name in places if name]
