"""Chooses the tests that came with a change, as pytest's own items."""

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
from pytest_failuremap._kinds.regression.prove.edited_test_code import EditedTestCode
from pytest_failuremap._kinds.regression.prove.moved_tests import follow_tests
from pytest_failuremap._kinds.regression.run.outcomes import Outcome, PytestResults
from pytest_failuremap._kinds.regression.run.prover import Prover, check_that_pytest_ran
from pytest_failuremap._kinds.regression.suite.layout import folders_above
from pytest_failuremap._source.names import docstring_of
from pytest_failuremap._source.parsing import parse_or_none


class ChangedTests:
    """pytest says which items there are. The change's text says which of them to try first."""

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
        self._collected_paths: set[str] = set()
        self._explained: set[str] = set()
        """The data files whose names are in the ids of chosen items."""
        self.gone: list[str] = []
        """The tests of an earlier commit that no longer exist."""

    @property
    def collected(self) -> PytestResults:
        """Every item that has been seen so far."""
        return PytestResults(dict(self._items))

    def rounds(self) -> Iterator[list[str]]:
        """Yield the items' ids, the likeliest first. A round is worked out when asked for."""
        seen: set[str] = set()
        for choose in (self.own, self._users_of_helpers, self._readers_of_data):
            chosen = [node_id for node_id in dict.fromkeys(choose()) if node_id not in seen]
            if chosen:
                seen.update(chosen)
                yield chosen

    def own(self) -> list[str]:
        """The items that are new, or whose own function or own file changed."""
        items = self._collect([*self._modules, *self._data, *self._inputs_of_data])
        chosen = []
        for node_id, outcome in items.items():
            path = path_of(node_id)
            if outcome.status == "not-loaded" or path == node_id:  # it stands for its whole file
                is_chosen = path in self._files.tests
            elif outcome.kind == "function":
                is_chosen = self._edits.is_edited(node_id, outcome)
            else:
                is_chosen = path not in self._modules
            if is_chosen:
                chosen.append(node_id)
        if self._change.is_earlier:
            moved, self.gone = follow_tests(self._change, self._files.tests)
            chosen += self._collect(moved)
        chosen += self._named_after_data()
        if not self._change.is_earlier:
            chosen += self._new_items(items, chosen)
        return chosen + self._among_the_code()

    def _named_after_data(self) -> list[str]:
        """The items that have a changed file's name in their ids, as one sample of many has."""
        chosen = []
        for path in self._data_of_other_items():
            stem = posixpath.basename(path).partition(".")[0]
            for node_id in self._collect(self._nearest_modules(path)):
                if stem and _mentions(node_id.partition("::")[2], stem):
                    chosen.append(node_id)
                    self._explained.add(path)
        return chosen

    def _new_items(self, items: dict[str, Outcome], chosen: Sequence[str]) -> list[str]:
        """The items that the old test files do not give, such as new rows of a table."""
        functions = {(items[each].path, items[each].function) for each in chosen if each in items}
        modules = self._modules_near(self._data_of_other_items())
        if self._edits.may_make_items(functions):
            modules += self._edits.modules_affected
        if not modules:
            return []
        now = self._collect(modules)
        old_files = {path: self._change.old_content(path) for path in self._files.tests}
        then = self._prover.collect(list(dict.fromkeys(modules)), Variant(old_files))
        return [node_id for node_id in now if then.outcome(node_id) is None]

    def _among_the_code(self) -> list[str]:
        """Doctests whose examples changed, and what a plugin makes of a changed text file."""
        change = self._change
        endings: dict[str, tuple[str, ...]] = {}
        for path in [*self._files.code, *self._files.ancillary]:
            content = change.after.read(path)
            if path.startswith("../") or content is None:
                continue
            if not is_python(path):
                if path in self._files.code or b">>>" in content:
                    endings[path] = ("",)
            elif b">>>" in content:
                now, then = _examples(content), _examples(change.old_content(path))
                changed = [name for name in now if now[name] != then.get(name)]
                if changed:
                    endings[path] = tuple(f".{name or module_name(path)}" for name in changed)
        if not endings:
            return []
        # These may be in a folder whose conftest does not load, so they are collected apart.
        run = self._suite or self._prover.collect(list(endings))
        chosen = []
        for node_id in run.named(*endings):
            outcome = run.tests[node_id]
            path, has_name, name = node_id.partition("::")
            if has_name and f".{name}".endswith(endings.get(path, ())):
                self._items[node_id] = outcome
                chosen.append(node_id)
        return chosen

    def _users_of_helpers(self) -> list[str]:
        """The items that use a changed fixture, helper or constant."""
        items = self._collect(self._edits.modules_affected)
        return [node for node, outcome in items.items() if self._edits.is_affected(node, outcome)]

    def _readers_of_data(self) -> list[str]:
        """A test may find its data without naming it. Only a run shows that."""
        data = set(self._data) - self._change.untracked if self._modules else set(self._data)
        data -= {path_of(node_id) for node_id in self._items}
        modules = self._modules_near(data)
        if not modules:
            return list(self._collect(self._modules_naming_loose_files()))
        run = self._prover.run(RunRequest(modules))
        self._items.update(run.tests)
        readers = [node for node, outcome in run.tests.items() if outcome.read & data]
        unread = data.difference(*(run.tests[node].read for node in readers))
        # What is read on import, or by another program, is known only by its name.
        for path in unread:
            name = posixpath.basename(path).encode()
            naming = [each for each in modules if name in (self._change.today.read(each) or b"")]
            if not naming and path in run.read and not is_python(path):
                naming = modules
            readers += run.named(*naming)
        return readers

    def _modules_naming_loose_files(self) -> list[str]:
        """A changed file outside the tests and the packages may still be a test's data."""
        change = self._change
        names = []
        for path in self._files.code:
            if not is_python(path) and not is_in_a_package(path, change.today):
                names.append(posixpath.basename(path).encode())
        modules = []
        for path in change.layout.modules if names else ():
            content = change.today.read(path) or b""
            if any(name in content for name in names):
                modules.append(path)
        return modules

    def _collect(self, selectors: Iterable[str]) -> dict[str, Outcome]:
        """The items that these name. A file is collected only once."""
        wanted = list(dict.fromkeys(selectors))
        new = sorted(set(map(path_of, wanted)) - self._collected_paths)
        if new and not self._suite:
            self._collected_paths.update(new)
            run = self._prover.collect(new)
            check_that_pytest_ran(run)
            self._items.update(run.tests)
        known = self._suite or self.collected
        return {node: known.tests[node] for node in known.named(*wanted)}

    @cached_property
    def _modules(self) -> list[str]:
        """The changed test modules that exist today."""
        return list(filter(self._change.layout.is_test_module, self._present))

    @cached_property
    def _data(self) -> list[str]:
        """The other changed test files. A Python file that nothing imports may be a sample."""
        change = self._change
        samples = filter(change.layout.is_sample, self._present)
        data = [path for path in samples if not is_ancillary(path, change.today)]
        return [path for path in data if not (is_python(path) and self._is_imported(path))]

    @cached_property
    def _present(self) -> list[str]:
        return [path for path in self._files.tests if self._change.today.read(path) is not None]

    @cached_property
    def _inputs_of_data(self) -> list[str]:
        """For expected output such as `a.c.output`, the `a.c` that a plugin may make a test of."""
        stems = [posixpath.splitext(path)[0] for path in self._data]
        return [stem for stem in stems if self._change.today.read(stem) is not None]

    def _data_of_other_items(self) -> list[str]:
        """The changed data files for which no item has been found yet."""
        data = [path for path in self._data if path not in self._explained]
        known = self._suite or self.collected
        data = known.missing(data)
        return [path for path in data if not known.named(posixpath.splitext(path)[0])]

    def _is_imported(self, path: str) -> bool:
        folder = posixpath.dirname(path)
        neighbours = [posixpath.join(folder, name) for name in self._change.today.names(folder)]
        is_in_package = f"{folder}/__init__.py" in neighbours
        return is_in_package or any(map(self._change.layout.is_test_module, neighbours))

    def _modules_near(self, paths: Iterable[str]) -> list[str]:
        modules: set[str] = set()
        for path in paths:
            modules.update(self._nearest_modules(path))
        return sorted(modules)

    def _nearest_modules(self, path: str) -> Sequence[str]:
        """The test module that the file is named after, or else all those nearest to it."""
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
    """By the name of a function or class, its docstring from the first example on."""
    lines = text_lines(content)
    tree = parse_or_none("".join(lines))
    docstrings = {
        each.full_name: docstring_of(each.node) for each in outline(lines) or () if each.name
    }
    docstrings[""] = docstring_of(tree) if tree else ""
    return {name: text[text.index(">>>") :] for name, text in docstrings.items() if ">>>" in text}
