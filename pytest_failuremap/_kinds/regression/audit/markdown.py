"""Writes an audit as Markdown: the counts, then as much as fits, the most urgent first."""

from __future__ import annotations

from collections.abc import Iterator

from pytest_failuremap._kinds.regression.audit.findings import AuditedFix, AuditResult
from pytest_failuremap._reports.markdown_escape import code, prose


def markdown_lines(audit: AuditResult) -> Iterator[str]:
    yield f"## Audit of past fixes\n\n**{prose(audit.headline)}** {prose(audit.scope)}\n"
    if fixes := audit.with_verdict("unguarded"):
        yield "\n### Unguarded\n\nEach of these can be undone today, and no test fails.\n\n"
        yield "| Commit | Fix | Place | To check a new test |\n|---|---|---|---|\n"
        for fix in fixes:
            yield _row(fix, f"{code(fix.place)}<br>{prose(fix.reason)}", code(fix.prove_command))
    if fixes := audit.with_verdict("guarded"):
        yield "\n### Guarded\n\n| Commit | Fix | Caught by | Parts that no test notices |\n"
        yield "|---|---|---|---|\n"
        for fix in fixes:
            yield _row(fix, code(fix.tests[0]), "<br>".join(map(code, fix.unnoticed)))
    if fixes := audit.with_verdict("unknown"):
        yield "\n### Unknown\n\n| Commit | Fix | Why |\n|---|---|---|\n"
        for fix in fixes:
            yield _row(fix, prose(fix.reason))


def _row(fix: AuditedFix, *cells: str) -> str:
    return f"| {' | '.join([code(fix.short_commit), prose(fix.past.subject), *cells])} |\n"
