"""Finds today the tests of an earlier commit that have since been moved or renamed."""

from __future__ import annotations

from collections.abc import Iterable

from pytest_failuremap._kinds.regression.change.history import ProposedChange
from pytest_failuremap._kinds.regression.diffs.changes import resemblance
from pytest_failuremap._kinds.regression.diffs.outline import Definition
from pytest_failuremap._kinds.regression.diffs.today import Today

_LEAST_RESEMBLANCE = 0.7


def follow_tests(change: ProposedChange, paths: Iterable[str]) -> tuple[list[str], list[str]]:
    """Of the changed tests that are not where they were: where they are, and which are gone."""
    before, after = Today(change.before), Today(change.after)
    moved, gone = [], []
    for path in paths:
        then, now = _tests_in(path, after), _tests_in(path, change.code)
        missing = [selector for selector in then if selector not in now]
        older = _tests_in(path, before) if missing else {}
        for selector in missing:
            if selector in older and older[selector].does_the_same_as(then[selector]):
                continue
            newcomers = {name: each for name, each in now.items() if name not in then}
            if found := _successor(then[selector], newcomers, after, change):
                moved.append(found)
            else:
                gone.append(selector)
    return moved, gone


def _successor(
    test: Definition, newcomers: dict[str, Definition], after: Today, change: ProposedChange
) -> str | None:
    """A newer test of the same name in any file, or else one that is much like it."""
    candidates = dict(newcomers)
    for path in change.layout.modules:
        is_newer_file = change.after.read(path) is None
        if is_newer_file or f"def {test.name}(".encode() in (change.today.read(path) or b""):
            older = _tests_in(path, after)
            tests = _tests_in(path, change.code).items()
            candidates.update((name, each) for name, each in tests if name not in older)
    namesakes = {name: each for name, each in candidates.items() if each.name == test.name}
    scores = []
    for name, each in (namesakes or candidates).items():
        if namesakes or len(test.text) / 2 < len(each.text) < len(test.text) * 2:
            scores.append((resemblance(test, each), name))
    if not scores:
        return None
    score, name = max(scores)
    return name if namesakes or score >= _LEAST_RESEMBLANCE else None


def _tests_in(path: str, files: Today) -> dict[str, Definition]:
    """A module's test functions, by their node ids."""
    tests = {}
    for definition in files.definitions(path):
        if definition.kind == "function" and definition.name.startswith("test"):
            tests[f"{path}::{definition.full_name.replace('.', '::')}"] = definition
    return tests
