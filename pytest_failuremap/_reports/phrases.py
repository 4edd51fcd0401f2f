"""The sentences that every format shares."""

from __future__ import annotations

from .._model.text import plural
from .._model.verdict import state_count
from .report import Report

STATUS_WORDS = {"passed": "Passed", "partial": "Partial run", "failed": "Failed"}


def explanation(report: Report) -> str:
    """What follows the status."""
    clauses = report.reasons
    if not clauses:
        clauses = [f"no check failed in {plural(len(report.verdicts), 'contract')}"]
        clauses += ["the gate passed"] if report.gate else []
    if waived := report.findings("waived"):
        clauses.append(f"{plural(len(waived), 'change')} waived")
    text = "; ".join(clauses)
    return f"{text[:1].upper()}{text[1:]}."


def verdict_line(report: Report) -> str:
    return f"{STATUS_WORDS[report.status]}. {explanation(report)}"


def extent(report: Report) -> str:
    paths, ignored = " ".join(report.scope.paths), " ".join(report.scope.ignored)
    return f"{paths}, ignoring {ignored}" if ignored else paths


def contract_counts(report: Report) -> str:
    total = plural(sum(report.states.values()), "contract")
    parts = [state_count(state, count) for state, count in report.states.items() if count]
    return f"{total}: {', '.join(parts)}" if parts else total


def check_counts(report: Report) -> str:
    counts = report.outcomes.items()
    return _counts("check", {outcome.replace("-", " "): count for outcome, count in counts})


def _counts(noun: str, counts: dict[str, int]) -> str:
    parts = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    return plural(sum(counts.values()), noun) + (f": {parts}" if parts else "")
