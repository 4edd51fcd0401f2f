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

from .messages import fault_result, finite_figures, violation_result


def judge_rule(runs: FairnessRuns, setup: Setup, name: str) -> Result:
    """Check that a rule held in a setup's seeded run.

    A rule that never applied, as when its `when` was never true, has shown nothing. So its check in
    the fixture fails unless it applied there, at some sweep point or on extreme draws.
    """
    spec = runs.spec
    if name == "draws" and spec.subject.is_trace:
        return Result("skipped", "`draws` needs a generator: a trace does not record them")
    measured = runs.seeded_run(setup)
    result = _verdict(spec, measured, name)
    if result.outcome == "passed" and not setup.point and not _has_applied_anywhere(runs, name):
        result = _never_applied(spec, name)
    # The code did not load, died or hung, so there are no figures.
    if name not in measured["rules"]:
        return result
    tally = measured["rules"][name]
    figures = {"applied": tally["applied"], "violations": tally["violations"]}
    result = replace(result, measurements=figures, exhibits=_plots(spec, measured, setup, name))
    # All the rules share one run, so only one of them reports that run's totals.
    if name != _main_rule(measured):
        return result
    count = measured["counts"].get("transitions")
    totals = {"transitions": count} if count else {}
    return replace(
        result,
        tally=totals,
        measurements={**figures, **measured["counts"], **finite_figures(measured["measurements"])},
    )


def judge_consistency(runs: FairnessRuns) -> Result:
    """Check that a trace agrees with itself, and is as long as the contract says."""
    spec = runs.spec
    measured = runs.seeded_run(spec.fixture)
    result = _verdict(spec, measured, "consistency")
    count = measured["counts"].get("transitions", 0)
    is_short = "transitions" in spec.document.data and count < spec.transitions
    if result.outcome == "passed" and is_short:
        message = f"the trace has {plural(count, 'transition')}, not {spec.transitions:,}"
        remedy = "Record it again, or correct `transitions`."
        return Result("failed", message, [("remedy", remedy)], status="violation")
    return result


def _verdict(spec: FairnessSpec, measured: Measurement, name: str) -> Result:
    """Word a rule's result in one run: its violation, the run's fault, or how often it held."""
    tally = measured["rules"].get(name)
    rule = spec.rules.get(name)  # None for a built-in rule
    size_key = rule.size_key if rule else ""
    if tally and tally["first"]:
        return violation_result(tally, noun=f"{size_key or 'transition'}s")
    if measured["fault"]:
        return fault_result(measured["fault"])
    applied = measured["rules"][name]["applied"]
    transitions = measured["counts"]["transitions"]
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
            message += f", after {plural(measured['counts']['severe_moves'], 'severe move')}"
    return Result("passed", message)


def _main_rule(measured: Measurement) -> str:
    """Name the rule whose result carries the run's figures: the first broken, or else the first."""
    names = [name for name in measured["rules"] if name != "consistency"]
    for name in names:
        if measured["rules"][name]["first"]:
            return name
    return names[0]


def _plots(spec: FairnessSpec, measured: Measurement, setup: Setup, name: str) -> list[Exhibit]:
    """Plot a rule if it broke or the run is a sequence's. The main rule also gets the overview."""
    tally = measured["rules"][name]
    plots: list[Exhibit] = []
    if tally["first"] or spec.subject.form == "sequence":
        plots += rule_plot(name, tally, setup)
    if name == _main_rule(measured):
        plots += overview(measured, setup)
    return plots


def _has_applied_anywhere(runs: FairnessRuns, name: str) -> bool:
    """Tell whether a rule applied in any seeded run or search, making them until it finds one."""
    for setup in runs.spec.setups:
        if _has_applied(runs.seeded_run(setup), name):
            return True
    for setup in runs.spec.searches:
        if any(_has_applied(measured, name) for measured in runs.searched(setup)):
            return True
    return False


def _has_applied(measured: Measurement, name: str) -> bool:
    if name == "continuation" and measured["counts"].get("severe_moves"):
        return True  # a generator that always turns back after a severe move has kept the rule
    return name in measured["rules"] and measured["rules"][name]["applied"] > 0


def _never_applied(spec: FairnessSpec, name: str) -> Result:
    """Word the failure of a rule that applied nowhere, with the likely reason."""
    rule = spec.rules.get(name)
    if rule is None:  # of the built-in rules, only `continuation` can fail to apply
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
