"""A fairness contract's checks: each one judges observations that it shares with the others."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ..._contracts.contract import Check
from ..._model.result import Result
from ..._model.text import plural
from .child.observation import Measurement
from .describe import plots
from .judges.determinism import judge_determinism
from .judges.evidence import judge_evidence
from .judges.extremes import judge_extremes
from .judges.known_bad import judge_known_bad
from .judges.messages import faulted, finite, violated
from .runs import FairnessRuns
from .spec.sweep import Setup


def checks(runs: FairnessRuns) -> Iterator[Check]:
    spec = runs.spec
    for name in spec.rule_names:
        yield Check("fixture", name, partial(_judge_rule, runs, spec.fixture, name))
    if spec.subject.is_trace:
        yield Check("fixture", "consistency", partial(_judge_consistency, runs))
    else:
        yield Check("fixture", "determinism", partial(_judge_determinism, runs))
    if spec.searches:
        yield Check("fixture", "extremes", partial(judge_extremes, runs))
    if spec.evidence:
        yield Check("fixture", "evidence", partial(judge_evidence, runs, spec.evidence))
    for setup in spec.setups[1:]:
        for name in spec.rule_names:
            yield Check(setup.group, name, partial(_judge_rule, runs, setup, name))
    for name, subject in spec.must_catch.items():
        yield Check("must-catch", name, partial(judge_known_bad, runs, subject))


def _judge_rule(runs: FairnessRuns, setup: Setup, name: str) -> Result:
    if name == "draws" and runs.spec.subject.is_trace:
        return Result("skipped", "`draws` needs a generator: a trace does not record them")
    seen = runs.sampled(setup)
    result = _verdict(seen, name)
    if result.outcome == "passed" and not setup.point and not _has_applied_anywhere(runs, name):
        result = _never_applied(runs, name)
    if name not in seen["rules"]:
        return result
    finding = seen["rules"][name]
    figures = {"applied": finding["applied"], "violations": finding["violations"]}
    result = replace(result, measurements=figures)
    return _with_the_run(result, seen, setup) if name == _speaker(seen) else result


def _verdict(seen: Measurement, name: str) -> Result:
    finding = seen["rules"].get(name)
    if finding and finding["first"]:
        return violated(finding)
    if seen["fault"]:
        return faulted(seen["fault"])
    applied, transitions = seen["rules"][name]["applied"], seen["counts"]["transitions"]
    if applied == transitions:
        return Result("passed", f"held in {plural(transitions, 'transition')}")
    message = f"applied to {applied:,} of {plural(transitions, 'transition')}"
    if name == "continuation":
        message += f", after {plural(seen['counts']['severe_moves'], 'severe move')}"
    return Result("passed", message)


def _speaker(seen: Measurement) -> str:
    """The one rule whose result carries the run's figures: the first broken, or else the first."""
    names = [name for name in seen["rules"] if name != "consistency"]
    return next((name for name in names if seen["rules"][name]["first"]), names[0])


def _with_the_run(result: Result, seen: Measurement, setup: Setup) -> Result:
    count = seen["counts"].get("transitions")
    return replace(
        result,
        tally={"transitions": count} if count else {},
        measurements={**result.measurements, **seen["counts"], **finite(seen["measurements"])},
        # A sweep may have hundreds of points, so only those with something to see are drawn.
        exhibits=plots(seen, setup) if seen["marked"] or not setup.point else (),
    )


def _has_applied_anywhere(runs: FairnessRuns, name: str) -> bool:
    def has_applied(seen: Measurement) -> bool:
        if name == "continuation" and seen["counts"].get("severe_moves"):
            return True  # a generator that always turns back after one has kept the rule
        return name in seen["rules"] and seen["rules"][name]["applied"] > 0

    spec = runs.spec
    if any(has_applied(runs.sampled(setup)) for setup in spec.setups):
        return True
    return any(has_applied(runs.searched(setup)) for setup in spec.searches)


def _never_applied(runs: FairnessRuns, name: str) -> Result:
    rule = runs.spec.rules.get(name)
    if rule is None:
        reason = "no move was severe"
    elif "when" in rule:
        reason = f"no transition met `{rule['when'].text}`"
    else:
        reason = "no transition had a previous_previous_y"
    remedy = "Correct its condition, make more transitions, or remove the rule."
    message = f"never applied, so it has shown nothing: {reason}"
    return Result("failed", message, [("remedy", remedy)], status="never-applied")


def _judge_consistency(runs: FairnessRuns) -> Result:
    spec = runs.spec
    seen = runs.sampled(spec.fixture)
    result = _verdict(seen, "consistency")
    count = seen["counts"].get("transitions", 0)
    is_short = "transitions" in spec.document.data and count < spec.transitions
    if result.outcome == "passed" and is_short:
        message = f"the trace has {plural(count, 'transition')}, not {spec.transitions:,}"
        remedy = "Record it again, or correct `transitions`."
        return Result("failed", message, [("remedy", remedy)], status="violation")
    return result


def _judge_determinism(runs: FairnessRuns) -> Result:
    return judge_determinism(runs, runs.spec.subject, runs.sampled)
