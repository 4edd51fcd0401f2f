"""Searches the history for as little old code as lets a diff be caught again."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile

from pytest_failuremap._kinds.regression.catching import BugTrials, TriedDiff
from pytest_failuremap._kinds.regression.change.ancillary import is_ancillary
from pytest_failuremap._kinds.regression.child.request import RunRequest
from pytest_failuremap._kinds.regression.child.selectors import path_of, without_parameters
from pytest_failuremap._kinds.regression.commits import CommitFiles, variant_at
from pytest_failuremap._kinds.regression.diffs.files import Variant, is_python, text_lines
from pytest_failuremap._kinds.regression.diffs.fit import fit_diff
from pytest_failuremap._kinds.regression.diffs.model import Diff
from pytest_failuremap._kinds.regression.diffs.old_code import own_definitions
from pytest_failuremap._kinds.regression.diffs.results import Fitted
from pytest_failuremap._kinds.regression.diffs.syntax import words
from pytest_failuremap._kinds.regression.diffs.today import Today
from pytest_failuremap._kinds.regression.run.caps import Caps
from pytest_failuremap._kinds.regression.run.evidence import Doubt
from pytest_failuremap._kinds.regression.run.outcomes import CannotTell, PytestResults
from pytest_failuremap._kinds.regression.spec import KnownBug

from .contract_history import ContractHistory
from .surroundings import Surroundings

_MOST_STATES = 1000
_FURTHER_BACK = (1, 4, 16)
_MOST_TRIED_ALONE = 6


class OldCodeSearch:
    """Finds old code for one diff. `expected` says how the diff may fail."""

    def __init__(
        self, bug: KnownBug, trials: BugTrials, history: ContractHistory, expected: Doubt
    ) -> None:
        self._bug = replace(bug, old_code={})
        self._trials = trials
        self._history = history
        self._expected = expected
        self._merges: dict[str, bool] = {}
        self._results: dict[str, tuple[KnownBug, TriedDiff] | None] = {}

    def find(
        self, tests: Sequence[str], nearby: Sequence[str]
    ) -> tuple[KnownBug, TriedDiff] | None:
        """The diff with its old code, and the catch. `nearby` are other tests that may do."""
        for commit in self._commits():
            with self._history.files_at(commit) as files:
                then = self._trials.at(self._code_at(commit, files), Caps())
                found = self._find_at(then, Today(files), tests) if tests else None
                if not found and (others := self._catching_then(then, nearby, tests)):
                    found = self._find_at(then, Today(files), others)
            if found:
                return found
        return None

    def _commits(self) -> Iterator[str]:
        """Yield commits into which the diff merges: the last, and then ones further back."""
        paths = list(self._bug.diff.paths)
        if isinstance(fixed := self._trials.old_fixed_side(self._bug), Variant):
            paths += fixed.paths
        states = self._history.states_of(paths)[:_MOST_STATES]
        states = list(dropwhile(lambda commit: not self._merges_at(commit), states))
        yield from states[:1]
        # A second guard may have been there for some time before the first one went.
        for distance in _FURTHER_BACK:
            if distance < len(states) and self._merges_at(states[distance]):
                yield states[distance]
        if (first := self._history.first_commit) and self._merges_at(first[0]):
            yield first[0]

    def _merges_at(self, commit: str) -> bool:
        with self._history.files_at(commit) as files:
            # Most commits leave the diff's functions alone, and to parse each would be slow.
            key = _functions_of(self._bug.diff, files)
            if key not in self._merges:
                fit = fit_diff(self._bug.diff, Today(files), self._bug.fails_with)
                self._merges[key] = isinstance(fit, Fitted)
        return self._merges[key]

    def _code_at(self, commit: str, files: CommitFiles) -> Variant:
        """A commit's code under today's tests."""
        trials = self._trials
        whole = variant_at(trials.prover.root, commit, files, trials.today.project)
        code = {}
        for path, content in whole.files.items():
            if content is not None and self._is_code(path):
                code[path] = content
        return Variant(code)

    def _is_code(self, path: str) -> bool:
        trials = self._trials
        is_other = trials.layout.is_test_file(path) or is_ancillary(path, trials.today.project)
        return is_python(path) and (path in self._bug.diff.paths or not is_other)

    def _catching_then(
        self, then: BugTrials, nearby: Sequence[str], tried: Sequence[str]
    ) -> list[str]:
        """Those of today's other tests that catch the diff in all of the commit's code."""
        with suppress(CannotTell):
            if nearby:
                passing = then.prover.with_fix(nearby)
                found = then.try_bug(self._bug, nearby, passing, expected=self._expected)
                functions = dict.fromkeys(map(without_parameters, found.catches))
                return [function for function in functions if function not in tried]
        return []

    def _find_at(
        self, then: BugTrials, old: Today, tests: Sequence[str]
    ) -> tuple[KnownBug, TriedDiff] | None:
        passing = self._trials.prover.with_fix(tests)
        around = Surroundings(self._bug, old, self._trials.today, self._is_code)
        candidates = around.candidates(self._called(then, tests, passing), self._named_by(tests))

        def attempt(keys: Sequence[int]) -> tuple[KnownBug, TriedDiff] | None:
            old_code = around.old_code([candidates[index] for index in sorted(keys)])
            key = repr([old_code, tests])
            if key not in self._results:
                self._results[key] = self._try(old_code, tests, passing)
            return self._results[key]

        chosen = _smallest(len(candidates), lambda keys: attempt(keys) is not None)
        return None if chosen is None else attempt(chosen)

    def _try(
        self, old_code: Mapping[str, str], tests: Sequence[str], passing: PytestResults
    ) -> tuple[KnownBug, TriedDiff] | None:
        bug = replace(self._bug, old_code=old_code)
        with suppress(CannotTell):
            tried = self._trials.try_bug(bug, tests, passing, expected=self._expected)
            if tried.catches:
                return bug, tried
        return None

    def _called(
        self, then: BugTrials, tests: Sequence[str], passing: PytestResults
    ) -> set[tuple[str, str]]:
        """The path and name of each function that the tests call, in today's code or in the old."""
        request = RunRequest(tests, watch="calls")
        called = set()
        for trials in (self._trials, then):
            run = trials.prover.run(request, caps=Caps(passing))
            places: set[tuple[str, int]] = set().union(
                *(each.reached for each in run.tests.values())
            )
            for path, line in places:
                if definition := trials.today.definition_at(path, line):
                    called.add((path, definition.full_name))
        return called

    def _named_by(self, tests: Sequence[str]) -> set[str]:
        """The words in the tests' own functions."""
        named: set[str] = set()
        for test in tests:
            name = without_parameters(test).partition("::")[2].replace("::", ".")
            for definition in self._trials.today.definitions(path_of(test)):
                if definition.full_name == name or not name:
                    named |= words(definition.text)
        return named


