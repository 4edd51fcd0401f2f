"""The pull-request summary: the verdict first, then as much as fits, most urgent first."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pytest_failuremap._model.failure_text import failure_text
from pytest_failuremap._model.gate_result import Finding
from pytest_failuremap._model.text import plural, tallied
from pytest_failuremap._model.verdict import STATE_WORDS, Verdict

from .markdown_escape import block, code, prose
from .phrases import (
    STATUS_WORDS,
    cause,
    check_counts,
    contract_counts,
    explanation,
    extent,
    state_word,
)
from .report import Report

MOST_BYTES = 60_000
"""A comment may have 65,536 characters. This leaves room for whatever posts it."""

_SIGNS = {"passed": "✅", "partial": "🟡", "failed": "❌"}
_CHECKS_SHOWN = 3
_LINES_SHOWN = 16
_MOST_ENTRIES = 100
_FRAME_BYTES = 400
"""Room for a section's heading, and for the line that says how much was left out."""


@dataclass(frozen=True)
class _Section:
    """A heading with a list, of which only as much is written as fits."""

    title: str
    count: int
    entries: Iterable[str]
    opening: str = ""
    """What stands before the first entry, such as a table's header."""
    folded: bool = False
    """Whether the reader must click to open it."""


def render(report: Report, most_bytes: int = MOST_BYTES) -> Iterator[str]:
    """Yield the summary in pieces, which together have at most `most_bytes`."""
    top = _top(report)
    yield top
    sections = [section for section in _sections(report) if section.count]
    room = most_bytes - len(top.encode())
    for index, section in enumerate(sections):
        share = room
        later = len(sections) - index - 1
        if later:
            # Half of what is left, so that a flood of failures cannot push the waivers out.
            share = (room - later * _FRAME_BYTES) // 2
        text = _section(section, share)
        room -= len(text.encode())
        yield text


def _top(report: Report) -> str:
    """Write the verdict and the counts."""
    status = report.status
    lines = [
        f"## {_SIGNS[status]} Failure map: {STATUS_WORDS[status].lower()}",
        "",
        f"**{prose(explanation(report))}**",
        "",
        f"- {contract_counts(report)}",
        f"- {check_counts(report)}",
    ]
    if report.bugs_caught:
        lines.append(f"- {plural(report.bugs_caught, 'known bug')} caught")
    if report.scope.paths:
        lines.append(f"- Ran {code(extent(report))}")
    gate = report.gate
    if gate:
        base = f", at the merge base {code(gate.base[:12])}" if gate.base else ""
        lines.append(f"- Gated against {code(gate.ref)}{base}")
    return "\n".join(lines) + "\n"


def _sections(report: Report) -> Iterator[_Section]:
    """Yield the sections, most urgent first. An entry is written only when it is asked for."""

    def listing(title: str, findings: list[Finding], label: str = "Note") -> _Section:
        return _Section(title, len(findings), (_finding(finding, label) for finding in findings))

    yield listing("The gate objects", report.findings("fails"), "Remedy")
    yield listing("⚠️ Waived", report.findings("waived"), "Reason")
    failing = [verdict for verdict in report.verdicts if verdict.failed]
    yield _Section("Failing contracts", len(failing), (_failure(verdict) for verdict in failing))
    others = report.other_failures
    yield _Section("Other failures", len(others), (f"- {code(name)}\n" for name in others))
    yield listing("⚠️ Warnings", report.warnings)
    yield listing("Good news", report.findings("good"))

    urgency = list(STATE_WORDS)
    ranked = sorted(report.verdicts, key=lambda verdict: urgency.index(report.shown_state(verdict)))
    rows = (_row(report, verdict) for verdict in ranked)
    header = "| State | Contract | Title | Checks |\n|---|---|---|---|\n"
    yield _Section("All contracts", len(ranked), rows, header, folded=True)


def _section(section: _Section, room: int) -> str:
    """Write a section, with as many entries as fit in `room` bytes."""
    shown: list[str] = []
    room -= _FRAME_BYTES
    for entry in section.entries:
        room -= len(entry.encode())
        if room < 0 or len(shown) == _MOST_ENTRIES:
            break
        shown.append(entry)
    body = ""
    if shown:
        body = (section.opening + "".join(shown)).rstrip("\n") + "\n"
    left = section.count - len(shown)
    if left:
        body += f"\n*{left:,} more did not fit. The JSON and HTML reports have them all.*\n"
    title = f"{section.title} ({section.count:,})"
    if section.folded:
        return f"\n<details><summary>{title}</summary>\n\n{body}\n</details>\n"
    return f"\n### {title}\n\n{body}"


def _finding(finding: Finding, label: str) -> str:
    """Write a finding as an item of a list. `label` stands before its remedy."""
    subject = code(finding.id) if finding.id else "This run"
    entry = f"- {subject}: {prose(finding.text)}"
    if finding.path not in finding.text:  # also false if it has no path
        place = code(f"{finding.path}:{finding.line}")
        entry += f" ({place})"
    if finding.remedy:
        entry += f"\n  - {label}: {prose(finding.remedy)}"
    return entry + "\n"


def _failure(verdict: Verdict) -> str:
    """Write a failing contract, with its first few failed checks."""
    info = verdict.info
    failed = failed_checks(verdict)
    lines = []
    for text in failed[:_CHECKS_SHOWN]:
        lines += _shortened(text.split("\n"))
    if len(failed) > _CHECKS_SHOWN:
        lines.append(f"... and {plural(len(failed) - _CHECKS_SHOWN, 'more failed check')}")
    title = f": {prose(info.title)}" if info.title else ""
    place = code(f"{info.path}:{info.line}")
    subject = f"Contract {code(info.id)}{title} ({place})" if info.kind else f"Input {place}"
    return f"{subject}\n\n{block(lines)}\n\n"


def failed_checks(verdict: Verdict) -> list[str]:
    """Write each failed check as the terminal shows it."""
    texts = []
    for check_id in verdict.info.check_ids:
        result = verdict.results.get(check_id)
        if result and result.outcome == "failed":
            texts.append(failure_text(verdict.info, check_id, result))
    return texts


def _shortened(lines: list[str]) -> list[str]:
    """Cut lines from the middle, since the last two are the remedy and the command to rerun."""
    if len(lines) <= _LINES_SHOWN:
        return lines
    return [*lines[: _LINES_SHOWN - 3], "  ...", *lines[-2:]]


def _row(report: Report, verdict: Verdict) -> str:
    """Write a contract's row in the table of all contracts."""
    info = verdict.info
    tally = "".join(f", {prose(entry)}" for entry in tallied(verdict.tally))
    checks = f"{len(verdict.results):,} run{tally}"
    state = state_word(report, verdict)
    reason = cause(verdict)
    if reason:
        state += f": {reason}"
    cells = (state, code(info.id), prose(info.title), checks)
    return f"| {' | '.join(cells)} |\n"
