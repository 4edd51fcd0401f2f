"""Runs a case and gives its published form: one record for each variant.

A record holds each stage as a whole script that runs under plain `python`, with what it printed.
"""

from __future__ import annotations

import ast
import platform
from collections.abc import Container, Mapping
from dataclasses import replace
from datetime import datetime, timezone
from importlib.metadata import version
from typing import Any, NamedTuple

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
from .standalone import Refusal, foreign_imports, with_closing, with_errors_caught, with_repair

Record = dict[str, Any]

_SHORT_FORM_KEYS = frozenset(
    {"failuremap", "version", "setup", "broken", "attempt", "fixed", "task"}
)
# Keys of the case that was read which are not copied, as they would be untrue of the new record.
_STALE_KEYS = frozenset(
    {"checks", "implementations", "verification", "verified", "provenance", "sha256", "member_only"}
)
# These keys speak of the repair, and are dropped from a record that has none.
_REPAIR_KEYS = frozenset({"repair", "harness"})


class VariantKey(NamedTuple):
    """Identifies a variant by its family and its broken script, which holds its `N`.

    Each record of a family can yield the others by changing `N`. This key shows which exist
    already.
    """

    family: str
    broken_script: str


def variant_key(case: Case) -> VariantKey:
    return VariantKey(case.family, case.stages["broken"].script)


def record_case(
    case: Case, plain_runner: PlainRunner, *, is_open: bool, published: Container[VariantKey] = ()
) -> list[Record]:
    """Make a case's own record, and one for each other value of its `N`, or raise Refusal.

    With `is_open`, the records leave the repair out. `published` holds the variants that exist as
    records already, which are not made again.
    """
    if case.ledger_error and not is_open:
        raise case.ledger_error
    # A record lists only the checks that ran, so one that never runs must be noticed now.
    if not case.is_published:
        _refuse_flaws(case)
    repair = None if is_open else case.repair
    own_n = n_of(case.stages["broken"].script)
    n_values = declared_values(case)
    description = _description_of(case, has_repair=repair is not None)
    if n_values and own_n is not None:
        description["variant"] = own_n
    if len(n_values) > 1 and not case.family:
        # This keeps the variants together in a split, and on one repair.
        description["family"] = case.id

    records = [_record_variant(case, description, case.stages, repair, plain_runner)]
    for n in n_values:
        stages = stages_at(case, n)
        if n == own_n or VariantKey(case.family, stages["broken"].script) in published:
            continue
        variant = {**description, "id": f"{case.id}-n{n}", "variant": n}
        try:
            records.append(_record_variant(case, variant, stages, repair, plain_runner))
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
    parameters = parameters_of(case)
    if parameters:
        description.setdefault("contract_signature", parameters)
    return description


def _record_variant(
    case: Case,
    description: Record,
    stages: Mapping[str, Stage],
    repair: Repair | None,
    plain_runner: PlainRunner,
) -> Record:
    """Make the record of one variant, by running its stages as plain scripts."""
    # First try the variant as pytest would, as a case with only its wrong stages.
    scripts = {name: stages[name].script for name in WRONG_STAGES if name in stages}
    trial = _as_case(case, {**description, "implementations": _implementations(scripts)})
    _refuse_flaws(trial)
    # A record's own `fixed` stage is a whole script already. Any other repair is put into one.
    if repair and repair.origin == "record" and case.is_published:
        scripts["fixed"] = stages["fixed"].script
    elif repair:
        _refuse_failing_repair(trial, repair)
        scripts["fixed"] = with_repair(case, scripts["broken"], repair)

    # Then make each script stand alone, and run it.
    raising_checks = _raising_checks(trial)
    for name, script in scripts.items():
        _refuse_foreign_imports(name, script)
        script = with_errors_caught(script, raising_checks)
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
    _refuse_unless_it_reads_back(_as_case(case, record))
    return record


def _implementations(scripts: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Make a record's `implementations`: each stage's script, with its digest."""
    return {name: {"sha256": digest(text), "source": text} for name, text in scripts.items()}


def _as_case(case: Case, record: Record) -> Case:
    """Read a record that is being made as a case, as if it stood in the file of `case`."""
    return Case(replace(case.document, data=record), case.context)


def _refuse_flaws(case: Case) -> None:
    """Raise Refusal for the first flaw that the case's integrity check would report."""
    for problem, remedy in flaws(case.stage_runner, case.data, case.repair):
        raise Refusal(f"{problem}. {remedy}")


def _refuse_failing_repair(case: Case, repair: Repair) -> None:
    """Run a repair, and raise Refusal for the first of the case's checks that it fails."""
    runner = case.stage_runner
    for label, observation in zip(runner.labels, runner.observe_repair(repair), strict=True):
        if not observation.passed:
            problem = f'its repair fails "{label}": {summary_of(observation)}'
            raise Refusal(f"{problem}. Mend it, or leave it out with --open.")


def _refuse_foreign_imports(stage: str, script: str) -> None:
    """Raise Refusal if a stage's script needs more than the standard library."""
    for module in foreign_imports(script):
        remedy = "Copy in what it needs."
        if stage == "fixed":
            remedy = "Copy in what it needs, or use --open."
        raise Refusal(f"{stage} imports `{module}`, from outside the standard library. {remedy}")


def _raising_checks(case: Case) -> set[str]:
    """Find the top-level statements that call `check` and raise in some stage, as `ast.dump`s.

    They are for `with_errors_caught`. Raises Refusal for a fault that a plain script could not get
    past: a timeout, say, or an exception outside any check.
    """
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


def _refuse_unless_it_reads_back(case: Case) -> None:
    """Raise Refusal for a finished record that would not hold when pytest collects it."""
    _refuse_flaws(case)
    for name in WRONG_STAGES:
        if name not in case.stages:
            continue
        for index, label in enumerate(case.stage_runner.labels_of(name)):
            result = judge_wrong_stage(case, name, index)
            if result.outcome == "failed":
                problem = f'"{label}" would not read back in {name} ({result.message})'
                raise Refusal(f"{problem}. Compare plain values that are the same in every run.")
    fixed = case.stages.get("fixed")
    if fixed:
        _refuse_failing_repair(case, Repair("record", case.entry, source=fixed.source))
        if not all(observation["passed"] for observation in fixed.recorded or ()):
            raise Refusal(
                "its repair fails once it shares a script with the checks. "
                "Rename the helpers that both define, or use --open."
            )


def _provenance(case: Case) -> dict[str, Any]:
    """Return the case's own `provenance`, with when and by what this record was made."""
    given = case.data.get("provenance")
    if not isinstance(given, dict):
        given = {}
    return {
        **given,
        "recorded_by": f"pytest-failuremap {version('pytest-failuremap')}",
        "dependencies": "Python standard library",
        "python": platform.python_version(),
        "generated_at": datetime.now(timezone.utc).isoformat(timespec="seconds"),
    }
