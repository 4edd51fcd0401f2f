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

from .messages import faulted

# Two hash seeds put a set of two strings in the same order half the time, so Python gets more.
# The first repeats the fixture's whole run. Every other repeat is of an opening.
_HASH_SEEDS = (1, 2, 3, 4)
_REMEDIES = {
    "generator": "Take all chance from `random()`: "
    "not from a global generator, the clock or the order of a set.",
    "sequence": "Take all chance from `random()`, the `random` module's functions or "
    "`Math.random`: not from a generator of its own, the clock or the order of a set.",
}


def judge_determinism(runs: FairnessRuns) -> Result:
    spec = runs.spec
    result = compare_repeats(runs, spec.subject, runs.sampled)
    is_seed_swept = "seed" in spec.setups[-1].point
    if result.outcome == "failed" or not is_seed_swept:
        return result
    if any(_has_drawn(runs.sampled(setup)) for setup in spec.setups):
        return result
    form = spec.subject.form
    message = f"the {form} drew no random number, so the sweep of `seed` has shown nothing"
    remedy = f"{_REMEDIES[form]} If it has no chance in it, remove `seed` from the sweep."
    return Result("failed", message, [("remedy", remedy)], status="ignores-seed")


def compare_repeats(
    runs: FairnessRuns, subject: CodeRef, sampled: Callable[[Setup], Measurement]
) -> Result:
    """Repeat runs in other processes. `sampled` gives the subject's first run of a setup."""
    fixture, *others = runs.spec.variants
    if fault := sampled(fixture)["fault"]:
        return faulted(fault)
    whole = runs.spec.transitions
    opening = min(whole, OPENING)
    second, *more = _HASH_SEEDS
    repeats = [(fixture, second, whole)]
    if not subject.needs_node:
        repeats += [(fixture, hash_seed, opening) for hash_seed in more]
    repeats += [(setup, second, opening) for setup in others if not sampled(setup)["fault"]]
    for setup, hash_seed, count in repeats:
        first = sampled(setup)
        again = runs.observe(subject, setup, transitions=count, hash_seed=hash_seed)
        difference = _in_opening(first, again)
        if not difference and (fault := again["fault"]):
            return faulted({**fault, "message": f"run again{setup.where}, {fault['message']}"})
        if not difference and count == whole:
            difference = _further_on(first, again)
        if difference:
            details = [] if subject.needs_node else [("hash seeds", f"0 and {hash_seed}")]
            details.append(("remedy", _REMEDIES[subject.form]))
            return Result("failed", setup.opening + difference, details, status="nondeterministic")
    return Result("passed", "another process made the same run")


def _has_drawn(seen: Measurement) -> bool:
    return seen["drew_while_loading"] or seen["counts"].get("draws", 0) > 0


def _in_opening(first: Measurement, second: Measurement) -> str:
    pairs = zip(first["opening"], second["opening"], strict=False)
    for number, (one, other) in enumerate(pairs, 1):
        if one != other:
            return f"transition {number} {_difference(one, other)}"
    return ""


def _difference(one: Any, other: Any) -> str:
    """How two positions or two records differ."""
    if not isinstance(one, dict):
        return f"went to {spell(one)} in one process and to {spell(other)} in another"
    name = next(name for name in (*one, *other) if one.get(name) != other.get(name))
    here, there = (spell(record[name]) if name in record else "absent" for record in (one, other))
    return f"had `{name}` {here} in one process and {there} in another"


def _further_on(first: Measurement, second: Measurement) -> str:
    for block, (one, other) in enumerate(zip(first["checksums"], second["checksums"], strict=True)):
        if one != other:
            start = max(block * BLOCK, len(first["opening"])) + 1
            end = min((block + 1) * BLOCK, first["counts"]["transitions"])
            return f"two processes first differ between transitions {min(start, end)} and {end}"
    return ""
