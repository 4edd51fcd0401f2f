"""Completes a contract's difference with what only running its checks can tell."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from pytest_failuremap._contracts.contract import Change
from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.result import Result

from .changed_reads import ChangedReads
from .difference import ABSENT, Difference
from .reads import ReadsComparison
from .snapshot import digest_of_data


def with_results(
    difference: Difference, results: Mapping[CheckId, Result | None], reads: ReadsComparison
) -> tuple[Difference, ChangedReads]:
    """Update a contract's difference with what its run showed.

    A weakening becomes free if its `unless_passed` checks passed. An edit to a judge's file is
    dropped if only the code under test changed. Changes to the code and files that the checks used
    are added.

    `results` has every planned check, with None for one that gave no result. The second value that
    is returned lists the files that could not be compared.
    """
    changes = [_freed_if_passed(change, results) for change in difference.changes]
    difference = replace(difference, changes=changes)
    if difference.after == ABSENT:
        return difference, ChangedReads()
    judged = [result for result in results.values() if result is not None]
    changed = reads.of(difference, judged)
    if difference.is_new:
        return difference, changed
    changes = [change for change in changes if change.text not in changed.harmless_edits]
    difference = replace(difference, changes=changes)
    if changed.changes:
        # Only files that differ enter the digests, so that no other file can spoil a waiver.
        difference = replace(
            difference,
            changes=[*changes, *changed.changes],
            before=[digest_of_data([digest, changed.before]) for digest in difference.before],
            after=digest_of_data([difference.after, changed.after]),
        )
    return difference, changed


def _freed_if_passed(change: Change, results: Mapping[CheckId, Result | None]) -> Change:
    """Return a change as one that weakens nothing, if all its `unless_passed` checks passed."""
    if change.unless_passed and all(_passed(name, results) for name in change.unless_passed):
        return Change(change.text, weakens=False)
    return change


def _passed(name: str, results: Mapping[CheckId, Result | None]) -> bool:
    """Whether `group` or `group::label` names at least one check, and all of them passed."""
    outcomes = set()
    for check_id, result in results.items():
        if name in (check_id.group, f"{check_id.group}::{check_id.label}"):
            outcomes.add(result.outcome if result else None)
    return outcomes == {"passed"}
