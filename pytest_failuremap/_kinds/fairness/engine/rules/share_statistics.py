"""A test of whether counts could have come from values that have the given shares.

The usual chi-square table is too hopeful far out in its tail, where our verdicts lie. So this
uses two bounds that hold exactly for any number of records: one finds a single value that is
far off, and the other finds many that are each a little off.
"""

import bisect
import math
from collections.abc import Sequence

# The concentration of each prior in `_log_evidence_of_bias`. A low one suits shares that are far
# from the given ones, and a high one suits shares that are only slightly off.
_CONCENTRATIONS = tuple(0.5 * 4**power for power in range(10))


def log_chance(counts: Sequence[int], shares: Sequence[float]) -> float:
    """Return the log of an upper bound on the chance that these shares give counts so far off."""
    total = sum(counts)
    least_likely = min(
        log_chance_of_count(count, total, share, len(counts))
        for count, share in zip(counts, shares, strict=True)
    )
    # Either test may raise the alarm, so the smaller chance is doubled.
    either_test = min(least_likely, -_log_evidence_of_bias(counts, shares)) + math.log(2)
    return min(0.0, either_test)


def log_chance_of_count(count: int, total: int, share: float, value_count: int) -> float:
    """Return the log of an upper bound on the chance that one count is so far from its share.

    This is Chernoff's bound, widened because any of `value_count` values may be off, either way.
    """
    expected = total * share
    divergence = 0.0
    for observed, due in ((count, expected), (total - count, total - expected)):
        if observed:
            divergence += observed * math.log(observed / due)
    return math.log(2 * value_count) - divergence


def believable_counts(
    total: int, share: float, value_count: int, log_threshold: float
) -> tuple[int, int]:
    """Return the lowest and the highest count of one value that chance can explain."""

    def is_believable(count: int) -> bool:
        # The chance is doubled, as it is in `log_chance`.
        return log_chance_of_count(count, total, share, value_count) + math.log(2) >= log_threshold

    def is_unbelievable(count: int) -> bool:
        return not is_believable(count)

    # Each search finds the first count of which its key is true.
    expected = int(total * share)
    lowest = bisect.bisect_left(range(expected), x=True, key=is_believable)
    counts_above = range(expected + 1, total + 1)
    believable_above = bisect.bisect_left(counts_above, x=True, key=is_unbelievable)
    return lowest, expected + believable_above


def _log_evidence_of_bias(counts: Sequence[int], shares: Sequence[float]) -> float:
    """Return the log of how much likelier the counts are with other shares than the given ones.

    The other shares are drawn from Dirichlet priors. With the given shares this ratio has a mean of
    1, so it passes x with a chance of at most 1 / x.
    """
    total = sum(counts)
    log_ratios = []
    for concentration in _CONCENTRATIONS:
        whole = len(counts) * concentration
        log_ratio = math.lgamma(whole) - math.lgamma(whole + total)
        for count, share in zip(counts, shares, strict=True):
            weight = whole * share
            log_ratio += math.lgamma(weight + count) - math.lgamma(weight) - count * math.log(share)
        log_ratios.append(log_ratio)
    # The log of the ratios' mean. The largest is taken out first, so that `exp` cannot overflow.
    largest = max(log_ratios)
    return largest + math.log(
        sum(math.exp(log_ratio - largest) for log_ratio in log_ratios) / len(log_ratios)
    )
