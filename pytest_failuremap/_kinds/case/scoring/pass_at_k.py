"""Counts of results, and the unbiased pass@k."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...._model.text import plural
from .score import UNJUDGED
from .task import ScoringTask


@dataclass(slots=True)
class _Count:
    subject: ScoringTask
    samples: int = 0
    judged: int = 0
    passed: int = 0


def pass_at_k(judged: int, passed: int, k: int) -> float:
    """The chance that k samples, drawn without replacement, hold one that passed."""
    return 1 - math.comb(judged - passed, k) / math.comb(judged, k)


class Tally:
    def __init__(self) -> None:
        self.statuses: Counter[str] = Counter()
        self.reused = 0
        self._counts: dict[str, _Count] = {}
        self._unjudged: dict[str, dict[str, Any]] = {}

    def add(self, subject: ScoringTask, status: str, message: str) -> None:
        if subject.id not in self._counts:
            self._counts[subject.id] = _Count(subject)
        count = self._counts[subject.id]
        self.statuses[status] += 1
        count.samples += 1
        count.passed += status == "passed"
        count.judged += status not in UNJUDGED
        if status in UNJUDGED:
            first = {"status": status, "message": message, "samples": 0}
            self._unjudged.setdefault(subject.id, first)["samples"] += 1

    def summary(self, ks: Sequence[int], case_count: int) -> dict[str, Any]:
        counts = list(self._counts.values())
        return {
            "version": 1,
            "cases": case_count,
            **_figures(counts, ks),
            "statuses": dict(sorted(self.statuses.items(), key=lambda pair: (-pair[1], pair[0]))),
            "unjudged": self._unjudged,
            "by_category": _grouped(counts, "category", ks),
            "by_family": _grouped(counts, "family", ks),
        }


def _grouped(counts: list[_Count], field: str, ks: Sequence[int]) -> dict[str, Any]:
    groups: dict[str, list[_Count]] = {}
    for count in counts:
        if name := getattr(count.subject, field):
            groups.setdefault(name, []).append(count)
    return {name: _figures(groups[name], ks) for name in sorted(groups)}


def _figures(counts: list[_Count], ks: Sequence[int]) -> dict[str, Any]:
    """An unjudged sample counts neither way, and a case with no other is left out."""
    judged = [count for count in counts if count.judged]
    reasons = {str(k): reason for k in ks if (reason := _why_unavailable(judged, k))}
    return {
        "cases_attempted": len(counts),
        "cases_judged": len(judged),
        "samples": sum(count.samples for count in counts),
        "samples_judged": sum(count.judged for count in counts),
        "samples_passed": sum(count.passed for count in counts),
        "pass_at_k": {str(k): None if str(k) in reasons else _mean(judged, k) for k in ks},
        "unavailable": reasons,
    }


def _mean(counts: list[_Count], k: int) -> float:
    return math.fsum(pass_at_k(count.judged, count.passed, k) for count in counts) / len(counts)


def _why_unavailable(counts: list[_Count], k: int) -> str:
    if not counts:
        return "no sample could be judged"
    short = [count for count in counts if count.judged < k]
    if not short:
        return ""
    least = min(short, key=lambda count: count.judged)
    noun = "sample" if least.judged == least.samples else "judged sample"
    others = f", and so have {plural(len(short) - 1, 'other case')}" * (len(short) > 1)
    return f"{least.subject.id} has fewer than {k} {noun}s (only {least.judged}){others}"
