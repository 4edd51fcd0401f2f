"""Searches the history for as little old code as lets a diff be caught again."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile
from typing import NamedTuple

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
"""How many earlier states (versions) of the diff's files are looked at."""
_FURTHER_BACK = (1, 4, 16)
"""After the newest state into which the diff merges, those this many states older are tried."""
_MOST_TRIED_ALONE = 6
"""How many functions, those fewest calls from the diff, are each tried as the only old code."""


class CaughtBug(NamedTuple):
    """A diff with the old code that was found for it, and the trial in which tests caught it."""

    bug: KnownBug
    tried: TriedDiff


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
        """By the text of the functions that the diff changes, whether it merges into them."""
        self._results: dict[str, CaughtBug | None] = {}
        """What came of each choice of old code and tests that has been tried."""

    def find(self, tests: Sequence[str], nearby: Sequence[str]) -> CaughtBug | None:
        """Find old code in which `tests` catch the diff, or else one of the `nearby` tests does."""
        for commit in self._commits():
            with self._history.files_at(commit) as files:
                caught = self._find_in_commit(commit, files, tests, nearby)
            if caught:
                return caught
        return None

    def _find_in_commit(
        self, commit: str, files: CommitFiles, tests: Sequence[str], nearby: Sequence[str]
    ) -> CaughtBug | None:
        """Seek old code in one commit for `tests`, or else for `nearby` ones that catch in it."""
        then = self._trials.at(self._code_at(commit, files), Caps())
        if tests:
            caught = self._least_old_code(then, Today(files), tests)
            if caught:
                return caught
        others = [test for test in self._catching_then(then, nearby) if test not in tests]
        if not others:
            return None
        return self._least_old_code(then, Today(files), others)

    def _commits(self) -> Iterator[str]:
        """Yield the commits to take old code from, each of which the diff merges into.

        First comes the newest, then a few older ones, and last the one that added the contract.
        """
        paths = list(self._bug.diff.paths)
        fixed = self._trials.old_fixed_side(self._bug)
        if isinstance(fixed, Variant):
            paths += fixed.paths
        states = self._history.states_of(paths)[:_MOST_STATES]
        states = list(dropwhile(lambda commit: not self._merges_at(commit), states))
        yield from states[:1]
        # The newest may already have had other code that prevents the bug, and so hides it.
        for distance in _FURTHER_BACK:
            if distance < len(states) and self._merges_at(states[distance]):
                yield states[distance]
        first = self._history.first_commit
        if first and self._merges_at(first.commit):
            yield first.commit

    def _merges_at(self, commit: str) -> bool:
        """Whether the diff fits a commit's code."""
        with self._history.files_at(commit) as files:
            # Most commits leave the diff's functions alone, and to parse each would be slow.
            key = _functions_of(self._bug.diff, files)
            if key not in self._merges:
                fit = fit_diff(self._bug.diff, Today(files), self._bug.fails_with)
                self._merges[key] = isinstance(fit, Fitted)
        return self._merges[key]

    def _code_at(self, commit: str, files: CommitFiles) -> Variant:
        """Return what puts a commit's code in place of today's, and leaves today's tests."""
        trials = self._trials
        whole = variant_at(trials.prover.root, commit, files, trials.today.project)
        code = {}
        for path, content in whole.files.items():
            if content is not None and self._is_code(path):
                code[path] = content
        return Variant(code)

    def _is_code(self, path: str) -> bool:
        """Whether old code may come from a file: it is Python, and neither a test nor ancillary."""
        if not is_python(path):
            return False
        if path in self._bug.diff.paths:
            return True
        trials = self._trials
        return not trials.layout.is_test_file(path) and not is_ancillary(path, trials.today.project)

    def _catching_then(self, then: BugTrials, tests: Sequence[str]) -> list[str]:
        """Return the functions among today's tests that catch the diff in a commit's code."""
        if not tests:
            return []
        try:
            passing = then.prover.with_fix(tests)
            tried = then.try_bug(self._bug, tests, passing, expected=self._expected)
        except CannotTell:
            return []
        return list(dict.fromkeys(without_parameters(node_id) for node_id in tried.catches))

    def _least_old_code(
        self, then: BugTrials, old: Today, tests: Sequence[str]
    ) -> CaughtBug | None:
        """Find as few of a commit's functions as make the tests catch the diff in today's code.

        `then` runs the tests on the commit's code, and `old` is its files.
        """
        passing = self._trials.prover.with_fix(tests)
        around = Surroundings(self._bug, old, self._trials.today, self._is_code)
        candidates = around.candidates(self._called(then, tests, passing), self._named_by(tests))

        def try_with(indices: Sequence[int]) -> CaughtBug | None:
            old_code = around.old_code([candidates[index] for index in sorted(indices)])
            key = repr([old_code, tests])
            if key not in self._results:
                self._results[key] = self._try(old_code, tests, passing)
            return self._results[key]

        chosen = _small_subset(len(candidates), works=lambda indices: try_with(indices) is not None)
        return None if chosen is None else try_with(chosen)

    def _try(
        self, old_code: Mapping[str, str], tests: Sequence[str], passing: PytestResults
    ) -> CaughtBug | None:
        """Run the tests on the diff with this old code. Return None unless they catch it."""
        bug = replace(self._bug, old_code=old_code)
        with suppress(CannotTell):
            tried = self._trials.try_bug(bug, tests, passing, expected=self._expected)
            if tried.catches:
                return CaughtBug(bug, tried)
        return None

    def _called(
        self, then: BugTrials, tests: Sequence[str], passing: PytestResults
    ) -> set[tuple[str, str]]:
        """Return the path and name of each function that the tests call, today or in the commit."""
        request = RunRequest(tests, watch="calls")
        called = set()
        for trials in (self._trials, then):
            run = trials.prover.run(request, caps=Caps(passing))
            places: set[tuple[str, int]] = set()
            for outcome in run.tests.values():
                places.update(outcome.reached)
            for path, line in places:
                definition = trials.today.definition_at(path, line)
                if definition:
                    called.add((path, definition.full_name))
        return called

    def _named_by(self, tests: Sequence[str]) -> set[str]:
        """Return the words in the tests' own functions, or in all of a file that is listed."""
        named: set[str] = set()
        for test in tests:
            name = without_parameters(test).partition("::")[2].replace("::", ".")
            for definition in self._trials.today.definitions(path_of(test)):
                if definition.full_name == name or not name:
                    named |= words(definition.text)
        return named


