"""What the gate holds a regression contract to, and how two revisions of one differ.

The gate fails unless every diff is caught, whichever tests do it. So the list of tests may change
freely, and only the diffs, their old code and the ways in which they may fail are compared.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pytest_failuremap._contracts.contract import Change
from pytest_failuremap._kinds.regression.diffs.compare import same_change
from pytest_failuremap._kinds.regression.diffs.old_code import read_old_code
from pytest_failuremap._kinds.regression.refresh.contract_history import ContractHistory
from pytest_failuremap._kinds.regression.run.evidence import Trial
from pytest_failuremap._kinds.regression.run.outcomes import CannotTell
from pytest_failuremap._kinds.regression.shared_runs import SharedRuns
from pytest_failuremap._kinds.regression.spec import BROKEN, KnownBug, RegressionSpec, bugs_in_terms


def changes(before: Mapping[str, Any], spec: RegressionSpec, runs: SharedRuns) -> Iterator[Change]:
    """Yield each way in which the working tree's contract differs from the base's terms."""
    history = ContractHistory(spec, runs)
    old_bugs = bugs_in_terms(before)
    if old_bugs[BROKEN].fails_with and spec.bugs[BROKEN].accepts_any_failure:
        was = ", ".join(old_bugs[BROKEN].fails_with)
        yield Change(f"`fails_with` widened from {was} to any failure")

    added = [bug for bug in spec.bugs.values() if bug.name not in old_bugs]
    for name, old in old_bugs.items():
        # A diff whose name is gone may only have been renamed.
        candidates = [spec.bugs[name]] if name in spec.bugs else added
        new = _with_same_change(old, candidates, runs)
        if new is None and name in spec.bugs:
            yield Change(f"the diff `{name}` now makes another change")
        elif new is None:
            yield Change(f"the attempt `{name}` is gone")
        else:
            added = [bug for bug in added if bug is not new]
            yield from _old_code_changes(old, new, history)
            yield from _failure_changes(old, new, spec, history, runs)
    for bug in added:
        yield Change(f"new attempt `{bug.name}`", weakens=False)


def _with_same_change(
    old: KnownBug, candidates: list[KnownBug], runs: SharedRuns
) -> KnownBug | None:
    """Return the first candidate whose diff makes the same change as the old one, if any does."""
    for bug in candidates:
        if same_change(old.diff, bug.diff, runs.trials.today):
            return bug
    return None


def _old_code_changes(old: KnownBug, new: KnownBug, history: ContractHistory) -> Iterator[Change]:
    """Report old code that a diff has gained. That is free if the project once had it."""
    known = {(code.path, code.definition.text) for code in read_old_code(old.old_code)}
    added = []
    for code in read_old_code(new.old_code):
        if (code.path, code.definition.text) not in known:
            added.append(code)
    made_up = history.never_committed(added)
    if made_up:
        first = made_up[0]
        what = first.definition.full_name or first.definition.text.strip()
        yield Change(f"the old code of `{new.name}` has `{what}` as {first.path} never had it")
    elif added:
        yield Change(f"`{new.name}` has old code from the project's history", weakens=False)


def _failure_changes(
    old: KnownBug, new: KnownBug, spec: RegressionSpec, history: ContractHistory, runs: SharedRuns
) -> Iterator[Change]:
    """Report a change in how a diff may fail. A new way is free if `refresh` would record it."""
    subject = "`fails_with`" if new.name == BROKEN else f"how the attempt `{new.name}` may fail"
    if old.missed_names is not None and new.missed_names is None:
        yield Change(f"`{new.name}` may now miss any name")
    new_words = set(new.fails_with) - set(old.fails_with)
    new_names: set[str] = set()
    if old.missed_names is not None:
        new_names = set(new.missed_names or ()) - set(old.missed_names)
    if old.accepts_any_failure or not (new_words or new_names):
        if set(old.fails_with) != set(new.fails_with) and not new.accepts_any_failure:
            yield Change(f"{subject} narrowed", weakens=False)
        return
    # Run the diff, to see whether it really fails in each way that was added.
    seen = Trial()
    with suppress(CannotTell):
        as_recorded = replace(new, fails_with=old.fails_with, missed_names=old.missed_names)
        listed = runs.listed_tests(spec)
        seen = runs.try_bug(new, listed, history.may_fail_so(as_recorded)).trial
    added = ", ".join(sorted(new_words | new_names))
    if new_words <= seen.failure_words and new_names <= seen.missed_names:
        yield Change(f"{subject} now has {added}, as seen", weakens=False)
    else:
        yield Change(f"{subject} widened by {added}")
