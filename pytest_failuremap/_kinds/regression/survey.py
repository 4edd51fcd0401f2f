"""Runs the whole suite once, and notes which tests reach which definitions."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from pytest_failuremap._kinds.regression.child.request import RunRequest
from pytest_failuremap._kinds.regression.diffs.files import Variant, text_lines
from pytest_failuremap._kinds.regression.diffs.sequences import replacements
from pytest_failuremap._kinds.regression.diffs.today import Today
from pytest_failuremap._kinds.regression.run.outcomes import PytestResults
from pytest_failuremap._kinds.regression.run.prover import Prover, check_that_pytest_ran


class _Reached(NamedTuple):
    """A definition that a test calls, or a data file that it opens."""

    path: str
    start: int | None
    """Where the definition starts in that file. None for a data file."""


class SuiteSurvey:
    """Knows which of the project's usual tests pass on the working tree, and what each reaches.

    A test *reaches* the functions that it calls and the data files that it opens. That misses what
    runs on import or in a subprocess, so it only says what to try first. Nothing runs until it is
    asked for.
    """

    def __init__(self, prover: Prover, today: Today) -> None:
        self._prover = prover
        self._today = today

    @cached_property
    def run(self) -> PytestResults:
        """The run of the whole suite, with its calls traced."""
        run = self._prover.run_suite(RunRequest([], watch="calls"))
        check_that_pytest_ran(run)
        return run

    @cached_property
    def passing(self) -> list[str]:
        """The tests that pass, in pytest's order."""
        return [node_id for node_id, outcome in self.run.tests.items() if outcome.has_passed]

    def reaching(self, variant: Variant) -> list[str]:
        """List the passing tests that reach something which the variant changes, quickest first."""
        changed: list[_Reached] = []
        for path in variant.paths:
            changed.append(_Reached(path, None))
            for line in self.changed_lines(variant, path):
                definition = self._today.definition_at(path, line)
                if definition:
                    changed.append(_Reached(path, definition.start))
        node_ids: list[str] = []
        for reached in dict.fromkeys(changed):
            node_ids += self._tests_by_reach.get(reached, [])
        return sorted(dict.fromkeys(node_ids), key=lambda node_id: self.run.tests[node_id].seconds)

    def changed_lines(self, variant: Variant, path: str) -> list[int]:
        """List today's lines of a file that the variant changes, counted from 1.

        Where it only inserts lines, the two beside them are listed.
        """
        if path not in variant.files:
            return []
        current = self._today.file(path).lines
        lines: list[int] = []
        for replaced in replacements(current, text_lines(variant.files[path])):
            if replaced.start < replaced.end:
                lines += range(replaced.start + 1, replaced.end + 1)
            else:
                lines += [replaced.start, replaced.start + 1]
        return lines

    @cached_property
    def _tests_by_reach(self) -> dict[_Reached, list[str]]:
        """The passing tests, under each definition and data file that they reach."""
        tests: dict[_Reached, list[str]] = {}
        for node_id in self.passing:
            outcome = self.run.tests[node_id]
            reach = {_Reached(path, None) for path in outcome.read if not path.endswith(".py")}
            for path, line in outcome.reached:
                definition = self._today.definition_at(path, line)
                if definition:
                    reach.add(_Reached(path, definition.start))
            for reached in reach:
                tests.setdefault(reached, []).append(node_id)
        return tests
