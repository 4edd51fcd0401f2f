"""Runs the whole suite once, and notes which tests reach which definitions."""

from __future__ import annotations

from functools import cached_property

from pytest_failuremap._kinds.regression.child.request import RunRequest
from pytest_failuremap._kinds.regression.diffs.files import Variant, text_lines
from pytest_failuremap._kinds.regression.diffs.sequences import replacements
from pytest_failuremap._kinds.regression.diffs.today import Today
from pytest_failuremap._kinds.regression.run.outcomes import PytestResults
from pytest_failuremap._kinds.regression.run.prover import Prover, check_that_pytest_ran


class SuiteSurvey:
    """The project's usual tests on the working tree. It runs nothing until it is asked.

    Reach misses what runs on import or in a subprocess, so it only says what to try first.
    """

    def __init__(self, prover: Prover, today: Today) -> None:
        self._prover = prover
        self._today = today

    @cached_property
    def run(self) -> PytestResults:
        run = self._prover.run_suite(RunRequest([], watch="calls"))
        check_that_pytest_ran(run)
        return run

    @cached_property
    def passing(self) -> list[str]:
        """The tests that pass, in pytest's order."""
        return list(filter(self.run.has_passed, self.run.tests))

    def reaching(self, variant: Variant) -> list[str]:
        """The passing tests that call a function or open a file that differs, quickest first."""
        found: dict[str, None] = {}
        for path in variant.paths:
            found.update(dict.fromkeys(self._by_place.get((path, None), ())))
            for line in self.changed_lines(variant, path):
                if definition := self._today.definition_at(path, line):
                    found.update(dict.fromkeys(self._by_place.get((path, definition.start), ())))
        return sorted(found, key=lambda node_id: self.run.tests[node_id].seconds)

    def changed_lines(self, variant: Variant, path: str) -> list[int]:
        """Today's lines that differ, counted from 1. Where lines are only added, those beside."""
        current = self._today.file(path).lines
        other = text_lines(variant.files[path]) if path in variant.files else current
        lines: list[int] = []
        for start, end, _, _ in replacements(current, other):
            lines += range(start + 1, end + 1) if start < end else (start, start + 1)
        return lines

    @cached_property
    def _by_place(self) -> dict[tuple[str, int | None], list[str]]:
        """The passing tests, by the path and start of each definition that they call.

        In place of a start, None stands for a data file that they open.
        """
        by_place: dict[tuple[str, int | None], list[str]] = {}
        for node_id in self.passing:
            outcome = self.run.tests[node_id]
            places: set[tuple[str, int | None]] = set()
            places.update((path, None) for path in outcome.read if not path.endswith(".py"))
            for path, line in outcome.reached:
                if definition := self._today.definition_at(path, line):
                    places.add((path, definition.start))
            for place in places:
                by_place.setdefault(place, []).append(node_id)
        return by_place
