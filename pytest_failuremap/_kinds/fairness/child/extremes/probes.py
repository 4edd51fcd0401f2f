"""Searches a generator for faults that sampling misses, as they need draws of one in billions.

A probe is one call of the generator, from a chosen state and with a script of chosen draws. The
search tries every script from some states of the seeded run. Then it does the same from some of the
states that those probes reach, and so on. Its size does not depend on the clock.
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
    describe_call,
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
# How many transitions of the seeded run are made again, to see whether the generator keeps state.
_REPEATS = 16


class _ReachedState(NamedTuple):
    """A state that the search has reached, with the transition that led to it.

    Transition `number` went from `previous` to `position`, and `before` is the position before
    `previous`. Number 0 is the start of the run, which no transition led to.
    """

    number: int
    before: float | None
    previous: float | None
    position: float
    origin: "_ReachedState | None" = None
    """The state that was probed to reach this one. None for a state of the seeded run."""
    script: ChosenDraws = ()
    drawn: int = 0
    """How many draws the probe took."""

    @property
    def state(self) -> Positions:
        return self.previous, self.position

    @property
    def delta(self) -> float:
        return 0.0 if self.previous is None else self.position - self.previous


def search_by_probes(source: GeneratorSource, job: ProbesJob) -> Measurement:
    """Make the first block of the seeded run, and search from its states."""
    rules = make_rules(Limits(*job["limits"]), job["rules"], job["params"])
    audit = Audit(rules, Keep(), seed=source.seed)
    walk = Walk(source, job)
    sample, fault = walk.next_block(min(BLOCK, job["transitions"]))
    assert isinstance(sample, Moves)
    if fault:
        audit.measured["fault"] = walk.locate_fault(fault, audit)
    else:
        audit.measured["keeps_state"] = _keeps_state(source, sample)
        audit.measured["fault"] = _search(source, sample, audit, job["transitions"])
    return audit.measured


def _search(
    source: GeneratorSource, sample: Moves, audit: Audit, transitions: int
) -> GeneratorFault | None:
    """Probe depth by depth until a rule breaks, and return the fault if a call goes wrong.

    `sample` is the start of the seeded run. Violations are left in the audit.
    """
    limits = sample.limits
    length = min(max(1, *sample.draws), _LONGEST_SCRIPT)
    corners = set(corner_scripts(length))
    scripts = all_scripts(length, limits)
    reached = [_ReachedState(number=0, before=None, previous=None, position=sample.previous[0])]
    reached += [_ReachedState(*sample.row(index)) for index in range(len(sample))]
    tried: set[Positions] = set()
    for width in _WIDTHS:
        untried: dict[Positions, _ReachedState] = {}
        for probe in reached:
            if probe.number < transitions and probe.state not in tried:
                untried.setdefault(probe.state, probe)
        origins = _choose_origins(list(untried.values()), width, corners, limits)
        if not origins:
            break
        states = [origin.state for origin in origins]
        tried.update(states)
        batch = source.probe(states, scripts)
        asked = list(itertools.product(origins, scripts))
        reached = _probes_made(asked, batch)
        if reached:
            lead_up = partial(_lead_up_at, reached, source.seed)
            if audit.take_probes(_as_moves(reached, limits), lead_up):
                break
        if batch.fault and len(reached) < len(asked):
            origin, script = asked[len(reached)]
            return _locate_fault(batch.fault, origin, script, source.seed)
    return None


def _keeps_state(source: GeneratorSource, sample: Moves) -> bool:
    """Tell whether some transitions of the seeded run, made again by themselves, end elsewhere."""
    for index in _spread(range(len(sample)), _REPEATS):
        drawn_before = sum(sample.draws[:index])
        script = tuple(lcg.draws(source.seed, sample.draws[index], drawn_before))
        again = source.probe([(sample.before[index], sample.previous[index])], [script])
        if again.values != [sample.following[index]]:
            return True
    return False


def _choose_origins(
    probes: list[_ReachedState], width: int, corners: set[ChosenDraws], limits: Limits
) -> list[_ReachedState]:
    """Choose about `width` states to probe from next.

    First come the edge cases: the first state, the lowest and highest position, the largest move
    each way, and the smallest severe move each way. Then comes an even spread of the rest, mostly
    of those that were reached by `corners`: the scripts that have only the lowest and the highest
    draw.
    """
    if len(probes) <= width:
        return probes
    chosen = [probes[0]]
    for pick in (min, max):
        chosen.append(pick(probes, key=lambda probe: probe.position))
        chosen.append(pick(probes, key=lambda probe: probe.delta))
    if limits.severe_move is not None:
        for sign in (1, -1):
            severe = [probe for probe in probes if sign * probe.delta > limits.severe_move]
            if severe:
                only_just_severe = min(severe, key=lambda probe: abs(probe.delta))
                chosen.append(only_just_severe)
    room = width - len(chosen)
    from_corners = [probe for probe in probes if probe.script in corners]
    chosen += _spread(from_corners, room * 4 // 5)
    chosen += _spread(probes, width - len(chosen))
    return list(dict.fromkeys(chosen))


def _spread(items: Sequence[_T], count: int) -> list[_T]:
    """Choose so many items, evenly spaced."""
    count = min(count, len(items))
    return [items[(2 * index + 1) * len(items) // (2 * count)] for index in range(count)]


def _probes_made(
    asked: list[tuple[_ReachedState, ChosenDraws]], batch: Generated
) -> list[_ReachedState]:
    """Return the state that each origin and script reached, up to the first call that failed."""
    probes = []
    for (origin, script), value, drawn in zip(asked, batch.values, batch.draws, strict=False):
        number = origin.number + 1
        probes.append(
            _ReachedState(number, origin.previous, origin.position, value, origin, script, drawn)
        )
    return probes


def _as_moves(probes: list[_ReachedState], limits: Limits) -> Moves:
    """Turn probes into a block that rules can check."""
    numbers, before, previous, positions, _, _, drawn = zip(*probes, strict=True)
    return Moves(limits, numbers, before, previous, positions, drawn)


def _lead_up_at(probes: list[_ReachedState], seed: int, index: int, _count: int) -> list[LeadUpRow]:
    """Serve as the audit's `LeadUp`. A probe's whole path is shown, whatever count is asked for."""
    return _path_to(probes[index], seed)


def _path_to(last: _ReachedState, seed: int) -> list[LeadUpRow]:
    """Return the chain of transitions that ends in `last`, from where it left the seeded run."""
    rows: list[LeadUpRow] = []
    probe: _ReachedState | None = last
    while probe is not None and probe.previous is not None:
        # A probe that uses up its script goes on with the seed's first draws.
        offered = [*probe.script, *lcg.draws(seed, MOST_DRAWS_SHOWN)]
        taken = offered[: min(probe.drawn, MOST_DRAWS_SHOWN)]
        shown = {"previous_y": probe.previous, "next_y": probe.position, "delta_y": probe.delta}
        rows.insert(0, LeadUpRow(probe.number, shown, taken))
        probe = probe.origin
    return rows


def _locate_fault(
    fault: GeneratorFault, origin: _ReachedState, script: ChosenDraws, seed: int
) -> GeneratorFault:
    """Return a probe's fault with the state and the draws that led to it."""
    message = f"on extreme draws the generator {fault['message']}"
    if fault["status"] == "exited":  # Node died with results unsent, so the probe is unknown
        return GeneratorFault(status=fault["status"], message=message, details=[])
    earlier = [row.draws for row in _path_to(origin, seed) if row.draws]
    details = describe_call(origin.state, [*earlier, script]) + fault["details"]
    return GeneratorFault(status=fault["status"], message=message, details=details)
