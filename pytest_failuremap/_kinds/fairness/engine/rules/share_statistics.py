"""A test of whether counts could have come from values that have the given shares.

The usual chi-square table is too hopeful far out in its tail, where our verdicts lie. So this
uses two bounds that hold exactly for any number of records: one finds a single value that is
far off, and the other finds many that are each a little off.
"""

import bisect
import math
from collections.abc import Sequence

# How closely the rival explanations keep to the given shares, from not at all to very closely.
_CONCENTRATIONS = tuple(0.5 * 4**power for power in range(10))


def log_chance(counts: Sequence[int], shares: Sequence[float]) -> float:
    """The log of an upper bound on the chance that these shares give counts so far off."""
    total = sum(counts)
    least_likely = min(
        log_chance_of_count(count, total, share, len(counts))
        for count, share in zip(counts, shares, strict=True)
    )
    either_test = min(least_likely, -_log_evidence_of_bias(counts, shares)) + math.log(2)
    return min(0.0, either_test)


def log_chance_of_count(count: int, total: int, share: float, values: int) -> float:
    """The same, for any one of so many values being so far from its share (Chernoff's bound)."""
    expected = total * share
    divergence = 0.0
    for seen, due in ((count, expected), (total - count, total - expected)):
        if seen:
            divergence += seen * math.log(seen / due)
    return math.log(2 * values) - divergence


def believable_counts(
    total: int, share: float, values: int, log_threshold: float
) -> tuple[int, int]:
    """The lowest and highest count of one value that chance can explain."""

    def is_believable(count: int) -> bool:
        return log_chance_of_count(count, total, share, values) + math.log(2) >= log_threshold

    expected = int(total * share)
    lowest = bisect.bisect_left(range(expected), True, key=is_believable)
    counts_above = range(expected + 1, total + 1)
    believable_above = bisect.bisect_left(counts_above, True, key=lambda c: not is_believable(c))
    return lowest, expected + believable_above


def _log_evidence_of_bias(counts: Sequence[int], shares: Sequence[float]) -> float:
    """How much likelier the counts are with other shares (drawn from a Dirichlet prior).

    With the given shares this ratio has a mean of 1, so it passes x with a chance of at most 1 / x.
    """
    total = sum(counts)
    ratios = []
    for concentration in _CONCENTRATIONS:
        whole = len(counts) * concentration
        ratio = math.lgamma(whole) - math.lgamma(whole + total)
        for count, share in zip(counts, shares, strict=True):
            weight = whole * share
            ratio += math.lgamma(weight + count) - math.lgamma(weight) - count * math.log(share)
        ratios.append(ratio)
    largest = max(ratios)
    return largest + math.log(sum(math.exp(ratio - largest) for ratio in ratios) / len(ratios))