def _functions_of(diff: Diff, files: CommitFiles) -> str:
    """The text of each function that a diff changes, roughly. Else that of its whole files."""
    own = [each.definition for each in own_definitions(diff)]
    text = "".join("".join(text_lines(files.read(path))) for path in diff.paths)
    if not own or any(definition.kind != "function" for definition in own):
        return text
    names = "|".join(definition.name for definition in own)
    # From its `def` on, the lines that are blank or deeper, or that close its signature.
    pattern = rf"^([ \t]*)(?:async )?def (?:{names})\b.*\n(?:(?:\1[ \t)].*)?\n)*"
    return "".join(match[0] for match in re.finditer(pattern, text, re.MULTILINE))


def _smallest(count: int, works: Callable[[Sequence[int]], bool]) -> list[int] | None:
    """A subset of `range(count)` that works, and from which nothing can be dropped."""
    everything = list(range(count))
    # Today's test may not do with all of the old code, and yet with one of the nearest functions.
    starts = [[], everything, *([index] for index in everything[:_MOST_TRIED_ALONE])]
    chosen = next(filter(works, starts), None)
    size = len(chosen or ()) // 2
    while chosen and size:
        for dropped in [chosen[start : start + size] for start in range(0, len(chosen), size)]:
            rest: list[int] = [index for index in chosen if index not in dropped]
            if works(rest):
                chosen = rest
        size //= 2
    return chosen
