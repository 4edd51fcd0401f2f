"""Whether other processes, with other hash seeds, make the same run."""

from __future__ import annotations

from collections.abc import Callable

from ...._model.result import Result
from ..child.audit import OPENING
from ..child.blocks.moves import BLOCK
from ..child.js_numbers import js_number
from ..child.observation import Measurement
from ..runs import FairnessRuns
from ..spec.read import GeneratorRef
from ..spec.sweep import Setup
from .messages import faulted

# Two hash seeds put a set of two strings in the same order half the time, so Python gets more.
# The first repeats the fixture's whole run. Every other repeat is of an opening.
_HASH_SEEDS = (1, 2, 3, 4)
_REMEDY = (
    "Take all chance from `random()`: not from a global generator, the clock or the order of a set."
)


def judge_determinism(
    runs: FairnessRuns, subject: GeneratorRef, sampled: Callable[[Setup], Measurement]
) -> Result:
    """`sampled` gives the subject's first run of a setup."""
    fixture, *others = runs.spec.variants
    if fault := sampled(fixture)["fault"]:
        return faulted(fault)
    whole, (second, *more) = runs.spec.transitions, _HASH_SEEDS
    opening = min(whole, OPENING)
    repeats = [(fixture, second, whole)]
    repeats += [(fixture, seed, opening) for seed in more if not subject.needs_node]
    repeats += [(setup, second, opening) for setup in others if not sampled(setup)["fault"]]
    for setup, hash_seed, count in repeats:
        first = sampled(setup)
        again = runs.observe(subject, setup, transitions=count, hash_seed=hash_seed)
        difference = _in_opening(first, again)
        if not difference and (fault := again["fault"]):
            return faulted({**fault, "message": f"run again{setup.where}, {fault['message']}"})
        if difference := difference or (_further_on(first, again) if count == whole else ""):
            details = [] if subject.needs_node else [("hash seeds", f"0 and {hash_seed}")]
            details.append(("remedy", _REMEDY))
            return Result("failed", setup.opening + difference, details, status="nondeterministic")
    return Result("passed", "another process made the same run")


def _in_opening(first: Measurement, second: Measurement) -> str:
    for number, (one, other) in enumerate(
        zip(first["opening"], second["opening"], strict=False), 1
    ):
        if one != other:
            return (
                f"transition {number} went to {js_number(one)} in one process "
                f"and to {js_number(other)} in another"
            )
    return ""


def _further_on(first: Measurement, second: Measurement) -> str:
    for block, (one, other) in enumerate(zip(first["checksums"], second["checksums"], strict=True)):
        if one != other:
            start = max(block * BLOCK, len(first["opening"]) if block == 0 else 0) + 1
            end = min((block + 1) * BLOCK, first["counts"]["transitions"])
            return f"two processes first differ between transitions {min(start, end)} and {end}"
    return ""
