"""`extremes`: the search over extreme draws, with the fixture's params and with the sweep's."""

from __future__ import annotations

from dataclasses import replace

from pytest_failuremap._kinds.fairness.engine.observation import Measurement, violations, went_wrong
from pytest_failuremap._kinds.fairness.plots.rules import rule_plot
from pytest_failuremap._kinds.fairness.runs import FairnessRuns
from pytest_failuremap._kinds.fairness.spec.sweep import Setup
from pytest_failuremap._model.result import Result
from pytest_failuremap._model.text import plural

from .messages import fault_result, finite_figures, violation_result

_KEEPS_STATE = (
    "Given the same positions and draws again, the generator answered differently. If it keeps "
    "state between calls, the search may have asked the impossible: write it as a `sequence`, "
    "or set `extremes: false`."
)


def judge_extremes(runs: FairnessRuns) -> Result:
    """Check that no search over extreme draws finds a violation or an error.

    The check is skipped, with a warning, if the code drew no random number.
    """
    fixture, *others = runs.spec.searches
    fault = runs.seeded_run(fixture)["fault"]
    if fault:
        return fault_result(fault)
    # A sweep point whose seeded run goes wrong has items of its own that say so.
    sound = [setup for setup in others if not went_wrong(runs.seeded_run(setup))]
    probes = draws = 0
    for setup in (fixture, *sound):
        for measured in runs.searched(setup):
            probes += measured["counts"].get("transitions", 0)
            draws += measured["counts"].get("draws", 0)
            if went_wrong(measured):
                figures = {"probes": probes, **finite_figures(measured["measurements"])}
                return replace(_failure(measured, setup), measurements=figures)
    if not draws:
        message = f"had nothing to search: the {runs.spec.subject.form} drew no random number"
        warning = f"`extremes` {message}. Take chance from `random()`, or set `extremes: false`."
        return Result("skipped", message, status="nothing-to-search", warning=warning)
    message = _what_held(runs, probes)
    if others:
        message += f", in the fixture and at {plural(len(sound), 'sweep point')}"
    figures = {"probes": probes, **finite_figures(runs.searched(fixture)[0]["measurements"])}
    return Result("passed", message, measurements=figures)


def _what_held(runs: FairnessRuns, probes: int) -> str:
    """Word the message of searches that found nothing wrong."""
    has_rules = any(measured["rules"] for measured in runs.searched(runs.spec.fixture))
    finding = "the rules held" if has_rules else "there was no error"
    if runs.spec.subject.form == "sequence":
        return f"{finding} in {plural(probes, 'record')} with bursts of extreme draws"
    return f"{finding} in {plural(probes, 'probe')} with extreme draws"


def _failure(measured: Measurement, setup: Setup) -> Result:
    """Report the first rule that a search broke, or else its fault."""
    broken = list(violations(measured))
    if broken:
        name = broken[0]
        tally = measured["rules"][name]
        prefix = f"{name} breaks on extreme draws{setup.where}: "
        result = violation_result(tally, prefix=prefix, noun="probes")
        result = replace(result, exhibits=rule_plot(name, tally, setup, on_extreme_draws=True))
    else:
        assert measured["fault"] is not None
        result = fault_result(measured["fault"])
        result = replace(result, message=setup.prefix + result.message)
    details = list(result.details)
    if measured["keeps_state"]:
        details.append(("note", _KEEPS_STATE))
    return replace(result, details=details)
