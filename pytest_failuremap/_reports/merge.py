"""Puts the shards of one run back together."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from itertools import islice
from typing import Any

from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.gate_result import Finding, GateVerdict
from pytest_failuremap._model.verdict import Verdict

from .report import Report

Named = tuple[str, Report]
"""The name of a report's file, and the report."""

_SAME_RUN = "Merge only the shards of one run: the same commit, contracts, paths and options."
_MISSING_SHOWN = 10


def merge(named: Sequence[Named]) -> Report:
    """Make the report that one machine would have written.

    Raises InputError unless `named` holds each shard of one run exactly once.
    """
    _check_agreement(named)
    _check_cover(named)
    reports = [report for _, report in named]
    isolation: set[str] = set()
    faults: set[str] = set()
    omissions: set[str] = set()
    other_failures: set[str] = set()
    for report in reports:
        isolation.update(report.isolation)
        faults.update(report.faults)
        omissions.update(report.omissions)
        other_failures.update(report.other_failures)
    seconds = sum(report.seconds for report in reports)
    return Report(
        verdicts=_verdicts(named),
        gate=_merged_gate(reports),
        scope=reports[0].scope,
        isolation=sorted(isolation),
        passed_over=max(report.passed_over for report in reports),
        faults=sorted(faults),
        omissions=sorted(omissions),
        other_failures=sorted(other_failures),
        started=min(report.started for report in reports),
        seconds=round(seconds, 3),
    )


def _merged_gate(reports: Sequence[Report]) -> GateVerdict | None:
    """Join the gate's findings. One that several shards made is kept once."""
    gates = [report.gate for report in reports if report.gate]
    if not gates:
        return None
    findings: list[Finding] = []
    for gate in gates:
        findings += gate.findings
    return replace(gates[0], findings=list(dict.fromkeys(findings)))


def _identity(report: Report) -> dict[str, Any]:
    """Give what the shards of one run have in common, by the words that an error uses."""
    gate_ref = None
    merge_base = None
    if report.gate:
        gate_ref = report.gate.ref
        merge_base = report.gate.base
    return {
        "number of shards": report.shard.of,
        **asdict(report.scope),
        "contract files": report.corpus,
        "gate": gate_ref,
        "merge base": merge_base,
    }


def _check_agreement(named: Sequence[Named]) -> None:
    """Raise InputError unless all the reports are of one run."""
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
    """Spell a value of `_identity` for an error message."""
    if isinstance(value, tuple):
        value = " ".join(value)
    return "none" if value in (None, "") else f"`{value}`"


def _check_cover(named: Sequence[Named]) -> None:
    """Raise InputError unless each shard is given exactly once."""
    _, first = named[0]
    total = first.shard.of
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
    if len(given) < total:
        raise InputError(_missing_shards(given, total), "Give the JSON report of every shard.")


def _missing_shards(given: Collection[int], total: int) -> str:
    """Say which shards are missing, naming only the first few."""
    count = total - len(given)
    missing = (f"{number}/{total}" for number in range(1, total + 1) if number not in given)
    names = ", ".join(islice(missing, _MISSING_SHOWN))
    if count == 1:
        return f"shard {names} is missing"
    if count > _MISSING_SHOWN:
        names += f" and {count - _MISSING_SHOWN:,} more"
    return f"shards {names} are missing"


def _verdicts(named: Sequence[Named]) -> list[Verdict]:
    """List the verdicts by path and id. Raises InputError if two shards judged one contract."""
    verdicts: dict[tuple[str, str], Verdict] = {}
    file_names: dict[tuple[str, str], str] = {}
    for name, report in named:
        for verdict in report.verdicts:
            key = (verdict.info.path, verdict.info.id)
            if key in verdicts:
                problem = f"{verdict.info.id} is also in {file_names[key]}"
                raise InputError(problem, _SAME_RUN, place=name)
            verdicts[key] = verdict
            file_names[key] = name
    return [verdicts[key] for key in sorted(verdicts)]
