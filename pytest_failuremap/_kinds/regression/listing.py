"""Chooses how a contract spells the tests that catch its bug."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from pytest_failuremap._kinds.regression.child.selectors import without_parameters
from pytest_failuremap._kinds.regression.run.outcomes import PytestResults

_SECONDS_WORTH_SAVING = 1.0


def spelling_of(
    catching: Iterable[str], passing: PytestResults, named: Collection[str] = ()
) -> list[str]:
    """Return the `tests` that a contract should list for these catching items.

    `test_a[1]` is listed as `test_a`, which outlives a change to its parameters. The brackets stay
    if the user `named` those ids, or if its other parameters are slow, fail or were not run.
    `passing` is a run of the working tree that has these tests.
    """
    by_function: dict[str, list[str]] = {}
    for node_id in catching:
        by_function.setdefault(without_parameters(node_id), []).append(node_id)
    tests: list[str] = []
    for function, node_ids in by_function.items():
        if set(node_ids) <= set(named) or _others_are_a_burden(function, node_ids, passing):
            tests += dict.fromkeys(node_ids)
        else:
            tests.append(function)
    return tests


def _others_are_a_burden(function: str, node_ids: list[str], passing: PytestResults) -> bool:
    """Whether the function's items other than `node_ids` are slow, fail, or were not run."""
    all_items = passing.named(function)
    if not all_items:
        return False
    _, total = passing.tests[all_items[0]].position
    others = [passing.tests[node_id] for node_id in all_items if node_id not in node_ids]
    has_others_not_run = len(all_items) < total
    is_slow = sum(outcome.seconds for outcome in others) > _SECONDS_WORTH_SAVING
    return has_others_not_run or is_slow or any(outcome.is_failure for outcome in others)
