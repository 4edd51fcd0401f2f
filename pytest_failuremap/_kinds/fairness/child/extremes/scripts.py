"""The draws that a search chooses: the lowest, the highest, and those next to a threshold.

A script gives one transition its first draws. `(LOWEST, HIGHEST)` is a script of length 2.
"""

import itertools
import math
from collections.abc import Iterable

from pytest_failuremap._kinds.fairness.child.sources.source import ChosenDraws
from pytest_failuremap._kinds.fairness.engine import lcg
from pytest_failuremap._kinds.fairness.engine.blocks.moves import Limits

LOWEST = 0.0
HIGHEST = (lcg.MODULUS - 1) / lcg.MODULUS
DEPTH = 12
"""The most transitions in a row that are given chosen draws."""

_DRAWS_IN_EVERY_CORNER = 5
_DRAWS_NEAR_THRESHOLDS = 3


def all_scripts(length: int, limits: Limits) -> list[ChosenDraws]:
    """Return each script of this length that a search tries, without repeats."""
    return list(dict.fromkeys([*corner_scripts(length), *_threshold_scripts(length, limits)]))


def corner_scripts(length: int) -> list[ChosenDraws]:
    """Return every way to make each draw the lowest or the highest.

    A long script repeats the pattern of its first few draws.
    """
    patterns = itertools.product((LOWEST, HIGHEST), repeat=min(length, _DRAWS_IN_EVERY_CORNER))
    return [(pattern * length)[:length] for pattern in patterns]


def near_thresholds(limits: Limits) -> list[float]:
    """Return the draws just below, at and just above those where a generator may change course.

    These are 0.5, and each limit's share of `max_step`. For a share of 0.78, a generator that moves
    by `random() * step` meets the limit at 0.78, and one that moves by `(2 * random() - 1) * step`
    at 0.11 and 0.89, so all three are tried.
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
    """Yield the scripts made from each draw `t` of `near_thresholds`.

    One is all `t`. The others have one `t` in an early place, and are otherwise all `LOWEST` or all
    `HIGHEST`.
    """
    for value in near_thresholds(limits):
        yield (value,) * length
        for place in range(min(length, _DRAWS_NEAR_THRESHOLDS)):
            for rest in (LOWEST, HIGHEST):
                script = [rest] * length
                script[place] = value
                yield tuple(script)
