"""What came of trying to prove a fix."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...._model.text import plural
from ..diffs.files import Files
from ..run.evidence import Evidence, Word
from ..run.outcomes import Failure
from ..suite.fingerprint import without_parameters


@dataclass(frozen=True)
class Part:
    """One part of the fix, and what happened when it alone was taken out."""

    name: str
    path: str
    line: int
    files: Files
    """The project without it."""
    catches: Mapping[str, Failure] = field(default_factory=dict)
    note: str = ""
    """Why a test's failure did not count, if one failed."""


@dataclass(frozen=True)
class Proof:
    tests: Mapping[str, Evidence]
    """By node id."""
    files: Files = field(default_factory=dict)
    """The project without the fix."""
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
        return [part for part in self.parts if not part.catches]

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
        return {
            "proven": self.is_proven,
            "tests": {node_id: found.word for node_id, found in self.tests.items()},
            "unnoticed": [part.name for part in self.unnoticed],
            "summary": self.headline,
            "failures": {node_id: failure.headline for node_id, failure in failures.items()},
            "reasons": {name: found.reason for name, found in self.tests.items() if found.reason},
            "parts": [part.name for part in self.parts],
            "not_taken_out": dict(self.obstacles),
        }

    def _count(self, word: Word) -> int:
        return len(set(map(without_parameters, self.with_word(word))))


def _tests_that(count: int, verb: str, plural_verb: str) -> str:
    return f"{plural(count, 'test')} {verb if count == 1 else plural_verb}"
