"""Chooses the tests that came with a change, as pytest's own items.

*Data* here is any changed file among the tests that is no test module and no helper, such as a
sample of input or its expected output.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from pytest_failuremap._kinds.regression.change.ancillary import is_ancillary, is_in_a_package
from pytest_failuremap._kinds.regression.change.history import ProposedChange
from pytest_failuremap._kinds.regression.change.module_pieces import module_name
from pytest_failuremap._kinds.regression.change.split import SortedFiles
from pytest_failuremap._kinds.regression.child.request import RunRequest
from pytest_failuremap._kinds.regression.child.selectors import path_of
from pytest_failuremap._kinds.regression.diffs.files import Variant, is_python, text_lines
from pytest_failuremap._kinds.regression.diffs.outline import outline
from pytest_failuremap._kinds.regression.doubts import DefinitionName
from pytest_failuremap._kinds.regression.prove.edited_test_code import EditedTestCode
from pytest_failuremap._kinds.regression.prove.moved_tests import follow_tests
from pytest_failuremap._kinds.regression.run.outcomes import Outcome, PytestResults
from pytest_failuremap._kinds.regression.run.prover import Prover, check_that_pytest_ran
from pytest_failuremap._kinds.regression.suite.layout import folders_above
from pytest_failuremap._source.names import docstring_of
from pytest_failuremap._source.parsing import parse_or_none


class ChangedTests:
    """Finds the items that a change added or edited, and then those that use what it edited.

    pytest says which items there are. The change's text only says which of them to try first.
    """

    def __init__(
        self,
        change: ProposedChange,
        files: SortedFiles,
        prover: Prover,
        suite: PytestResults | None = None,
    ) -> None:
        """`suite` is a run of all the tests, if there is one. Nothing is then collected again."""
        self._suite = suite
        self._change = change
        self._files = files
        self._prover = prover
        self._edits = EditedTestCode(change, files.tests)
        self._items: dict[str, Outcome] = {}
        """By node id, every item that has been collected so far."""
        self._collected_paths: set[str] = set()
        self._data_named_in_ids: set[str] = set()
        """The data files whose names are in the ids of chosen items."""
        self.gone: list[str] = []
        """The tests of an earlier commit that no longer exist."""

    @property
    def collected(self) -> PytestResults:
        """Every item that has been seen so far."""
        return PytestResults(dict(self._items))

    def rounds(self) -> Iterator[list[str]]:
        """Yield lists of node ids, the likeliest tests first. Each is worked out when asked for."""
        seen: set[str] = set()
        for choose in (self.own, self._users_of_helpers, self._readers_of_data):
            chosen = [node_id for node_id in dict.fromkeys(choose()) if node_id not in seen]
            if chosen:
                seen.update(chosen)
                yield chosen

    def own(self) -> list[str]:
        """List the change's own tests, which make the first round.

        They are the test functions and doctests that it added or edited, new parameters, and the
        items that are made from or named after a changed data file. For an earlier commit, this
        also follows tests that have moved, and sets `gone`.
        """
        items = self._collect([*self._changed_modules, *self._changed_data, *self._inputs_of_data])
        chosen = []
        for node_id, outcome in items.items():
            path = path_of(node_id)
            if outcome.status == "not-loaded" or path == node_id:  # it stands for its whole file
                is_chosen = path in self._files.tests
            elif outcome.kind == "function":
                is_chosen = self._edits.is_edited(node_id, outcome)
            else:  # a doctest, or what a plugin made of a changed data file
                is_chosen = path not in self._changed_modules
            if is_chosen:
                chosen.append(node_id)
        if self._change.is_earlier:
            moved, self.gone = follow_tests(self._change, self._files.tests)
            chosen += self._collect(moved)
        chosen += self._named_after_data()
        if not self._change.is_earlier:
            chosen += self._new_items(items, chosen)
        return chosen + self._items_outside_test_files()

    def _named_after_data(self) -> list[str]:
        """List the items that have a changed data file's name in their ids."""
        chosen = []
        for path in self._data_without_items():
            stem = posixpath.basename(path).partition(".")[0]
            for node_id in self._collect(self._nearest_modules(path)):
                if stem and _mentions(node_id.partition("::")[2], stem):
                    chosen.append(node_id)
                    self._data_named_in_ids.add(path)
        return chosen

    def _new_items(self, items: dict[str, Outcome], chosen: Sequence[str]) -> list[str]:
        """List the items that the old test files do not give, such as new rows of a table."""
        chosen_functions = set()
        for node_id in chosen:
            if node_id in items:
                chosen_functions.add(DefinitionName(items[node_id].path, items[node_id].function))
        modules = self._modules_near(self._data_without_items())
        if self._edits.may_make_items(chosen_functions):
            modules += self._edits.modules_affected
        if not modules:
            return []
        now = self._collect(modules)
        old_files = {path: self._change.old_content(path) for path in self._files.tests}
        then = self._prover.collect(list(dict.fromkeys(modules)), Variant(old_files))
        return [node_id for node_id in now if then.outcome(node_id) is None]

    def _items_outside_test_files(self) -> list[str]:
        """List the doctests whose examples changed, and what a plugin makes of a changed text."""
        endings_by_path = {}
        for path in [*self._files.code, *self._files.ancillary]:
            endings = self._endings_of_changed_items(path)
            if endings:
                endings_by_path[path] = endings
        if not endings_by_path:
            return []
        # These may be in a folder whose conftest does not load, so they are collected apart.
        run = self._suite or self._prover.collect(list(endings_by_path))
        chosen = []
        for node_id in run.named(*endings_by_path):
            path, has_name, name = node_id.partition("::")
            if has_name and f".{name}".endswith(endings_by_path.get(path, ())):
                self._items[node_id] = run.tests[node_id]
                chosen.append(node_id)
        return chosen

    def _endings_of_changed_items(self, path: str) -> tuple[str, ...]:
        """Say how the names of a file's changed items would end, if it is no test file.

        For the doctest `shop.cart.Cart.add` that is `.Cart.add`. The empty ending stands for all
        items of the file, and no ending at all for none.
        """
        content = self._change.after.read(path)
        if path.startswith("../") or content is None:
            return ()
        has_examples = b">>>" in content
        if not is_python(path):
            return ("",) if has_examples or path in self._files.code else ()
        if not has_examples:
            return ()
        now = _examples(content)
        then = _examples(self._change.old_content(path))
        changed = [name for name in now if now[name] != then.get(name)]
        return tuple(f".{name or module_name(path)}" for name in changed)

    def _users_of_helpers(self) -> list[str]:
        """List the items that use a changed fixture, helper or constant."""
        items = self._collect(self._edits.modules_affected)
        return [node for node, outcome in items.items() if self._edits.is_affected(node, outcome)]

    def _readers_of_data(self) -> list[str]:
        """List the items that read a changed data file.

        A test may find its data without naming it, so this runs the test modules near the files.
        """
        data = set(self._changed_data)
        if self._changed_modules:
            data -= self._change.untracked
        # A file that pytest makes items of is a test itself, so its readers are not sought.
        data -= {path_of(node_id) for node_id in self._items}
        modules = self._modules_near(data)
        if not modules:
            return list(self._collect(self._modules_naming_loose_files()))

        run = self._prover.run(RunRequest(modules))
        self._items.update(run.tests)
        readers = []
        unread = set(data)
        for node_id, outcome in run.tests.items():
            if outcome.read & data:
                readers.append(node_id)
                unread -= outcome.read
        # What is read on import, or by another program, is known only by its name.
        for path in unread:
            naming = self._modules_naming([path], among=modules)
            if not naming and path in run.read and not is_python(path):
                naming = modules
            readers += run.named(*naming)
        return readers

    def _modules_naming_loose_files(self) -> list[str]:
        """List the test modules that name a changed file outside the tests and the packages.

        Such a file may still be a test's data.
        """
        loose_files = []
        for path in self._files.code:
            if not is_python(path) and not is_in_a_package(path, self._change.today):
                loose_files.append(path)
        if not loose_files:
            return []
        return self._modules_naming(loose_files, among=self._change.layout.modules)

    def _modules_naming(self, paths: Sequence[str], *, among: Sequence[str]) -> list[str]:
        """List those of some modules whose text has the name of one of these files."""
        names = [posixpath.basename(path).encode() for path in paths]
        modules = []
        for module in among:
            content = self._change.today.read(module) or b""
            if any(name in content for name in names):
                modules.append(module)
        return modules

    def _collect(self, selectors: Iterable[str]) -> dict[str, Outcome]:
        """Return the items that these selectors name, by node id. No file is collected twice."""
        wanted = list(dict.fromkeys(selectors))
        paths = {path_of(selector) for selector in wanted}
        new = sorted(paths - self._collected_paths)
        if new and not self._suite:
            self._collected_paths.update(new)
            run = self._prover.collect(new)
            check_that_pytest_ran(run)
            self._items.update(run.tests)
        known = self._suite or self.collected
        return {node: known.tests[node] for node in known.named(*wanted)}

    @cached_property
    def _changed_modules(self) -> list[str]:
        """The changed test modules that exist today."""
        return [
            path for path in self._changed_test_files if self._change.layout.is_test_module(path)
        ]

    @cached_property
    def _changed_data(self) -> list[str]:
        """The changed data files. A Python file is one only if no test could import it."""
        change = self._change
        data = []
        for path in self._changed_test_files:
            if not change.layout.is_test_data(path) or is_ancillary(path, change.today):
                continue
            if not (is_python(path) and self._may_be_imported(path)):
                data.append(path)
        return data

    @cached_property
    def _changed_test_files(self) -> list[str]:
        """The changed files among the tests that exist today."""
        return [path for path in self._files.tests if self._change.today.read(path) is not None]

    @cached_property
    def _inputs_of_data(self) -> list[str]:
        """For expected output such as `a.c.output`, the `a.c` that a plugin may make a test of."""
        stems = [posixpath.splitext(path)[0] for path in self._changed_data]
        return [stem for stem in stems if self._change.today.read(stem) is not None]

    def _data_without_items(self) -> list[str]:
        """List the changed data files for which no item has been found yet.

        An item counts if it is named after the file, or made from it or from its input.
        """
        data = [path for path in self._changed_data if path not in self._data_named_in_ids]
        known = self._suite or self.collected
        data = known.missing(data)
        return [path for path in data if not known.named(posixpath.splitext(path)[0])]

    def _may_be_imported(self, path: str) -> bool:
        """Whether a Python file lies in a package, or beside a test module."""
        folder = posixpath.dirname(path)
        neighbours = [posixpath.join(folder, name) for name in self._change.today.names(folder)]
        if f"{folder}/__init__.py" in neighbours:
            return True
        return any(self._change.layout.is_test_module(neighbour) for neighbour in neighbours)

    def _modules_near(self, paths: Iterable[str]) -> list[str]:
        """List the test modules that are nearest to any of these files."""
        modules: set[str] = set()
        for path in paths:
            modules.update(self._nearest_modules(path))
        return sorted(modules)

    def _nearest_modules(self, path: str) -> Sequence[str]:
        """List the test modules that a file or its folder is named after, or else the nearest.

        The nearest are all those under the first folder above the file that has any.
        """
        modules = self._change.layout.modules
        steps = {posixpath.splitext(step)[0] for step in path.split("/")}
        namesakes = [module for module in modules if module_name(module) in steps]
        if namesakes:
            return namesakes
        for folder in folders_above(path):
            inside = [module for module in modules if folder in folders_above(module)]
            if inside:
                return inside
        return []


def _mentions(name: str, stem: str) -> bool:
    """Whether an item's name has the stem as its function's name, or as a word in its brackets."""
    function, _, parameters = name.partition("[")
    is_a_word = re.search(rf"(?<!\w){re.escape(stem)}(?!\w)", parameters)
    return bool(is_a_word) or function.rpartition("::")[2] == stem


def _examples(content: bytes | None) -> dict[str, str]:
    """Return a module's doctests: each docstring from its first example on.

    The key is the full name of the function or class, and is empty for the module's own.
    """
    lines = text_lines(content)
    docstrings = {}
    for definition in outline(lines) or ():
        if definition.name:
            docstrings[definition.full_name] = docstring_of(definition.node)
    tree = parse_or_none("".join(lines))
    if tree:
        docstrings[""] = docstring_of(tree)
    return {name: text[text.index(">>>") :] for name, text in docstrings.items() if ">>>" in text}
