"""What came of trying to prove a fix."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pytest_failuremap._files.rooted import RootedTree
from pytest_failuremap._kinds.regression.child.selectors import without_parameters
from pytest_failuremap._kinds.regression.diffs.files import Variant
from pytest_failuremap._kinds.regression.run.evidence import Evidence, Word
from pytest_failuremap._kinds.regression.run.outcomes import Failure, PytestResults
from pytest_failuremap._model.text import plural


@dataclass(frozen=True)
class Part:
    """One part of the fix, and what happened when it alone was taken out."""

    name: str
    path: str
    line: int
    buggy: Variant = field(default_factory=Variant)
    """The project without it."""
    catches: Mapping[str, Failure] = field(default_factory=dict)
    note: str = ""
    """Why a test's failure did not count, if one failed."""
    runs: Sequence[Part] = ()
    """Its runs of changed statements, each taken out alone, if it has several."""


@dataclass(frozen=True)
class Proof:
    """The evidence of the tests on a fix and on its parts."""

    tests: Mapping[str, Evidence]
    """By node id."""
    passing: PytestResults = field(default_factory=PytestResults)
    """The tests' run on the working tree."""
    fixed: RootedTree | None = None
    buggy: Variant = field(default_factory=Variant)
    """If a test catches the bug: the fixed side, and how the buggy one differs from it."""
    way: Literal["merged", "old code"] = "merged"
    parts: list[Part] = field(default_factory=list)
    obstacles: Mapping[str, str] = field(default_factory=dict)
    """By part, why it could not be taken out."""
    gone_tests: list[str] = field(default_factory=list)
    nothing_to_prove: str = ""
    """Why there is nothing to prove, if that is so."""
    needs_every_part: bool = False

    def with_word(self, word: Word) -> dict[str, Evidence]:
        return {node_id: found for node_id, found in self.tests.items() if found.word == word}

    @property
    def unnoticed(self) -> list[Part]:
        """The parts that no test notices, and such runs of statements in the other parts."""
        found = []
        for part in self.parts:
            found += [each for each in [part, *part.runs] if not each.catches]
        return found

    @property
    def is_proven(self) -> bool:
        if self.with_word("fails-with-fix") or (self.needs_every_part and self.unnoticed):
            return False
        return bool(self.with_word("catches"))

    @property
    def exit_code(self) -> int:
        needs_no_proof = self.nothing_to_prove and not self.with_word("fails-with-fix")
        return 0 if self.is_proven or needs_no_proof else 1

    @property
    def headline(self) -> str:
        if failing := self._count("fails-with-fix"):
            return f"Not proven: {_tests_that(failing, 'fails', 'fail')} with the fix."
        if self.nothing_to_prove:
            return f"Nothing to prove: {self.nothing_to_prove}."
        if not self.tests:
            return "Not proven: no test changed."
        if not (catching := self._count("catches")):
            return "Not proven: no test catches the bug."
        caught = f"{_tests_that(catching, 'catches', 'catch')} the bug"
        if self.is_proven:
            return f"Proven: {caught}."
        return f"Not proven: {caught}, but not every part of the fix is noticed."

    def to_json(self) -> dict[str, Any]:
        failures = {name: found.failure for name, found in self.tests.items() if found.failure}
        lines: dict[str, list[int]] = {}
        for part in self.unnoticed:
            lines.setdefault(part.name, []).append(part.line)
        words = {node_id: found.word for node_id, found in self.tests.items()}
        headlines = {node_id: failure.headline for node_id, failure in failures.items()}
        reasons = {node_id: found.reason for node_id, found in self.tests.items() if found.reason}
        return {
            "proven": self.is_proven,
            "tests": words,
            "unnoticed": list(lines),
            "unnoticed_lines": lines,
            "summary": self.headline,
            "failures": headlines,
            "reasons": reasons,
            "parts": [part.name for part in self.parts],
            "not_taken_out": dict(self.obstacles),
        }

    def _count(self, word: Word) -> int:
        return len(set(map(without_parameters, self.with_word(word))))


def _tests_that(count: int, verb: str, plural_verb: str) -> str:
    return f"{plural(count, 'test')} {verb if count == 1 else plural_verb}"
