"""Runs a case and gives its published form: one record for each variant."""

from __future__ import annotations

import ast
import platform
from collections.abc import Container, Mapping
from dataclasses import replace
from datetime import datetime, timezone
from importlib.metadata import version
from typing import Any

from pytest_failuremap._kinds.case.checks import judge_wrong_stage, summary_of
from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._kinds.case.formats.stages import WRONG_STAGES, Stage, digest
from pytest_failuremap._kinds.case.integrity import flaws
from pytest_failuremap._kinds.case.n_value import n_of
from pytest_failuremap._kinds.case.repairs import Repair
from pytest_failuremap._kinds.case.variants import declared_values, stages_at
from pytest_failuremap._source.names import used_names
from pytest_failuremap._source.script import parse_script

from .plain_run import PlainRunner
from .prompts import parameters_of
from .standalone import Refusal, catching, foreign_imports, with_closing, with_repair

Record = dict[str, Any]

_SHORT_FORM_KEYS = frozenset(
    {"failuremap", "version", "setup", "broken", "attempt", "fixed", "task"}
)
# These speak of the record that was read, and would be untrue of the new one.
_STALE_KEYS = frozenset(
    {"checks", "implementations", "verification", "verified", "provenance", "sha256", "member_only"}
)
_REPAIR_KEYS = frozenset({"repair", "harness"})


def identity(case: Case) -> tuple[str, str]:
    """What a published record shares with the same variant made from one of its siblings."""
    return case.family, case.stages["broken"].script


def record_case(
    case: Case, plain_runner: PlainRunner, *, is_open: bool, given: Container[tuple[str, str]] = ()
) -> list[Record]:
    """Make a case's records, or raise Refusal.

    Variants whose `identity` is `given` are left out, as they are records of their own already.
    """
    if case.ledger_error and not is_open:
        raise case.ledger_error
    if not case.is_published:  # as a record, it would no longer show a check that never runs
        _refuse_flaws(case)
    repair = None if is_open else case.repair
    own = n_of(case.stages["broken"].script)
    description = _description_of(case, has_repair=repair is not None)
    values = declared_values(case)
    if values and own is not None:
        description["variant"] = own
    if len(values) > 1 and not case.family:
        # This keeps the variants together in a split, and on one repair.
        description["family"] = case.id
    records = [_record(case, description, case.stages, repair, plain_runner)]
    for n in values:
        stages = stages_at(case, n)
        if n == own or (case.family, stages["broken"].script) in given:
            continue
        variant = {**description, "id": f"{case.id}-n{n}", "variant": n}
        try:
            records.append(_record(case, variant, stages, repair, plain_runner))
        except Refusal as refusal:
            raise Refusal(f"at N = {n}, {refusal}") from None
    return records


def _description_of(case: Case, *, has_repair: bool) -> Record:
    """Pick the keys of a case that its records keep."""
    dropped = set(_STALE_KEYS)
    if not has_repair:
        dropped |= _REPAIR_KEYS
    if not case.is_published:
        dropped |= _SHORT_FORM_KEYS
    description = {"id": case.id}
    for key, value in case.data.items():
        if key not in dropped and value != "":
            description[key] = value
    if parameters := parameters_of(case):
        description.setdefault("contract_signature", parameters)
    return description


def _record(
    case: Case,
    description: Record,
    stages: Mapping[str, Stage],
    repair: Repair | None,
    plain_runner: PlainRunner,
) -> Record:
    """Make the record of one variant, by running its stages as plain scripts."""
    scripts = {name: stages[name].script for name in WRONG_STAGES if name in stages}
    trial = _as_case(case, {**description, "implementations": _implementations(scripts)})
    _refuse_flaws(trial)
    if repair and repair.origin == "record" and case.is_published:
        scripts["fixed"] = stages["fixed"].script
    elif repair:
        _refuse_failures(trial, repair)
        scripts["fixed"] = with_repair(case, scripts["broken"], repair)
    raising = _raising_statements(trial)
    for name, script in scripts.items():
        for module in foreign_imports(script):
            remedy = "Copy in what it needs" + (", or use --open." if name == "fixed" else ".")
            raise Refusal(f"{name} imports `{module}`, from outside the standard library. {remedy}")
        script = catching(script, raising)
        scripts[name] = script if case.is_published else with_closing(script)
    runs = {name: plain_runner.verification(name, script) for name, script in scripts.items()}
    record = {
        **description,
        "checks": len(runs["broken"]["observations"]),
        "implementations": _implementations(scripts),
        "verification": runs,
        "verified": True,
        "provenance": _provenance(case),
    }
    _read_back(_as_case(case, record))
    return record


def _implementations(scripts: Mapping[str, str]) -> dict[str, dict[str, str]]:
    return {name: {"sha256": digest(text), "source": text} for name, text in scripts.items()}


def _as_case(case: Case, record: Record) -> Case:
    return Case(replace(case.document, data=record), case.context)


def _refuse_flaws(case: Case) -> None:
    for problem, remedy in flaws(case.stage_runner, case.data, case.repair):
        raise Refusal(f"{problem}. {remedy}")


def _refuse_failures(case: Case, repair: Repair) -> None:
    for label, seen in zip(
        case.stage_runner.labels, case.stage_runner.observe_repair(repair), strict=True
    ):
        if not seen.passed:
            problem = f'its repair fails "{label}": {summary_of(seen)}'
            raise Refusal(f"{problem}. Mend it, or leave it out with --open.")


def _raising_statements(case: Case) -> set[str]:
    """Find the checks that raise in some stage, as `ast.dump` spells them."""
    raising = set()
    for name, stage in case.stages.items():
        script = parse_script(stage.script)
        for position, step in case.stage_runner.run(name).steps.items():
            if step.fault and step.fault.status != "exception":
                problem = f"{name} {step.fault.message}, so a plain script would print nothing"
                raise Refusal(f"{problem}. Keep this case in the form that it has.")
            if step.fault and script:
                node = script.statements[position]
                if "check" not in used_names(node):
                    problem = f"{name} {step.fault.message} outside any check"
                    raise Refusal(f"{problem}. Move the call into `check(...)`, or catch it.")
                raising.add(ast.dump(node))
    return raising


def _read_back(case: Case) -> None:
    """Raise Refusal for a record that would not hold when pytest collects it."""
    _refuse_flaws(case)
    for name in (name for name in WRONG_STAGES if name in case.stages):
        for index, label in enumerate(case.stage_runner.labels_of(name)):
            if (result := judge_wrong_stage(case, name, index)).outcome == "failed":
                problem = f'"{label}" would not read back in {name} ({result.message})'
                raise Refusal(f"{problem}. Compare plain values that are the same in every run.")
    if fixed := case.stages.get("fixed"):
        _refuse_failures(case, Repair("record", case.entry, source=fixed.source))
        if not all(seen["passed"] for seen in fixed.recorded or ()):
            raise Refusal(
                "its repair fails once it shares a script with the checks. "
                "Rename the helpers that both define, or use --open."
            )


def _provenance(case: Case) -> dict[str, Any]:
    given = case.data.get("provenance")
    return {
        **(given if isinstance(given, dict) else {}),
        "recorded_by": f"pytest-failuremap {version('pytest-failuremap')}",
        "dependencies": "Python standard library",
        "python": platform.python_version(),
        "generated_at": datetime.now(timezone.utc).isoformat(timespec="seconds"),
    }
