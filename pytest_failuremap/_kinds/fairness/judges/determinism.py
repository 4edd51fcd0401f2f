"""`determinism`: the seed, and nothing else, decides a run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pytest_failuremap._kinds.fairness.engine.audit import OPENING
from pytest_failuremap._kinds.fairness.engine.blocks.block import BLOCK
from pytest_failuremap._kinds.fairness.engine.js_numbers import spell
from pytest_failuremap._kinds.fairness.engine.observation import Measurement
from pytest_failuremap._kinds.fairness.runs import FairnessRuns
from pytest_failuremap._kinds.fairness.spec.code_ref import CodeRef
from pytest_failuremap._kinds.fairness.spec.sweep import Setup
from pytest_failuremap._model.result import Result

from .messages import fault_result

# Two hash seeds put a set of two strings in the same order half the time, so Python gets more.
# With the first, the fixture's whole run is repeated. Any other repeat stops after `OPENING`
# transitions.
_HASH_SEEDS = (1, 2, 3, 4)
_REMEDIES = {
    "generator": "Take all chance from `random()`: "
    "not from a global generator, the clock or the order of a set.",
    "sequence": "Take all chance from `random()`, the `random` module's functions or "
    "`Math.random`: not from a generator of its own, the clock or the order of a set.",
}


def judge_determinism(runs: FairnessRuns) -> Result:
    """Check that other processes make the same runs from the same seed.

    If `seed` is swept, also fail if no run drew a random number, as the sweep then tried nothing
    new.
    """
    spec = runs.spec
    result = compare_repeats(runs, spec.subject, runs.seeded_run)
    is_seed_swept = "seed" in spec.setups[-1].point
    if result.outcome == "failed" or not is_seed_swept:
        return result
    if any(_has_drawn(runs.seeded_run(setup)) for setup in spec.setups):
        return result
    form = spec.subject.form
    message = f"the {form} drew no random number, so the sweep of `seed` has shown nothing"
    remedy = f"{_REMEDIES[form]} If it has no chance in it, remove `seed` from the sweep."
    return Result("failed", message, [("remedy", remedy)], status="ignores-seed")


def compare_repeats(
    runs: FairnessRuns, subject: CodeRef, seeded_run: Callable[[Setup], Measurement]
) -> Result:
    """Repeat runs in other processes, and fail at the first that differs.

    `seeded_run` gives the subject's first run of a setup.
    """
    fixture, *others = runs.spec.one_setup_per_params
    fault = seeded_run(fixture)["fault"]
    if fault:
        return fault_result(fault)
    whole = runs.spec.transitions
    opening = min(whole, OPENING)
    second, *more = _HASH_SEEDS
    repeats = [(fixture, second, whole)]
    if not subject.needs_node:
        for hash_seed in more:
            repeats.append((fixture, hash_seed, opening))
    for setup in others:
        if not seeded_run(setup)["fault"]:
            repeats.append((setup, second, opening))
    for setup, hash_seed, count in repeats:
        first = seeded_run(setup)
        again = runs.observe(subject, setup, transitions=count, hash_seed=hash_seed)
        difference = _difference_in_opening(first, again)
        fault = again["fault"]
        if not difference and fault:
            return fault_result({**fault, "message": f"run again{setup.where}, {fault['message']}"})
        if not difference and count == whole:
            difference = _difference_in_checksums(first, again)
        if difference:
            details = [] if subject.needs_node else [("hash seeds", f"0 and {hash_seed}")]
            details.append(("remedy", _REMEDIES[subject.form]))
            return Result("failed", setup.prefix + difference, details, status="nondeterministic")
    return Result("passed", "another process made the same run")


def _has_drawn(measured: Measurement) -> bool:
    return measured["drew_while_loading"] or measured["counts"].get("draws", 0) > 0


def _difference_in_opening(first: Measurement, second: Measurement) -> str:
    """Describe the first difference among the values that two runs kept, or return ""."""
    pairs = zip(first["opening"], second["opening"], strict=False)
    for number, (one, other) in enumerate(pairs, 1):
        if one != other:
            return f"transition {number} {_describe_difference(one, other)}"
    return ""


def _describe_difference(one: Any, other: Any) -> str:
    """Say how two positions or two records differ."""
    if not isinstance(one, dict):
        return f"went to {spell(one)} in one process and to {spell(other)} in another"
    differing = [name for name in (*one, *other) if one.get(name) != other.get(name)]
    name = differing[0]
    here = spell(one[name]) if name in one else "absent"
    there = spell(other[name]) if name in other else "absent"
    return f"had `{name}` {here} in one process and {there} in another"


def _difference_in_checksums(first: Measurement, second: Measurement) -> str:
    """Name the first block in which two whole runs differ, or return ""."""
    for block, (one, other) in enumerate(zip(first["checksums"], second["checksums"], strict=True)):
        if one != other:
            start = max(block * BLOCK, len(first["opening"])) + 1
            end = min((block + 1) * BLOCK, first["counts"]["transitions"])
            return f"two processes first differ between transitions {min(start, end)} and {end}"
    return ""