def _functions_of(diff: Diff, files: CommitFiles) -> str:
    """Cut out, roughly and without parsing, a commit's text of the functions that a diff changes.

    If the diff changes anything else, return the text of its whole files.
    """
    changed = [old.definition for old in own_definitions(diff)]
    text = ""
    for path in diff.paths:
        text += "".join(text_lines(files.read(path)))
    if not changed or any(definition.kind != "function" for definition in changed):
        return text
    names = "|".join(definition.name for definition in changed)
    # From its `def` on, the lines that are blank or deeper, or that close its signature.
    pattern = rf"^([ \t]*)(?:async )?def (?:{names})\b.*\n(?:(?:\1[ \t)].*)?\n)*"
    return "".join(match[0] for match in re.finditer(pattern, text, re.MULTILINE))


def _small_subset(count: int, works: Callable[[Sequence[int]], bool]) -> list[int] | None:
    """Find a small subset of `range(count)` for which `works` is true. None if none is found.

    It tries no index, then all, then each of the first few alone, and shrinks the first that works.
    """
    everything = list(range(count))
    starts = [[], everything]
    # Today's tests may not work with all of the old code, and yet work with one old function.
    starts += [[index] for index in everything[:_MOST_TRIED_ALONE]]
    for start in starts:
        if works(start):
            return _shrink(start, works)
    return None


def _shrink(chosen: list[int], works: Callable[[Sequence[int]], bool]) -> list[int]:
    """Shrink a subset: drop each half if the rest still works, then each quarter, and so on."""
    size = len(chosen) // 2
    while chosen and size:
        chunks = [chosen[start : start + size] for start in range(0, len(chosen), size)]
        for chunk in chunks:
            rest = [index for index in chosen if index not in chunk]
            if works(rest):
                chosen = rest
        size //= 2
    return chosen
