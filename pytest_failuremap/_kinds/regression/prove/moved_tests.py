"""Finds today the tests of an earlier commit that have since been moved or renamed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from pytest_failuremap._kinds.regression.change.history import ProposedChange
from pytest_failuremap._kinds.regression.diffs.changes import resemblance
from pytest_failuremap._kinds.regression.diffs.outline import Definition
from pytest_failuremap._kinds.regression.diffs.today import Today

_LEAST_RESEMBLANCE = 0.7


class FollowedTests(NamedTuple):
    """What became of a commit's changed tests that are no longer where they were."""

    moved: list[str]
    """Their node ids today."""
    gone: list[str]
    """The old node ids of those that were not found."""


def follow_tests(change: ProposedChange, paths: Iterable[str]) -> FollowedTests:
    """Look for the tests that a commit added or edited in these files, and that left them since."""
    before = Today(change.before)
    after = Today(change.after)
    followed = FollowedTests(moved=[], gone=[])
    for path in paths:
        at_commit = _tests_in(path, after)
        today = _tests_in(path, change.code)
        missing = [node_id for node_id in at_commit if node_id not in today]
        if not missing:
            continue
        at_parent = _tests_in(path, before)
        newcomers = {node_id: test for node_id, test in today.items() if node_id not in at_commit}
        for node_id in missing:
            test = at_commit[node_id]
            if node_id in at_parent and at_parent[node_id].does_the_same_as(test):
                continue  # the commit did not change it
            candidates = {**newcomers, **_newer_tests_elsewhere(test, after, change)}
            successor = _successor(test, candidates)
            if successor:
                followed.moved.append(successor)
            else:
                followed.gone.append(node_id)
    return followed


def _newer_tests_elsewhere(
    test: Definition, after: Today, change: ProposedChange
) -> dict[str, Definition]:
    """Return the tests added since the commit, in the modules to which this one may have gone.

    Those are the modules that are new, and those that define its name.
    """
    newer = {}
    for path in change.layout.modules:
        is_newer_file = change.after.read(path) is None
        if is_newer_file or f"def {test.name}(".encode() in (change.today.read(path) or b""):
            at_commit = _tests_in(path, after)
            for node_id, other in _tests_in(path, change.code).items():
                if node_id not in at_commit:
                    newer[node_id] = other
    return newer


def _successor(test: Definition, candidates: dict[str, Definition]) -> str | None:
    """Pick the candidate of the same name, or else one that is much like the test, or None."""
    namesakes = [node_id for node_id, other in candidates.items() if other.name == test.name]
    if namesakes:
        _, best = max((resemblance(test, candidates[node_id]), node_id) for node_id in namesakes)
        return best
    scores = []
    for node_id, other in candidates.items():
        if len(test.text) / 2 < len(other.text) < len(test.text) * 2:
            scores.append((resemblance(test, other), node_id))
    if not scores:
        return None
    score, best = max(scores)
    return best if score >= _LEAST_RESEMBLANCE else None


def _tests_in(path: str, files: Today) -> dict[str, Definition]:
    """Return a module's test functions, by their node ids."""
    tests = {}
    for definition in files.definitions(path):
        if definition.kind == "function" and definition.name.startswith("test"):
            tests[f"{path}::{definition.full_name.replace('.', '::')}"] = definition
    return tests
