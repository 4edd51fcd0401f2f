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
    """One part of the fix, and what happened when it alone was taken out.

    A *part* is what the fix did to one definition, or to one file that is not Python. It is
    *noticed* if a test fails without it.
    """

    name: str
    """Such as `shop/cart.py:Cart.add`."""
    path: str
    line: int
    buggy: Variant = field(default_factory=Variant)
    """The project without it."""
    catches: Mapping[str, Failure] = field(default_factory=dict)
    """By node id, how each test that notices it failed."""
    note: str = ""
    """Why it is unnoticed, if a test's failure did not count or no test loads its file."""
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
    """The project with the fix. None unless a test catches the bug."""
    buggy: Variant = field(default_factory=Variant)
    """How the project in which that test failed differs from `fixed`."""
    way: Literal["merged", "old code"] = "merged"
    """Whether the fix was taken out of today's code, or out of its own code put in its place."""
    parts: list[Part] = field(default_factory=list)
    obstacles: Mapping[str, str] = field(default_factory=dict)
    """By part, why it could not be taken out."""
    gone_tests: list[str] = field(default_factory=list)
    """The tests that came with an earlier fix, and no longer exist."""
    nothing_to_prove: str = ""
    """Why there is nothing to prove, if that is so."""
    needs_every_part: bool = False
    """Whether `--every-part` was given, so that an unnoticed part fails the proof."""

    def with_word(self, word: Word) -> dict[str, Evidence]:
        """Return the evidence of the tests that got this word, by node id."""
        return {node: evidence for node, evidence in self.tests.items() if evidence.word == word}

    @property
    def unnoticed(self) -> list[Part]:
        """The parts, and the runs of statements within parts, that no test notices."""
        return [part for part in self.parts_and_runs if not part.catches]

    @property
    def parts_and_runs(self) -> list[Part]:
        """Each part, followed by its runs of statements."""
        flattened = []
        for part in self.parts:
            flattened += [part, *part.runs]
        return flattened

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
        """The verdict, as one sentence."""
        failing = self._count_functions("fails-with-fix")
        if failing:
            return f"Not proven: {_tests_that(failing, 'fails', 'fail')} with the fix."
        if self.nothing_to_prove:
            return f"Nothing to prove: {self.nothing_to_prove}."
        if not self.tests:
            return "Not proven: no test changed."
        catching = self._count_functions("catches")
        if not catching:
            return "Not proven: no test catches the bug."
        caught = f"{_tests_that(catching, 'catches', 'catch')} the bug"
        if self.is_proven:
            return f"Proven: {caught}."
        return f"Not proven: {caught}, but not every part of the fix is noticed."

    def to_json(self) -> dict[str, Any]:
        words = {}
        failures = {}
        reasons = {}
        for node_id, evidence in self.tests.items():
            words[node_id] = evidence.word
            if evidence.failure:
                failures[node_id] = evidence.failure.headline
            if evidence.reason:
                reasons[node_id] = evidence.reason
        unnoticed_lines: dict[str, list[int]] = {}
        for part in self.unnoticed:
            unnoticed_lines.setdefault(part.name, []).append(part.line)
        return {
            "proven": self.is_proven,
            "tests": words,
            "unnoticed": list(unnoticed_lines),
            "unnoticed_lines": unnoticed_lines,
            "summary": self.headline,
            "failures": failures,
            "reasons": reasons,
            "parts": [part.name for part in self.parts],
            "not_taken_out": dict(self.obstacles),
        }

    def _count_functions(self, word: Word) -> int:
        """Count the tests that got this word. All parameters of one function count as one."""
        return len({without_parameters(node_id) for node_id in self.with_word(word)})


def _tests_that(count: int, verb: str, plural_verb: str) -> str:
    """Make a phrase such as "1 test fails" or "2 tests fail"."""
    return f"{plural(count, 'test')} {verb if count == 1 else plural_verb}"
