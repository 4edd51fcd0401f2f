"""Finds today the tests of an earlier commit that have since been moved or renamed."""

from __future__ import annotations

from collections.abc import Iterable

from ..diffs.changes import resemblance
from ..diffs.files import ProjectFiles, lines_of
from ..diffs.outline import Definition, outline
from ..suite.fingerprint import Fingerprinter

_LEAST_RESEMBLANCE = 0.7


def follow_tests(
    modules: Iterable[str], before: Fingerprinter, after: Fingerprinter, today: Fingerprinter
) -> tuple[list[str], list[str]]:
    """Of the changed tests that are not where they were: where they are, and which are gone."""
    moved, gone = [], []
    for path in modules:
        then, now = _tests_in(path, after.layout.project), _tests_in(path, today.layout.project)
        for selector, test in then.items():
            if selector in now or before.of(selector) == after.of(selector):
                continue
            newcomers = {name: each for name, each in now.items() if name not in then}
            if found := _successor(test, newcomers, after, today):
                moved.append(found)
            else:
                gone.append(selector)
    return moved, gone


def _successor(
    test: Definition, newcomers: dict[str, Definition], after: Fingerprinter, today: Fingerprinter
) -> str | None:
    """A newer test of the same name in any file, or else one that is much like it."""
    project = today.layout.project
    candidates = dict(newcomers)
    for path in filter(today.layout.is_test_module, today.layout.files):
        is_newer_file = after.layout.project.read(path) is None
        if is_newer_file or f"def {test.name}(".encode() in (project.read(path) or b""):
            older = _tests_in(path, after.layout.project)
            tests = _tests_in(path, project).items()
            candidates.update((name, each) for name, each in tests if name not in older)
    namesakes = {name: each for name, each in candidates.items() if each.name == test.name}
    scores = [
        (resemblance(test, each), name)
        for name, each in (namesakes or candidates).items()
        if namesakes or len(test.text) / 2 < len(each.text) < len(test.text) * 2
    ]
    score, name = max(scores, default=(0, None))
    return name if namesakes or score >= _LEAST_RESEMBLANCE else None


def _tests_in(path: str, project: ProjectFiles) -> dict[str, Definition]:
    return {
        f"{path}::{each.full_name.replace('.', '::')}": each
        for each in outline(lines_of(project.read(path))) or ()
        if each.kind == "function" and each.name.startswith("test")
    }
