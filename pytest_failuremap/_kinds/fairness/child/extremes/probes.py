"""Searches a generator for faults that sampling misses, as they need draws of one in billions.

From states of the seeded run, it tries every script of extreme draws, then does the same from the
most telling of the states that those reach, and so on. Its size does not depend on the clock.
"""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from pytest_failuremap._kinds.fairness.child.sources.source import (
    ChosenDraws,
    Generated,
    GeneratorSource,
    Positions,
    question,
)
from pytest_failuremap._kinds.fairness.child.walk import Walk
from pytest_failuremap._kinds.fairness.engine import lcg
from pytest_failuremap._kinds.fairness.engine.audit import Audit, Keep
from pytest_failuremap._kinds.fairness.engine.blocks.block import BLOCK
from pytest_failuremap._kinds.fairness.engine.blocks.moves import Limits, Moves
from pytest_failuremap._kinds.fairness.engine.lead_up import MOST_DRAWS_SHOWN, LeadUpRow
from pytest_failuremap._kinds.fairness.engine.observation import GeneratorFault, Measurement
from pytest_failuremap._kinds.fairness.engine.payloads import ProbesJob
from pytest_failuremap._kinds.fairness.engine.rules.factory import make_rules

from .scripts import DEPTH, all_scripts, corner_scripts

_T = TypeVar("_T")

# How many states are tried at each depth: many at first, then a few that run on to the bounds.
_WIDTHS = (24, 128, 48, *[10] * (DEPTH - 3))
_LONGEST_SCRIPT = 8
_REPEATS = 16


class _Reached(NamedTuple):
    """A state, as the transition that reached it."""

    number: int
    before: float | None
    previous: float | None
    position: float
    origin: "_Reached | None" = None
    """None for a state of the seeded run."""
    script: ChosenDraws = ()
    drawn: int = 0

    @property
    def state(self) -> Positions:
        return self.previous, self.position

    @property
    def delta(self) -> float:
        return 0.0 if self.previous is None else self.position - self.previous


def search_by_probes(source: GeneratorSource, job: ProbesJob) -> Measurement:
    rules = make_rules(Limits(*job["limits"]), job["rules"], job["params"])
    audit = Audit(rules, Keep(), seed=source.seed)
    walk = Walk(source, job)
    sample, fault = walk.next_block(min(BLOCK, job["transitions"]))
    assert isinstance(sample, Moves)
    if fault:
        audit.seen["fault"] = walk.placed(fault, audit)
    else:
        audit.seen["keeps_state"] = _keeps_state(source, sample, source.seed)
        audit.seen["fault"] = _search(source, sample, audit, job["transitions"])
    return audit.seen


def _search(
    source: GeneratorSource, sample: Moves, audit: Audit, transitions: int
) -> GeneratorFault | None:
    """Stops at the first depth that breaks a rule. `sample` is the start of the seeded run."""
    limits, seed = sample.limits, source.seed
    length = min(max(1, *sample.draws), _LONGEST_SCRIPT)
    corners = corner_scripts(length)
    scripts = all_scripts(length, limits)
    start = _Reached(0, None, None, sample.previous[0])
    reached = [start, *(_Reached(*sample.row(index)) for index in range(len(sample)))]
    tried: set[Positions] = set()
    for width in _WIDTHS:
        fresh: dict[Positions, _Reached] = {}
        for probe in reached:
            if probe.number < transitions and probe.state not in tried:
                fresh.setdefault(probe.state, probe)
        origins = _most_telling(list(fresh.values()), width, set(corners), limits)
        if not origins:
            break
        tried.update(probe.state for probe in origins)
        batch = source.probe([probe.state for probe in origins], scripts)
        reached, failed = _probes_made(origins, scripts, batch)
        if reached and audit.take_probes(_moves(reached, limits), partial(_lead_up, reached, seed)):
            break
        if batch.fault and failed:
            return _placed(batch.fault, *failed, seed)
    return None


def _keeps_state(source: GeneratorSource, sample: Moves, seed: int) -> bool:
    """Whether some transitions of the seeded run, made again by themselves, end elsewhere."""
    for index in _spread(range(len(sample)), _REPEATS):
        script = tuple(lcg.draws(seed, sample.draws[index], sum(sample.draws[:index])))
        again = source.probe([(sample.before[index], sample.previous[index])], [script])
        if again.values != [sample.following[index]]:
            return True
    return False


def _most_telling(
    probes: list[_Reached], width: int, corners: set[ChosenDraws], limits: Limits
) -> list[_Reached]:
    """Choose the outermost states and a spread of the rest, mostly those of extreme draws."""
    if len(probes) <= width:
        return probes
    chosen = [probes[0]]
    for pick in (min, max):
        chosen += [pick(probes, key=lambda s: s.position), pick(probes, key=lambda s: s.delta)]
    if limits.severe_move is not None:
        for sign in (1, -1):
            severe = [probe for probe in probes if sign * probe.delta > limits.severe_move]
            chosen += sorted(severe, key=lambda probe: abs(probe.delta))[:1]  # only just severe
    room = width - len(chosen)
    chosen += _spread([probe for probe in probes if probe.script in corners], room * 4 // 5)
    return list(dict.fromkeys(chosen + _spread(probes, width - len(chosen))))


def _spread(items: Sequence[_T], count: int) -> list[_T]:
    """Choose so many items, evenly spaced."""
    count = min(count, len(items))
    return [items[(2 * index + 1) * len(items) // (2 * count)] for index in range(count)]


def _probes_made(
    origins: list[_Reached], scripts: list[ChosenDraws], batch: Generated
) -> tuple[list[_Reached], tuple[_Reached, ChosenDraws] | None]:
    """The probes that were made, and the first that was not."""
    asked = itertools.product(origins, scripts)
    probes = [
        _Reached(origin.number + 1, origin.previous, origin.position, value, origin, script, drawn)
        for value, drawn, (origin, script) in zip(batch.values, batch.draws, asked, strict=False)
    ]
    return probes, next(asked, None)


def _moves(probes: list[_Reached], limits: Limits) -> Moves:
    numbers, before, previous, positions, _, _, drawn = zip(*probes, strict=True)
    return Moves(limits, numbers, before, previous, positions, drawn)


def _lead_up(probes: list[_Reached], seed: int, index: int, _count: int) -> list[LeadUpRow]:
    """The probe and those that led to it, all the way back to the seeded run."""
    steps: list[LeadUpRow] = []
    probe: _Reached | None = probes[index]
    while probe is not None and probe.previous is not None:
        taken = [*probe.script, *lcg.draws(seed, MOST_DRAWS_SHOWN)]
        shown = {"previous_y": probe.previous, "next_y": probe.position, "delta_y": probe.delta}
        steps.insert(0, LeadUpRow(probe.number, shown, taken[: min(probe.drawn, MOST_DRAWS_SHOWN)]))
        probe = probe.origin
    return steps


def _placed(
    fault: GeneratorFault, origin: _Reached, script: ChosenDraws, seed: int
) -> GeneratorFault:
    message = f"on extreme draws the generator {fault['message']}"
    if fault["status"] == "exited":  # Node took its last answers with it
        return GeneratorFault(status=fault["status"], message=message, details=[])
    earlier = [step.draws for step in _lead_up([origin], seed, 0, DEPTH) if step.draws]
    details = question(origin.state, [*earlier, script])
    return GeneratorFault(
        status=fault["status"], message=message, details=details + fault["details"]
    )
