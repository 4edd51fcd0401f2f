"""A search for the faults that sampling misses, since they need draws of one in billions.

From states of the seeded run, it tries every script of extreme draws, then does the same from the
most telling of the states that those reach, and so on. Its size does not depend on the clock.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from .. import lcg
from ..audit import MOST_DRAWS_SHOWN, Audit
from ..blocks.moves import Limits, Moves, Row
from ..observation import GeneratorFault
from ..sources.source import ChosenDraws, Generated, Positions, Source, question

_T = TypeVar("_T")

LOWEST, HIGHEST = 0.0, (lcg.MODULUS - 1) / lcg.MODULUS
# How many states are tried at each depth: many at first, then a few that run on to the bounds.
_WIDTHS = (24, 128, 48, *[10] * 9)
_LONGEST_SCRIPT = 8
_DRAWS_IN_EVERY_CORNER = 5
_DRAWS_NEAR_THRESHOLDS = 3
_REPLAYS = 16


class _Step(NamedTuple):
    """A state, as the transition that reached it."""

    number: int
    before: float | None
    previous: float | None
    position: float
    origin: "_Step | None" = None
    """None for a state of the seeded run."""
    script: ChosenDraws = ()
    drawn: int = 0

    @property
    def state(self) -> Positions:
        return self.previous, self.position

    @property
    def delta(self) -> float:
        return 0.0 if self.previous is None else self.position - self.previous


def search(
    source: Source, sample: Moves, audit: Audit, *, seed: int, transitions: int
) -> GeneratorFault | None:
    """Stops at the first depth that breaks a rule. `sample` is the start of the seeded run."""
    limits = sample.limits
    length = min(max(1, *sample.draws), _LONGEST_SCRIPT)
    corners = corner_scripts(length)
    scripts = list(dict.fromkeys([*corners, *_threshold_scripts(length, limits)]))
    start = _Step(0, None, None, sample.previous[0])
    reached = [start, *(_Step(*sample.row(index)) for index in range(len(sample)))]
    tried: set[Positions] = set()
    for width in _WIDTHS:
        fresh: dict[Positions, _Step] = {}
        for step in reached:
            if step.number < transitions and step.state not in tried:
                fresh.setdefault(step.state, step)
        origins = _most_telling(list(fresh.values()), width, set(corners), limits)
        if not origins:
            break
        tried.update(step.state for step in origins)
        batch = source.probe([step.state for step in origins], scripts)
        reached, failed = _steps(origins, scripts, batch)
        if reached and audit.judge(_moves(reached, limits), partial(_lead_up, reached, seed)):
            break
        if batch.fault and failed:
            return _placed(batch.fault, *failed, seed)
    return None


def keeps_state(source: Source, sample: Moves, seed: int) -> bool:
    """Whether some transitions of the seeded run, made again by themselves, end elsewhere."""
    for index in _spread(range(len(sample)), _REPLAYS):
        script = tuple(lcg.draws(seed, sample.draws[index], sum(sample.draws[:index])))
        again = source.probe([(sample.before[index], sample.previous[index])], [script])
        if again.values != [sample.following[index]]:
            return True
    return False


def corner_scripts(length: int) -> list[ChosenDraws]:
    """Every way to make each draw the lowest or the highest. Long scripts repeat their pattern."""
    patterns = itertools.product((LOWEST, HIGHEST), repeat=min(length, _DRAWS_IN_EVERY_CORNER))
    return [(pattern * length)[:length] for pattern in patterns]


def near_thresholds(limits: Limits) -> list[float]:
    """The LCG's values on each side of one half, and of each threshold's share of the step.

    A draw may give a move's size, or its size and direction, so each share is tried both ways.
    """
    points = [0.5]
    for size in (limits.large_move, limits.severe_move, limits.continuation):
        if size is not None and limits.max_step and size <= limits.max_step:
            share = size / limits.max_step
            points += [share, (1 - share) / 2, (1 + share) / 2]
    states: set[int] = set()
    for point in points:
        exact = point * lcg.MODULUS
        states.update(range(math.ceil(exact) - 1, math.floor(exact) + 2))
    return [state / lcg.MODULUS for state in sorted(states) if 0 <= state < lcg.MODULUS]


def _threshold_scripts(length: int, limits: Limits) -> Iterable[ChosenDraws]:
    for value in near_thresholds(limits):
        yield (value,) * length
        for place in range(min(length, _DRAWS_NEAR_THRESHOLDS)):
            for rest in (LOWEST, HIGHEST):
                yield tuple(value if index == place else rest for index in range(length))


def _most_telling(
    steps: list[_Step], width: int, corners: set[ChosenDraws], limits: Limits
) -> list[_Step]:
    if len(steps) <= width:
        return steps
    chosen = [steps[0]]
    for pick in (min, max):
        chosen += [pick(steps, key=lambda s: s.position), pick(steps, key=lambda s: s.delta)]
    if limits.severe_move is not None:
        for sign in (1, -1):
            severe = [step for step in steps if sign * step.delta > limits.severe_move]
            chosen += sorted(severe, key=lambda step: abs(step.delta))[:1]  # only just severe
    room = width - len(chosen)
    chosen += _spread([step for step in steps if step.script in corners], room * 4 // 5)
    return list(dict.fromkeys(chosen + _spread(steps, width - len(chosen))))


def _spread(items: Sequence[_T], count: int) -> list[_T]:
    count = min(count, len(items))
    return [items[(2 * index + 1) * len(items) // (2 * count)] for index in range(count)]


def _steps(
    origins: list[_Step], scripts: list[ChosenDraws], batch: Generated
) -> tuple[list[_Step], tuple[_Step, ChosenDraws] | None]:
    """The steps that were made, and the first that was not."""
    probes = itertools.product(origins, scripts)
    steps = [
        _Step(origin.number + 1, origin.previous, origin.position, value, origin, script, drawn)
        for value, drawn, (origin, script) in zip(batch.values, batch.draws, probes, strict=False)
    ]
    return steps, next(probes, None)


def _moves(steps: list[_Step], limits: Limits) -> Moves:
    numbers, before, previous, positions, _, _, drawn = zip(*steps, strict=True)
    return Moves(limits, numbers, before, previous, positions, drawn)


def _lead_up(steps: list[_Step], seed: int, index: int) -> tuple[list[Row], list[list[float]]]:
    """All the way back to the seeded run."""
    rows: list[Row] = []
    draws: list[list[float]] = []
    step: _Step | None = steps[index]
    while step is not None and step.previous is not None:
        rows.insert(0, (step.number, step.before, step.previous, step.position))
        if step.origin is not None:
            taken = [*step.script, *lcg.draws(seed, MOST_DRAWS_SHOWN)]
            draws.insert(0, taken[: min(step.drawn, MOST_DRAWS_SHOWN)])
        step = step.origin
    return rows, draws


def _placed(fault: GeneratorFault, origin: _Step, script: ChosenDraws, seed: int) -> GeneratorFault:
    message = f"on extreme draws the generator {fault['message']}"
    if fault["status"] == "exited":  # Node took its last answers with it
        return GeneratorFault(status=fault["status"], message=message, details=[])
    details = question(origin.state, [*_lead_up([origin], seed, 0)[1], script])
    return GeneratorFault(
        status=fault["status"], message=message, details=details + fault["details"]
    )
