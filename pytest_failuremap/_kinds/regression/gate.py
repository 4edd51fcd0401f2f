"""What the gate holds a regression contract to, and how two revisions of one differ."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from typing import Any

from ..._contracts.contract import Change
from ..._project.context import Context
from .catching import Tried, fit_bug, try_bug
from .diffs.compare import same_change
from .diffs.results import Fitted, Stale
from .diffs.unified import parse_diff
from .run.outcomes import CannotTell
from .shared_runs import SharedRuns
from .spec import BROKEN, KnownBug, RegressionSpec
from .suite.fingerprint import Fingerprinter

Terms = Mapping[str, Any]


class RevisionFiles:
    """The project's files at the revision of a context."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._root = context.settings.root

    def read(self, path: str) -> bytes | None:
        return self._context.read_bytes(self._root / path)

    def names(self, folder: str) -> list[str]:
        return self._context.tree.names(self._root / folder)


def terms_of(spec: RegressionSpec, context: Context) -> Terms:
    project = RevisionFiles(context)
    fingerprinter = Fingerprinter(project)
    bugs = spec.bugs.values()
    return {
        "tests": {test: fingerprinter.of(test) for test in spec.tests},
        "diffs": {bug.name: bug.text for bug in bugs},
        "stale": [bug.name for bug in bugs if isinstance(fit_bug(bug, project), Stale)],
        "fails_with": sorted(spec.bugs[BROKEN].fails_with),
    }


def changes(before: Terms, spec: RegressionSpec, context: Context) -> Iterator[Change]:
    """How the working tree's contract differs from the base's terms."""
    after = terms_of(spec, context)
    yield from _fails_with(before["fails_with"], after["fails_with"])
    yield from _tests(before["tests"], after["tests"])
    with closing(SharedRuns(context.settings.root)) as runs:
        yield from _diffs(before, after, spec, runs)


def _fails_with(before: list[str], after: list[str]) -> Iterator[Change]:
    """With no entries, any failure is accepted."""
    if before != after:
        is_wider = bool(before) and (not after or not set(after) <= set(before))
        was, now = (", ".join(words) or "any failure" for words in (before, after))
        verb = "widened" if is_wider else "narrowed"
        yield Change(f"`fails_with` {verb} from {was} to {now}", weakens=is_wider)


def _tests(before: Terms, after: Terms) -> Iterator[Change]:
    """Tests may change in any way, so long as this run sees every diff caught."""
    for test, fingerprint in before.items():
        if test not in after:
            yield Change(f"the test {test} was dropped", unless_passed=("must-catch",))
        elif after[test] != fingerprint:
            yield Change(f"the test {test} changed", unless_passed=("must-catch",))
    for test in after:
        if test not in before:
            yield Change(f"new test {test}", weakens=False)


def _diffs(before: Terms, after: Terms, spec: RegressionSpec, runs: SharedRuns) -> Iterator[Change]:
    added = [bug for bug in spec.bugs.values() if bug.name not in before["diffs"]]
    for name, text in before["diffs"].items():
        fails_with = tuple(before["fails_with"]) if name == BROKEN else ()
        old = KnownBug(name, text, parse_diff(text), fails_with)
        if name in spec.bugs:
            if not same_change(old.diff, spec.bugs[name].diff, runs.project):
                yield _replaced(old, spec.bugs[name], before, after, runs)
        elif renamed := [bug for bug in added if same_change(old.diff, bug.diff, runs.project)]:
            added.remove(renamed[0])
        else:
            yield Change(f"the attempt `{name}` is gone")
    for bug in added:
        yield Change(f"new attempt `{bug.name}`", weakens=False)


def _replaced(
    old: KnownBug, new: KnownBug, before: Terms, after: Terms, runs: SharedRuns
) -> Change:
    """Only a stale diff may give way to another, which the base's own tests must catch."""
    tests = list(before["tests"])
    if old.name not in before["stale"] and not isinstance(_try(old, tests, runs), Stale):
        return Change(f"the diff `{old.name}` now makes another change")
    replaced = f"the stale diff `{old.name}` was replaced"
    if not before["tests"].items() <= after["tests"].items():
        return Change(f"{replaced}, and a listed test was changed or dropped too")
    tried = _try(new, tests, runs)
    if not (isinstance(tried, Tried) and tried.catches):
        return Change(f"{replaced} by one that the tests listed at the base do not catch")
    return Change(replaced, weakens=False)


def _try(bug: KnownBug, tests: list[str], runs: SharedRuns) -> Tried | Stale | None:
    """None if the bug is back, or if no verdict can be trusted."""
    fit = fit_bug(bug, runs.project)
    if isinstance(fit, Fitted):
        with suppress(CannotTell):
            return try_bug(bug, fit, tests, runs)
    return fit if isinstance(fit, Stale) else None
