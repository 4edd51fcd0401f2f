"""A test of whether counts could have come from values that are all equally likely.

The usual chi-square table is too hopeful far out in its tail, where our verdicts lie. So this
uses two bounds that hold exactly for any number of records: one finds a single value that is
far off, and the other finds many that are each a little off.
"""

import bisect
import math
from collections.abc import Sequence

# How closely the rival explanations keep to equal shares, from not at all to very closely.
_CONCENTRATIONS = tuple(0.5 * 4**power for power in range(10))


def log_chance(counts: Sequence[int]) -> float:
    """The log of an upper bound on the chance that equal shares give counts so uneven."""
    total, values = sum(counts), len(counts)
    likeliest = min(log_chance_of_count(count, total, values) for count in counts)
    either_test = min(likeliest, -_log_evidence_of_bias(counts)) + math.log(2)
    return min(0.0, either_test)


def log_chance_of_count(count: int, total: int, values: int) -> float:
    """The same, for any one of so many values being so far from its share (Chernoff's bound)."""
    expected = total / values
    divergence = 0.0
    for seen, due in ((count, expected), (total - count, total - expected)):
        if seen:
            divergence += seen * math.log(seen / due)
    return math.log(2 * values) - divergence


def believable_counts(total: int, values: int, log_threshold: float) -> tuple[int, int]:
    """The lowest and highest count of one value that chance can explain."""

    def is_believable(count: int) -> bool:
        return log_chance_of_count(count, total, values) + math.log(2) >= log_threshold

    expected = total // values
    lowest = bisect.bisect_left(range(expected), True, key=is_believable)
    counts_above = range(expected + 1, total + 1)
    believable_above = bisect.bisect_left(counts_above, True, key=lambda c: not is_believable(c))
    return lowest, expected + believable_above


def _log_evidence_of_bias(counts: Sequence[int]) -> float:
    """How much likelier the counts are if the shares are unequal (drawn from a Dirichlet prior).

    With equal shares this ratio has a mean of 1, so it passes x with a chance of at most 1 / x.
    """
    total, values = sum(counts), len(counts)
    ratios = []
    for weight in _CONCENTRATIONS:
        ratio = total * math.log(values)
        ratio += math.lgamma(values * weight) - math.lgamma(values * weight + total)
        ratio += sum(math.lgamma(weight + count) - math.lgamma(weight) for count in counts)
        ratios.append(ratio)
    largest = max(ratios)
    return largest + math.log(sum(math.exp(ratio - largest) for ratio in ratios) / len(ratios))
