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
    """Write paragraphs: the counts, the unguarded fixes, the unnoticed parts, the unknown fixes."""
    paragraphs = [
        [audit.headline, audit.scope],
        list(_unguarded_lines(audit)),
        list(_unnoticed_part_lines(audit)),
        list(_unknown_lines(audit)),
    ]
    return as_paragraphs(paragraphs)


def _unguarded_lines(audit: AuditResult) -> Iterator[str]:
    fixes = audit.with_verdict("unguarded")
    if fixes:
        yield "Unguarded: each of these can be undone today, and no test fails."
    for fix in fixes:
        yield ""
        yield f"  {fix.short_commit}  {clip(fix.past.subject, _SUBJECT_WIDTH)}"
        yield f"{_MARGIN}{fix.place}: {fix.reason}"
        yield f"{_MARGIN}{fix.prove_command}"


def _unnoticed_part_lines(audit: AuditResult) -> Iterator[str]:
    fixes = [fix for fix in audit.with_verdict("guarded") if fix.unnoticed]
    if fixes:
        yield "Guarded, but no test notices these parts:"
    for fix in fixes:
        yield f"  {fix.short_commit}  {clip(fix.past.subject, _SUBJECT_WIDTH)}"
        for part in fix.unnoticed:
            yield f"{_MARGIN}{part}"


def _unknown_lines(audit: AuditResult) -> Iterator[str]:
    fixes = audit.with_verdict("unknown")
    if fixes:
        yield "Unknown:"
    for fix in fixes[:_MOST_UNKNOWN]:
        yield f"  {fix.short_commit}  {clip(fix.past.subject, _SUBJECT_WIDTH)}"
        yield f"{_MARGIN}{clip(fix.reason, _REASON_WIDTH)}"
    if len(fixes) > _MOST_UNKNOWN:
        yield f"  and {len(fixes) - _MOST_UNKNOWN:,} more, which --output=audit.html lists."
