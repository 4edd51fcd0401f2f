"""Puts the shards of one run back together."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from itertools import chain, islice
from typing import Any

from .._model.errors import InputError
from .._model.verdict import Verdict
from .._project.shard import Shard
from .report import Report

Named = tuple[str, Report]

_SAME_RUN = "Merge only the shards of one run: the same commit, contracts, paths and options."
_MISSING_SHOWN = 10


def merge(named: Sequence[Named]) -> Report:
    """The report that one machine would have written. Raises InputError unless `named` holds each
    shard of one run exactly once."""
    _check_agreement(named)
    _check_cover(named)
    reports = [report for _, report in named]
    gates = [report.gate for report in reports if report.gate]
    findings = list(dict.fromkeys(finding for gate in gates for finding in gate.findings))
    return Report(
        _verdicts(named),
        replace(gates[0], findings=findings) if gates else None,
        reports[0].scope,
        Shard(),
        isolation=_union(report.isolation for report in reports),
        passed_over=max(report.passed_over for report in reports),
        faults=_union(report.faults for report in reports),
        omissions=_union(report.omissions for report in reports),
        other_failures=_union(report.other_failures for report in reports),
        started=min(report.started for report in reports),
        seconds=round(sum(report.seconds for report in reports), 3),
    )


def _identity(report: Report) -> dict[str, Any]:
    return {
        "number of shards": report.shard.of,
        **asdict(report.scope),
        "contract files": report.corpus,
        "gate": report.gate and report.gate.ref,
        "merge base": report.gate and report.gate.base,
    }


def _check_agreement(named: Sequence[Named]) -> None:
    (first_name, first), *others = named
    expected = _identity(first)
    for name, report in others:
        for key, value in _identity(report).items():
            if value != expected[key]:
                problem = (
                    f"does not match {first_name} in its {key}: "
                    f"{_spelt(value)}, against {_spelt(expected[key])}"
                )
                raise InputError(problem, _SAME_RUN, place=name)


def _spelt(value: Any) -> str:
    if isinstance(value, tuple):
        value = " ".join(value)
    return "none" if value in (None, "") else f"`{value}`"


def _check_cover(named: Sequence[Named]) -> None:
    total = named[0][1].shard.of
    given: dict[int, str] = {}
    for name, report in named:
        number = report.shard.number
        if number > total:
            raise InputError(f"there is no shard {number}/{total}", _SAME_RUN, place=name)
        if number in given:
            what = f"shard {number}/{total}" if total > 1 else "a whole run"
            problem = f"{what} is given twice, as {given[number]} and {name}"
            raise InputError(problem, "Give one report for each shard of one run.")
        given[number] = name
    if count := total - len(given):
        missing = (f"{n}/{total}" for n in range(1, total + 1) if n not in given)
        names = ", ".join(islice(missing, _MISSING_SHOWN))
        names += f" and {count - _MISSING_SHOWN:,} more" if count > _MISSING_SHOWN else ""
        problem = f"shard {names} is missing" if count == 1 else f"shards {names} are missing"
        raise InputError(problem, "Give the JSON report of every shard.")


def _verdicts(named: Sequence[Named]) -> list[Verdict]:
    found: dict[tuple[str, str], tuple[str, Verdict]] = {}
    for name, report in named:
        for verdict in report.verdicts:
            key = (verdict.info.path, verdict.info.id)
            if key in found:
                problem = f"{verdict.info.id} is also in {found[key][0]}"
                raise InputError(problem, _SAME_RUN, place=name)
            found[key] = name, verdict
    return [found[key][1] for key in sorted(found)]


def _union(lists: Iterable[Sequence[str]]) -> list[str]:
    return sorted(set(chain.from_iterable(lists)))
