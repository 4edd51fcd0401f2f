"""What the gate holds a case to, and which changes to that are free.

Terms hold code as it was written. That is the same on every Python, and costs nothing for the many
cases that did not change; only `compare_cases` parses it. The mark is the case's `standing`.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, TypedDict

from pytest_failuremap._contracts.contract import Change
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import clip
from pytest_failuremap._project.addresses import (
    Address,
    RevisionContext,
    address_of,
    format_address,
    is_same_function,
    module_source,
)

from .base import CaseBase
from .code_diff import check_changes, code_changes
from .formats.stages import WRONG_STAGES, Stage
from .labels import are_labels_only_names
from .variants import declared_values

_RECORDED_KEYS = ("check", "actual", "expected", "passed")

_Recorded = dict[str, list[list[Any]]]
"""Each stage's recorded observations, with the values of `_RECORDED_KEYS` in a list for each."""


class _UsualTerms(TypedDict):
    """The terms that every case has."""

    entry_point: str
    n: int | None
    """The short form's default `N`. None in the published form."""
    variants: list[int]
    setup: str
    checks: str | None
    """None in the published form, where each stage has its own."""
    stages: dict[str, str]
    """The source of each known-bad stage."""
    recorded: _Recorded
    repair: Address | None
    """See `_repair_address`."""


class CaseTerms(_UsualTerms, total=False):
    """What the gate compares of a case.

    Waivers hold a digest of this, so a key that is added must be left out where it is unused.
    """

    fails_with: list[str]


def case_terms(case: CaseBase) -> CaseTerms:
    """Return what the gate compares of a case.

    Raises InputError if the ledger cannot be read, or if this run's options put other code in place
    of a marked repair.
    """
    if case.ledger_error:
        raise case.ledger_error.with_traceback(None)
    _refuse_stand_in(case)
    stages = [case.stages[name] for name in WRONG_STAGES if name in case.stages]
    sources = {stage.name: stage.source for stage in stages}
    recorded = {stage.name: _recorded_values(stage) for stage in stages}
    terms: CaseTerms = {
        "entry_point": case.entry,
        "n": None,
        "variants": _variants(case),
        "setup": "",
        "checks": None,
        "stages": sources,
        "recorded": recorded,
        "repair": _repair_address(case),
    }
    if not case.is_published:
        terms["n"] = case.data.get("variants", [1])[0]
        terms["setup"] = case.data.get("setup", "")
        terms["checks"] = case.data["checks"]
    if case.data.get("fails_with"):
        terms["fails_with"] = sorted(case.data["fails_with"])
    return terms


def compare_cases(before: CaseTerms, after: CaseTerms) -> list[Change]:
    """Return each change from one revision of a case to the next, without repeats."""
    changes = [
        *_repair_changes(before["repair"], after["repair"]),
        *_variant_changes(before, after),
        *_fails_with_changes(before.get("fails_with"), after.get("fails_with")),
        *_code_changes(before, after),
    ]
    # After a weakening, changed observations would only report the same edit a second time.
    if not any(change.weakens for change in changes):
        changes += _recorded_changes(before["recorded"], after["recorded"])
    return list(dict.fromkeys(changes))


def _recorded_values(stage: Stage) -> list[list[Any]]:
    observations = []
    for seen in stage.recorded or ():
        observations.append([seen.get(key) for key in _RECORDED_KEYS])
    return observations


def _refuse_stand_in(case: CaseBase) -> None:
    """Raise InputError if this run's options have other code judged in place of a marked repair.

    `case` was read without those options, so its repair is the one that the project stores. It is
    read again with them, in the context `as_run`, to see which repair this run judges.
    """
    context = case.context
    stored = case.repair
    as_run = context.as_run if isinstance(context, RevisionContext) else None
    if as_run is None or as_run.settings.repairs == context.settings.repairs:
        return
    if stored is None or stored.origin == "record" or case.standing != "expected-pass":
        return
    case_as_run = type(case)(case.document, as_run)
    if case_as_run.repair != stored:
        name = context.show(stored.file) if stored.file else stored.module
        problem = f"this run's folder of repairs keeps its marked repair, {name}, from being judged"
        raise InputError(problem, "Run the gate without that option.")


def _repair_address(case: CaseBase) -> Address | None:
    """Return the function that the ledger names as the repair.

    It is None if there is no repair, and empty for one in the record or in a folder of repairs.
    """
    repair = case.repair
    if repair is None:
        return None
    if repair.origin != "ledger":
        return {}
    file = module_source(case.context, repair.module) if repair.module else repair.file
    return address_of(case.context, file, repair.module, repair.name)


