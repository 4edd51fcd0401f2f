"""Counts results, and works out the unbiased pass@k."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pytest_failuremap._kinds.case.scoring.score import UNJUDGED
from pytest_failuremap._kinds.case.scoring.task import ScoringTask
from pytest_failuremap._model.text import plural

_LEAST_AGREEMENT = 0.5
"""A passing sample that agrees less with the known repair is suspected of being a lookup table."""
_MISSING_KINDS = ("package", "withheld")


class Counted(NamedTuple):
    """The fields of a result that the summary needs."""

    status: str
    message: str
    missing: Mapping[str, str]
    agreement: float | None

    @classmethod
    def of(cls, result: Mapping[str, Any]) -> Counted:
        """Take the fields from a parsed line of the results file.

        A line also keeps the sample's own fields. Where scoring wrote no `missing` or `agreement`,
        such a field may be the sample's and hold anything, so their types are checked.
        """
        missing = {}
        given = result.get("missing")
        if isinstance(given, dict):
            missing = {kind: str(given[kind]) for kind in _MISSING_KINDS if kind in given}
        agreement = result.get("agreement")
        if not isinstance(agreement, int | float):
            agreement = None
        return cls(result["status"], result["message"], missing, agreement)


@dataclass(slots=True)
class _CaseCount:
    """The samples of one case."""

    task: ScoringTask
    samples: int = 0
    judged: int = 0
    passed: int = 0


def pass_at_k(judged: int, passed: int, k: int) -> float:
    """Return the chance that k samples, drawn without replacement, hold one that passed."""
    return 1 - math.comb(judged - passed, k) / math.comb(judged, k)


class Tally:
    """Counts the results of a run as they come."""

    def __init__(self, *, is_probing: bool = False) -> None:
        self.reused = 0
        """How many results came from an earlier run. The caller counts these."""
        self._is_probing = is_probing
        self._statuses: Counter[str] = Counter()
        self._counts: dict[str, _CaseCount] = {}
        self._unjudged: dict[str, dict[str, Any]] = {}
        self._missing: dict[str, Counter[str]] = {kind: Counter() for kind in _MISSING_KINDS}
        self._suspect: list[dict[str, Any]] = []
        self._unprobed = 0
        """How many passing samples have no `agreement`."""

    def add(self, task: ScoringTask, line: int, result: Counted) -> None:
        """Count the result for the sample on this line of the samples file."""
        if task.id not in self._counts:
            self._counts[task.id] = _CaseCount(task)
        count = self._counts[task.id]
        count.samples += 1
        self._statuses[result.status] += 1
        if result.status in UNJUDGED:
            first = {"status": result.status, "message": result.message, "samples": 0}
            self._unjudged.setdefault(task.id, first)["samples"] += 1
            return
        count.judged += 1
        for kind, name in result.missing.items():
            self._missing[kind][name] += 1
        if result.status == "passed":
            count.passed += 1
            if result.agreement is None:
                self._unprobed += 1
            elif result.agreement < _LEAST_AGREEMENT:
                suspect = {"task_id": task.id, "line": line, "agreement": result.agreement}
                self._suspect.append(suspect)

    def summary(self, ks: Sequence[int], case_count: int) -> dict[str, Any]:
        """Return the run's figures, as `--summary` writes them. `ks` are the k of pass@k."""
        counts = list(self._counts.values())
        summary = {
            "version": 1,
            "cases": case_count,
            **_figures(counts, ks),
            "statuses": _commonest_first(self._statuses),
            "unjudged": self._unjudged,
            "missing": {kind: _commonest_first(names) for kind, names in self._missing.items()},
            "by_category": _figures_by(counts, "category", ks),
            "by_family": _figures_by(counts, "family", ks),
        }
        if self._is_probing:
            summary.update(suspect=self._suspect, samples_unprobed=self._unprobed)
        return summary


def _commonest_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))


def _figures_by(counts: list[_CaseCount], field: str, ks: Sequence[int]) -> dict[str, Any]:
    """Work out the figures for each `category` or `family`. A case that has none is left out."""
    groups: dict[str, list[_CaseCount]] = {}
    for count in counts:
        name = getattr(count.task, field)
        if name:
            groups.setdefault(name, []).append(count)
    return {name: _figures(groups[name], ks) for name in sorted(groups)}


def _figures(counts: list[_CaseCount], ks: Sequence[int]) -> dict[str, Any]:
    """Work out the totals and pass@k of some cases. pass@k leaves out samples with no verdict."""
    judged = [count for count in counts if count.judged]
    rates: dict[str, float | None] = {}
    reasons: dict[str, str] = {}
    for k in ks:
        reason = _why_unavailable(judged, k)
        if reason:
            rates[str(k)] = None
            reasons[str(k)] = reason
        else:
            rates[str(k)] = _mean_pass_at_k(judged, k)
    return {
        "cases_attempted": len(counts),
        "cases_judged": len(judged),
        "samples": sum(count.samples for count in counts),
        "samples_judged": sum(count.judged for count in counts),
        "samples_passed": sum(count.passed for count in counts),
        "pass_at_k": rates,
        "unavailable": reasons,
    }


def _mean_pass_at_k(counts: list[_CaseCount], k: int) -> float:
    return math.fsum(pass_at_k(count.judged, count.passed, k) for count in counts) / len(counts)


def _why_unavailable(counts: list[_CaseCount], k: int) -> str:
    """Say why these cases have no pass@k. Empty if they have one."""
    if not counts:
        return "no sample could be judged"
    short = [count for count in counts if count.judged < k]
    if not short:
        return ""
    least = min(short, key=lambda count: count.judged)
    noun = "sample" if least.judged == least.samples else "judged sample"
    reason = f"{least.task.id} has fewer than {k} {noun}s (only {least.judged})"
    if len(short) > 1:
        reason += f", and so have {plural(len(short) - 1, 'other case')}"
    return reason
