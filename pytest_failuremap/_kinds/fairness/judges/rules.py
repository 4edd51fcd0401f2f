"""The check of one rule in one seeded run, and the check of a trace's consistency."""

from __future__ import annotations

from dataclasses import replace

from pytest_failuremap._kinds.fairness.engine.observation import Measurement
from pytest_failuremap._kinds.fairness.plots.rules import overview, rule_plot
from pytest_failuremap._kinds.fairness.runs import FairnessRuns
from pytest_failuremap._kinds.fairness.spec.read import FairnessSpec
from pytest_failuremap._kinds.fairness.spec.sweep import Setup
from pytest_failuremap._model.exhibits import Exhibit
from pytest_failuremap._model.result import Result
from pytest_failuremap._model.text import plural

from .messages import faulted, finite, violated


def judge_rule(runs: FairnessRuns, setup: Setup, name: str) -> Result:
    spec = runs.spec
    if name == "draws" and spec.subject.is_trace:
        return Result("skipped", "`draws` needs a generator: a trace does not record them")
    seen = runs.sampled(setup)
    result = _verdict(spec, seen, name)
    if result.outcome == "passed" and not setup.point and not _has_applied_anywhere(runs, name):
        result = _never_applied(spec, name)
    if name not in seen["rules"]:
        return result
    tally = seen["rules"][name]
    figures = {"applied": tally["applied"], "violations": tally["violations"]}
    result = replace(result, measurements=figures, exhibits=_plots(spec, seen, setup, name))
    if name != _main_rule(seen):
        return result
    count = seen["counts"].get("transitions")
    return replace(
        result,
        tally={"transitions": count} if count else {},
        measurements={**figures, **seen["counts"], **finite(seen["measurements"])},
    )


def judge_consistency(runs: FairnessRuns) -> Result:
    spec = runs.spec
    seen = runs.sampled(spec.fixture)
    result = _verdict(spec, seen, "consistency")
    count = seen["counts"].get("transitions", 0)
    is_short = "transitions" in spec.document.data and count < spec.transitions
    if result.outcome == "passed" and is_short:
        message = f"the trace has {plural(count, 'transition')}, not {spec.transitions:,}"
        remedy = "Record it again, or correct `transitions`."
        return Result("failed", message, [("remedy", remedy)], status="violation")
    return result


def _verdict(spec: FairnessSpec, seen: Measurement, name: str) -> Result:
    tally, rule = seen["rules"].get(name), spec.rules.get(name)
    size_key = rule.size_key if rule else ""
    if tally and tally["first"]:
        return violated(tally, noun=f"{size_key or 'transition'}s")
    if seen["fault"]:
        return faulted(seen["fault"])
    applied, transitions = seen["rules"][name]["applied"], seen["counts"]["transitions"]
    if rule and rule.is_uniform and applied:
        flaw = "other" if rule.shares else "unequal"
        message = f"no sign of {flaw} shares in {plural(applied, 'transition')}"
    elif size_key:
        message = f"held in {plural(applied, size_key)}"
    elif applied == transitions:
        message = f"held in {plural(transitions, 'transition')}"
    else:
        message = f"applied to {applied:,} of {plural(transitions, 'transition')}"
        if name == "continuation":
            message += f", after {plural(seen['counts']['severe_moves'], 'severe move')}"
    return Result("passed", message)


def _main_rule(seen: Measurement) -> str:
    """The one rule whose result carries the run's figures: the first broken, or else the first."""
    names = [name for name in seen["rules"] if name != "consistency"]
    return next((name for name in names if seen["rules"][name]["first"]), names[0])


def _plots(spec: FairnessSpec, seen: Measurement, setup: Setup, name: str) -> list[Exhibit]:
    """Plot a rule that broke or is about records. The main rule also has the run's overview."""
    tally = seen["rules"][name]
    plots: list[Exhibit] = []
    if tally["first"] or spec.subject.form == "sequence":
        plots += rule_plot(name, tally, setup)
    if name == _main_rule(seen):
        plots += overview(seen, setup)
    return plots


def _has_applied_anywhere(runs: FairnessRuns, name: str) -> bool:
    def has_applied(seen: Measurement) -> bool:
        if name == "continuation" and seen["counts"].get("severe_moves"):
            return True  # a generator that always turns back after one has kept the rule
        return name in seen["rules"] and seen["rules"][name]["applied"] > 0

    spec = runs.spec
    if any(has_applied(runs.sampled(setup)) for setup in spec.setups):
        return True
    return any(has_applied(seen) for setup in spec.searches for seen in runs.searched(setup))


def _never_applied(spec: FairnessSpec, name: str) -> Result:
    rule = spec.rules.get(name)
    if rule is None:
        reason = "no move was severe"
    elif "when" in rule.parts:
        reason = f"no {rule.size_key or 'transition'} met `{rule.texts['when']}`"
    elif rule.size_key:
        reason = f"the run has no whole {rule.size_key} that it can be worked out for"
    else:
        reason = "no transition had one before it"
    remedy = "Correct its condition, make more transitions, or remove the rule."
    message = f"never applied, so it has shown nothing: {reason}"
    return Result("failed", message, [("remedy", remedy)], status="never-applied")