def _repair_changes(old: Address | None, new: Address | None) -> Iterator[Change]:
    """Compare two results of `_repair_address`, where None is no repair.

    An empty address is a repair that the ledger does not name. Gaining a repair, or naming it in
    the ledger, is free. Losing either, or naming another function, is a weakening.
    """
    if old == new:
        return
    if new is None:
        yield Change("its repair is gone")
    elif old is None:
        yield Change("a new repair", weakens=False)
    elif not old:
        yield Change(f"its repair is now {format_address(new)}", weakens=False)
    elif not new:
        yield Change(f"its repair is no longer {format_address(old)}")
    elif not is_same_function(old, new):
        yield Change(f"its repair now names {format_address(new)}, not {format_address(old)}")


def _fails_with_changes(old: list[str] | None, new: list[str] | None) -> Iterator[Change]:
    """Compare two `fails_with`. None allows any failure, and allowing fewer is free."""
    if old == new:
        return
    if new is None:
        yield Change("`fails_with` is gone")
        return
    added = []
    if old is not None:
        added = [name for name in new if name not in old]
    if added:
        yield Change(f"`fails_with` now also allows {', '.join(added)}")
    else:
        yield Change(f"`fails_with` allows only {', '.join(new)}", weakens=False)


def _variants(case: CaseBase) -> list[int]:
    """Return the declared values of `N`, sorted. Empty if they cannot be read."""
    try:
        return sorted(declared_values(case))
    except InputError:  # none can be run, and a run that asks for them says why
        return []


def _variant_changes(before: CaseTerms, after: CaseTerms) -> Iterator[Change]:
    """Compare the values of `N`. Adding one is free."""
    if None not in (before["n"], after["n"]) and before["n"] != after["n"]:
        yield Change(f"the default N changed from {before['n']} to {after['n']}")
    old = _values_of_n(before)
    new = _values_of_n(after)
    dropped = [str(n) for n in old if n not in new]
    if dropped:
        yield Change(f"variants were dropped: N = {', '.join(dropped)}")
    added = [str(n) for n in new if n not in old]
    if added:
        yield Change(f"new variants: N = {', '.join(added)}", weakens=False)


def _values_of_n(terms: CaseTerms) -> list[int]:
    """Return the declared variants, or for a short form that has none, its default `N`."""
    if terms["variants"] or terms["n"] is None:
        return list(terms["variants"])
    return [terms["n"]]


def _code_changes(before: CaseTerms, after: CaseTerms) -> Iterator[Change]:
    """Compare the entry point, `setup`, `checks` and the known-bad stages."""
    entry = after["entry_point"]
    if before["entry_point"] != entry:
        yield Change(f"`entry_point` changed from {before['entry_point']} to {entry}")
    was_published = before["checks"] is None
    is_published = after["checks"] is None
    if was_published != is_published:
        form = "published" if is_published else "short"
        yield Change(f"it was rewritten in the {form} form")
        return
    yield from code_changes(before["setup"], after["setup"], "`setup`")
    if before["checks"] is not None and after["checks"] is not None:
        free = are_labels_only_names(after["setup"], after["checks"])
        yield from check_changes(before["checks"], after["checks"], entry, labels_are_free=free)

    for name in WRONG_STAGES:
        old = before["stages"].get(name)
        new = after["stages"].get(name)
        stage = f"the known-bad stage `{name}`"
        if old == new:
            continue
        if old is None:
            yield Change(f"{stage} is new", weakens=False)
        elif new is None:
            yield Change(f"{stage} is gone")
        elif is_published:
            free = are_labels_only_names(new)
            yield from check_changes(old, new, entry, stage, labels_are_free=free)
        else:
            yield from code_changes(old, new, stage)


def _recorded_changes(before: _Recorded, after: _Recorded) -> Iterator[Change]:
    """Yield a weakening for each stage that has lost one of its recorded observations.

    A run must give the recorded values, so they pin down more than the script's checks do. Labels
    and order are free to change.
    """
    for name, old in before.items():
        new = after.get(name, [])
        if old and not new:
            yield Change(f"the recorded observations of `{name}` are gone")
            continue
        unmatched = Counter(_without_label(seen) for seen in new)
        for seen in old:
            key = _without_label(seen)
            if not unmatched[key]:
                label = clip(str(seen[0]), 60)
                yield Change(f'the recorded observation of "{label}" in `{name}` changed')
                break
            unmatched[key] -= 1


def _without_label(seen: list[Any]) -> str:
    return json.dumps(seen[1:], sort_keys=True)
