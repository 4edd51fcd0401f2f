"""Writes an audit for the terminal."""

from __future__ import annotations

from collections.abc import Iterator

from pytest_failuremap._kinds.regression.audit.findings import AuditResult
from pytest_failuremap._kinds.regression.prove.terminal import as_paragraphs
from pytest_failuremap._model.text import clip

_SUBJECT_WIDTH = 88
_REASON_WIDTH = 200
_MOST_UNKNOWN = 5
_MARGIN = " " * 11


def terminal_text(audit: AuditResult) -> str:
    """Paragraphs: the counts, the unguarded fixes, the unnoticed parts, and the unknown fixes."""
    paragraphs = [
        [audit.headline, audit.scope],
        list(_unguarded(audit)),
        list(_unnoticed_parts(audit)),
        list(_unknown(audit)),
    ]
    return as_paragraphs(paragraphs)


def _unguarded(audit: AuditResult) -> Iterator[str]:
    if fixes := audit.with_verdict("unguarded"):
        yield "Unguarded: each of these can be undone today, and no test fails."
    for fix in fixes:
        yield ""
        yield f"  {fix.short_commit}  {clip(fix.past.subject, _SUBJECT_WIDTH)}"
        yield f"{_MARGIN}{fix.place}: {fix.reason}"
        yield f"{_MARGIN}{fix.prove_command}"


def _unnoticed_parts(audit: AuditResult) -> Iterator[str]:
    fixes = [fix for fix in audit.with_verdict("guarded") if fix.unnoticed]
    if fixes:
        yield "Guarded, but no test notices these parts:"
    for fix in fixes:
        yield f"  {fix.short_commit}  {clip(fix.past.subject, _SUBJECT_WIDTH)}"
        yield from (f"{_MARGIN}{part}" for part in fix.unnoticed)


def _unknown(audit: AuditResult) -> Iterator[str]:
    if fixes := audit.with_verdict("unknown"):
        yield "Unknown:"
    for fix in fixes[:_MOST_UNKNOWN]:
        yield f"  {fix.short_commit}  {clip(fix.past.subject, _SUBJECT_WIDTH)}"
        yield f"{_MARGIN}{clip(fix.reason, _REASON_WIDTH)}"
    if len(fixes) > _MOST_UNKNOWN:
        yield f"  and {len(fixes) - _MOST_UNKNOWN:,} more, which --output=audit.html lists."
