"""The gate's verdict as lines of text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from pytest_failuremap._model.gate_result import Finding, GateVerdict
from pytest_failuremap._model.text import clip, one_line, plural

_MOST_SHOWN = {"fails": 50, "waived": 50, "warning": 10, "good": 10}
_COLOURS = {"fails": "red", "waived": "yellow", "warning": "yellow", "good": "green"}


def verdict_lines(verdict: GateVerdict) -> Iterator[tuple[str, str]]:
    """Yield each line with its colour, if it has one. The last line gives the outcome."""
    for effect, most in _MOST_SHOWN.items():
        findings = [finding for finding in verdict.findings if finding.effect == effect]
        for line, colour in _finding_lines(findings[:most]):
            yield one_line(line), colour
        if len(findings) > most:
            yield f"{effect:<7} ... and {len(findings) - most:,} more", _COLOURS[effect]

    against = one_line(f"against {verdict.ref} (merge base {verdict.base[:10]})")
    failing = sum(finding.effect == "fails" for finding in verdict.findings)
    waived = {finding.id for finding in verdict.findings if finding.effect == "waived"}
    if failing:
        yield f"The gate failed {against}, for {plural(failing, 'reason')}.", "red"
    elif waived:
        yield f"The gate passed {against}, with {plural(len(waived), 'waiver')}.", "yellow"
    else:
        yield f"The gate passed {against}.", "green"


def _finding_lines(findings: Sequence[Finding]) -> Iterator[tuple[str, str]]:
    """Yield each finding's line and colour. Neighbours with one remedy get it once, after them."""
    for (effect, remedy), group in groupby(findings, attrgetter("effect", "remedy")):
        for finding in group:
            text = f"{finding.id}: {finding.text}" if finding.id else finding.text
            yield f"{effect:<7} {clip(text, 400)}", _COLOURS[effect]
        if remedy:
            label = "reason" if effect == "waived" else "remedy"
            yield f"        {label}: {remedy}", ""
