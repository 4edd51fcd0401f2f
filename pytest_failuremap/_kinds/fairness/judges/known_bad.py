"""`must-catch`: each known-bad generator is put through all that the good one is."""

from __future__ import annotations

from dataclasses import replace

from ...._model.result import Result
from ..child.observation import Measurement, catches
from ..runs import FairnessRuns
from ..spec.read import GeneratorRef
from .determinism import judge_determinism
from .messages import faulted, headline


def judge_known_bad(runs: FairnessRuns, subject: GeneratorRef) -> Result:
    spec = runs.spec
    sampled = {}
    for setup in [spec.fixture] if subject.is_trace else spec.setups:
        seen = sampled[setup.group] = runs.observe(subject, setup, until_caught=True)
        if result := _outcome(seen, setup.where):
            return result
    if not subject.is_trace:
        for setup in spec.searches:
            seen = runs.observe(subject, setup, extremes=True)
            if result := _outcome(seen, f" on extreme draws{setup.where}"):
                return result
        repeated = judge_determinism(runs, subject, lambda setup: sampled[setup.group])
        if repeated.status == "nondeterministic":
            return _caught("determinism", "", repeated.message)
    remedy = "Add a rule that it breaks, or a sweep point at which it does."
    return Result(
        "failed", f"no rule caught `{subject.text}`", [("remedy", remedy)], status="missed"
    )


def _outcome(seen: Measurement, where: str) -> Result | None:
    """None if the run went to its end and broke no rule."""
    for name, violation in catches(seen).items():
        return _caught(name, where, headline(violation))
    fault = seen["fault"]
    if fault is None:
        return None
    if fault["status"] == "not-finite":
        return _caught("every rule", where, fault["message"])
    # A typo in known-bad code must not pass for proof that the rules work.
    return replace(faulted(fault), message=f"an error{where} is not a catch: {fault['message']}")


def _caught(rule: str, where: str, message: str) -> Result:
    message = f"caught by {rule}{where}: {message}"
    return Result("passed", message, status="caught", tally={"known-bad caught": 1})
