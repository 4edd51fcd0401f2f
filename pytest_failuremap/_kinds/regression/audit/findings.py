"""What an audit found out about each past fix."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

from pytest_failuremap._kinds.regression.audit.past_fixes import PastFix
from pytest_failuremap._model.text import command, plural

FixVerdict = Literal["unguarded", "guarded", "unknown"]
VERDICTS: tuple[FixVerdict, ...] = ("unguarded", "guarded", "unknown")
"""The most urgent comes first."""


@dataclass
class AuditedFix:
    """What is known of one past fix. It is `unknown` until a run shows more.

    It is `guarded` if a test fails without it, and `unguarded` if the whole suite passes.
    """

    past: PastFix
    verdict: FixVerdict = "unknown"
    reason: str = "the audit stopped before it was judged"
    """Why it is unknown, or for an unguarded fix, whether any test runs its lines."""
    path: str = ""
    line: int = 1
    """With `path`, where its first part is today."""
    parts: list[str] = field(default_factory=list)
    """The definitions and files that it changed, such as `shop/cart.py:Cart.add`."""
    unnoticed: list[str] = field(default_factory=list)
    """The parts that can be undone alone with no test of the whole suite failing."""
    tests: list[str] = field(default_factory=list)
    """The tests that were seen to catch it."""
    failure: str = ""
    """How the first of them failed."""
    way: str = ""
    """Where it was caught: "merged" for today's code, or "old code" for its own in its place."""
    diff: str = ""
    """What puts the bug back."""
    saved: str = ""
    """The contract that `--save` wrote."""

    @property
    def short_commit(self) -> str:
        return self.past.commit[:7]

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.path else ""

    @property
    def prove_command(self) -> str:
        """The command that checks whether a new test catches its bug."""
        return command("failuremap", "prove", f"--commit={self.past.commit[:12]}", "--test=NODEID")

    def give_up(self, reason: str) -> None:
        """Leave it `unknown`, for this reason."""
        self.verdict = "unknown"
        self.reason = reason

    def to_json(self) -> dict[str, Any]:
        return {
            "commit": self.past.commit,
            "subject": self.past.subject,
            "verdict": self.verdict,
            "tests": self.tests,
            "parts": self.parts,
            "unnoticed": self.unnoticed,
            "reason": self.reason,
            "failure": self.failure,
            "way": self.way,
            "diff": self.diff,
            "date": self.past.date,
            "path": self.path,
            "line": self.line,
            "saved": self.saved or None,
        }


@dataclass
class AuditResult:
    """The fixes of one audit, the newest first, as far as it has got."""

    revisions: str
    """The range of commits, as the user gave it."""
    fixes: list[AuditedFix] = field(default_factory=list)
    without_code: int = 0
    """How many commits say that they are fixes, and change no code."""
    passing_tests: int = 0
    failing_tests: int = 0
    """How many tests fail on the working tree, and so were left out."""
    is_interrupted: bool = False

    def with_verdict(self, verdict: FixVerdict) -> list[AuditedFix]:
        return [fix for fix in self.fixes if fix.verdict == verdict]

    @property
    def has_judged(self) -> bool:
        """Whether any fix was found to be guarded or unguarded."""
        return any(fix.verdict != "unknown" for fix in self.fixes)

    @property
    def headline(self) -> str:
        """The count of each verdict, as a sentence."""
        counts = Counter(fix.verdict for fix in self.fixes)
        phrases = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in VERDICTS)
        noun = "past fix" if len(self.fixes) == 1 else "past fixes"
        start = "Stopped early. " if self.is_interrupted else ""
        return f"{start}{len(self.fixes):,} {noun}: {phrases}."

    @property
    def scope(self) -> str:
        """Sentences on what was run, and what was passed over."""
        sentences = [f"Judged by {plural(self.passing_tests, 'passing test')}."]
        if self.failing_tests:
            failing = plural(self.failing_tests, "failing test")
            sentences.append(f"Left out {failing}.")
        if self.without_code:
            sentences.append(f"Passed over {plural(self.without_code, 'commit')} with no code.")
        return " ".join(sentences)

    def to_json(self) -> dict[str, Any]:
        return {
            "fixes": [fix.to_json() for fix in self.fixes],
            "summary": self.headline,
            "range": self.revisions,
            "commits_without_code": self.without_code,
            "passing_tests": self.passing_tests,
            "failing_tests": self.failing_tests,
            "interrupted": self.is_interrupted,
        }
