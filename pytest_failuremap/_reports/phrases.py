"""The sentences that every format shares."""

from __future__ import annotations

from pytest_failuremap._model.text import plural
from pytest_failuremap._model.verdict import STATE_WORDS, Verdict, state_count

from .report import Report

STATUS_WORDS = {"passed": "Passed", "partial": "Partial run", "failed": "Failed"}
_CAUSES = {"bug-is-back": "the bug is back", "stale": "stale"}


def explanation(report: Report) -> str:
    """Write the sentence that follows the status."""
    clauses = report.reasons
    if not clauses:
        clauses.append(f"no check failed in {plural(len(report.verdicts), 'contract')}")
        if report.gate:
            clauses.append("the gate passed")
    waived = report.findings("waived")
    if waived:
        clauses.append(f"{plural(len(waived), 'change')} waived")
    if report.warnings:
        clauses.append(plural(len(report.warnings), "warning"))
    text = "; ".join(clauses)
    return f"{text[:1].upper()}{text[1:]}."


def verdict_line(report: Report) -> str:
    """Write the status and its explanation on one line."""
    return f"{STATUS_WORDS[report.status]}. {explanation(report)}"


def state_word(report: Report, verdict: Verdict) -> str:
    """Name a contract's state, or say that only the gate objects to it."""
    if report.shown_state(verdict) != verdict.state:
        return "failing the gate"
    return STATE_WORDS[verdict.state]


def cause(verdict: Verdict) -> str:
    """Say whether a contract's bug is back, or the contract is stale. Empty if neither."""
    statuses = {result.status for result in verdict.results.values()}
    for status, words in _CAUSES.items():
        if status in statuses:
            return words
    return ""


def extent(report: Report) -> str:
    """Say which paths were run."""
    paths = " ".join(report.scope.paths)
    ignored = " ".join(report.scope.ignored)
    return f"{paths}, ignoring {ignored}" if ignored else paths


def contract_counts(report: Report) -> str:
    """Count the contracts by state: `3 contracts: 1 failing, 2 open`."""
    total = plural(len(report.verdicts), "contract")
    parts = [state_count(state, count) for state, count in report.shown_states.items() if count]
    return f"{total}: {', '.join(parts)}" if parts else total


def check_counts(report: Report) -> str:
    """Count the checks by outcome: `5 checks: 1 failed, 4 passed`."""
    total = plural(sum(report.outcomes.values()), "check")
    outcomes = report.outcomes.items()
    parts = [f"{count:,} {outcome.replace('-', ' ')}" for outcome, count in outcomes if count]
    return f"{total}: {', '.join(parts)}" if parts else total
