"""Writes an audit as Markdown."""

from __future__ import annotations

from collections.abc import Iterator

from pytest_failuremap._kinds.regression.audit.findings import AuditedFix, AuditResult
from pytest_failuremap._reports.markdown_escape import code, prose


def markdown_lines(audit: AuditResult) -> Iterator[str]:
    """Yield the counts and a table for each verdict, the most urgent first, as it may be cut."""
    yield f"## Audit of past fixes\n\n**{prose(audit.headline)}** {prose(audit.scope)}\n"

    unguarded = audit.with_verdict("unguarded")
    if unguarded:
        yield "\n### Unguarded\n\nEach of these can be undone today, and no test fails.\n\n"
        yield "| Commit | Fix | Place | To check a new test |\n|---|---|---|---|\n"
        for fix in unguarded:
            yield _row(fix, f"{code(fix.place)}<br>{prose(fix.reason)}", code(fix.prove_command))

    guarded = audit.with_verdict("guarded")
    if guarded:
        yield "\n### Guarded\n\n| Commit | Fix | Caught by | Parts that no test notices |\n"
        yield "|---|---|---|---|\n"
        for fix in guarded:
            unnoticed = "<br>".join(code(part) for part in fix.unnoticed)
            yield _row(fix, code(fix.tests[0]), unnoticed)

    unknown = audit.with_verdict("unknown")
    if unknown:
        yield "\n### Unknown\n\n| Commit | Fix | Why |\n|---|---|---|\n"
        for fix in unknown:
            yield _row(fix, prose(fix.reason))


def _row(fix: AuditedFix, *more_cells: str) -> str:
    """Make a table's row that starts with the fix's commit and subject."""
    cells = [code(fix.short_commit), prose(fix.past.subject), *more_cells]
    return f"| {' | '.join(cells)} |\n"
