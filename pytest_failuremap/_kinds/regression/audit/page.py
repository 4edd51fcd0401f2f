"""Writes an audit as one HTML file that loads nothing: the past fixes, by source file."""

from __future__ import annotations

from collections.abc import Iterator
from importlib.resources import files

from pytest_failuremap._kinds.regression.audit.findings import VERDICTS, AuditedFix, AuditResult
from pytest_failuremap._reports.page.template import render_page, report_asset

_MOST_DIFF_LINES = 400
_TONES = {"unguarded": "failing", "guarded": "holds", "unknown": "open"}
"""The report's class for the colour and sign of each verdict."""


def page_pieces(audit: AuditResult) -> Iterator[str]:
    """Yield the text of the page, piece by piece."""
    styles = [report_asset("base.css"), report_asset("code.css"), _asset("audit.css")]
    scripts = [report_asset("dom.js"), report_asset("command.js"), _asset("audit.js")]
    return render_page(
        _asset("audit.html.jinja"),
        styles,
        scripts,
        audit=audit,
        files=_by_file(audit),
        tones=_TONES,
        diff_rows=_diff_rows,
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _by_file(audit: AuditResult) -> list[tuple[str, list[AuditedFix]]]:
    """Group the fixes by file. Unguarded fixes come first, and so do the files with the most."""
    groups: dict[str, list[AuditedFix]] = {}
    for fix in sorted(audit.fixes, key=lambda fix: VERDICTS.index(fix.verdict)):
        groups.setdefault(fix.path or "Not read", []).append(fix)

    def urgency(path: str) -> tuple[int, int, str]:
        unguarded = sum(fix.verdict == "unguarded" for fix in groups[path])
        return -unguarded, VERDICTS.index(groups[path][0].verdict), path

    return [(path, groups[path]) for path in sorted(groups, key=urgency)]


def _diff_rows(diff: str) -> Iterator[tuple[str, str]]:
    """Yield the CSS class and the text of each line of a diff, up to a limit."""
    lines = diff.rstrip("\n").split("\n")
    for line in lines[:_MOST_DIFF_LINES]:
        if line.startswith(("--- ", "+++ ", "@@", "diff ")):
            yield "hunk", line
        elif line.startswith("+"):
            yield "added", line
        elif line.startswith("-"):
            yield "removed", line
        else:
            yield "", line or " "
    if len(lines) > _MOST_DIFF_LINES:
        yield "hunk", f"... and {len(lines) - _MOST_DIFF_LINES:,} more lines"
