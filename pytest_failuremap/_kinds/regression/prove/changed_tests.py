"""Finds the tests that a change added or edited, directly or through what they are made of."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence

from ..child.selectors import path_of
from ..diffs.files import is_python, lines_of
from ..diffs.outline import outline
from ..diffs.syntax import docstring_of
from ..run.outcomes import ChildRun, Outcome
from ..run.prover import Prover
from ..suite.fingerprint import Fingerprinter, without_parameters
from ..suite.layout import folders_above
from .ancillary import is_ancillary
from .history import ProposedChange
from .module_pieces import module_name
from .moved_tests import follow_tests
from .split import SortedFiles


class ChangedTests:
    """pytest says which tests there are, and their fingerprints say which have changed."""

    def __init__(self, change: ProposedChange, files: SortedFiles, prover: Prover) -> None:
        self._change = change
        self._files = files
        self._prover = prover
        self._before = Fingerprinter(change.before)
        self._after = Fingerprinter(change.after)
        self._today = Fingerprinter(change.today) if change.is_earlier else self._after
        self._explained: set[str] = set()
        """The changed files that a chosen test is known to be made of."""
        self.gone: list[str] = []
        """The tests of an earlier commit that no longer exist."""

    def find(self) -> list[str]:
        """Their selectors, in today's project."""
        modules = list(self._changed_modules())
        present = [path for path in modules if self._change.today.read(path) is not None]
        collected = self._prover.collect(present) if present else ChildRun()
        outcomes = {without_parameters(node): outcome for node, outcome in collected.tests.items()}
        selectors = [name for name, outcome in outcomes.items() if self._has_changed(name, outcome)]
        if self._change.is_earlier:
            moved, self.gone = follow_tests(modules, self._before, self._after, self._today)
            selectors += moved
        selectors += self._changed_doctests()
        selectors += self._readers_of_changed_data(has_others=bool(selectors))
        return list(dict.fromkeys(selectors))

    def _changed_modules(self) -> Iterator[str]:
        """The test modules that may hold a changed test."""
        layout, changed = self._after.layout, self._files.tests
        # A test module serves only those that mention it. Any other file may serve all.
        mentions = [module_name(p).encode() if layout.is_test_module(p) else b"" for p in changed]
        for path in filter(layout.is_test_module, layout.files if changed else ()):
            content = self._change.after.read(path) or b""
            may_use_them = any(name in content for name in mentions)
            if path in changed or (may_use_them and self._is_made_of_changed_files(path)):
                yield path

    def _is_made_of_changed_files(self, path: str) -> bool:
        now = self._after.fingerprint(path)
        return now is not None and now.digest != self._before.of(path)

    def _has_changed(self, selector: str, outcome: Outcome) -> bool:
        now = self._after.fingerprint(selector, outcome.fixtures)
        if now is None:
            return False
        if not now.is_exact and self._change.is_earlier:
            today = self._today.fingerprint(selector)
            if today and today.is_exact:
                return False  # it was written after that commit
        path = path_of(selector)
        old_selector = self._change.old_paths.get(path, path) + selector[len(path) :]
        then = self._before.fingerprint(old_selector, outcome.fixtures)
        if then and (then.digest, then.is_exact) == (now.digest, now.is_exact):
            return False
        self._explained |= now.paths
        return True

    def _changed_doctests(self) -> list[str]:
        """The docstrings whose examples changed, if the project runs those."""
        if "--doctest-modules" not in self._today.layout.configuration.words("addopts"):
            return []
        selectors = []
        for path in filter(is_python, self._files.code):
            now = _examples(self._change.after.read(path))
            then = _examples(self._change.before.read(path))
            if endings := tuple(f".{name}" for name in now if now[name] != then.get(name)):
                selectors += [n for n in self._prover.collect([path]).tests if n.endswith(endings)]
        return selectors

    def _readers_of_changed_data(self, has_others: bool) -> list[str]:
        """A test may find its data without naming it. Only a run shows that."""
        today = self._change.today
        unexplained = {
            path
            for path in set(self._files.tests) - self._explained
            if today.read(path) is not None and not is_ancillary(path, today)
            if not is_python(path) and not (has_others and path in self._change.untracked)
        }
        modules = {module for path in unexplained for module in self._nearest_modules(path)}
        if not modules:
            return []
        run = self._prover.run_together(sorted(modules))
        readers = [node for node, outcome in run.tests.items() if outcome.read & unexplained]
        return list(map(without_parameters, readers))

    def _nearest_modules(self, path: str) -> Sequence[str]:
        """The test module that the file is named after, or else all those nearest to it."""
        layout = self._today.layout
        modules = list(filter(layout.is_test_module, layout.files))
        steps = {posixpath.splitext(step)[0] for step in path.split("/")}
        if namesakes := [module for module in modules if module_name(module) in steps]:
            return namesakes
        for folder in folders_above(path):
            if inside := [module for module in modules if folder in folders_above(module)]:
                return inside
        return []


def _examples(content: bytes | None) -> dict[str, str]:
    """By the name of a function or class, its docstring from the first example on."""
    docstrings = {
        each.full_name: docstring_of(each.node) for each in outline(lines_of(content)) or ()
    }
    return {name: text[text.index(">>>") :] for name, text in docstrings.items() if ">>>" in text}
