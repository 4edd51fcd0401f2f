"""What the gate holds a case to, and which changes to that are free.

Terms hold code as it was written. That is the same on every Python, and costs nothing for the many
cases that did not change; only `compare_cases` parses it. The mark is the case's `standing`.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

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
from .formats.stages import WRONG_STAGES
from .labels import are_labels_only_names
from .variants import declared_values

Terms = Mapping[str, Any]

_OBSERVED = ("check", "actual", "expected", "passed")


def case_terms(case: CaseBase) -> dict[str, Any]:
    """Waivers hold a digest of this, so a key that is added must be left out where it is unused."""
    if case.ledger_error:
        raise case.ledger_error.with_traceback(None)
    _refuse_stand_in(case)
    stages = [case.stages[name] for name in WRONG_STAGES if name in case.stages]
    terms = {
        "entry_point": case.entry,
        "n": None if case.is_published else case.data.get("variants", [1])[0],
        "variants": _variants(case),
        "setup": "" if case.is_published else case.data.get("setup", ""),
        "checks": None if case.is_published else case.data["checks"],
        "stages": {stage.name: stage.source for stage in stages},
        "recorded": {
            stage.name: [[seen.get(key) for key in _OBSERVED] for seen in stage.recorded or ()]
            for stage in stages
        },
        "repair": _repair(case),
    }
    if case.data.get("fails_with"):
        terms["fails_with"] = sorted(case.data["fails_with"])
    return terms


def compare_cases(before: Terms, after: Terms) -> list[Change]:
    changes = [
        *_repair_changes(before["repair"], after["repair"]),
        *_variant_changes(before, after),
        *_fails_with_changes(before.get("fails_with"), after.get("fails_with")),
        *_code_changes(before, after),
    ]
    if not any(change.weakens for change in changes):  # otherwise this only says it again
        changes += _recorded_changes(before["recorded"], after["recorded"])
    return list(dict.fromkeys(changes))


def _refuse_stand_in(case: CaseBase) -> None:
    """Raise InputError if this run's options have other code judged in place of a marked repair."""
    context, stored = case.context, case.repair
    as_run = context.as_run if isinstance(context, RevisionContext) else None
    if as_run is None or as_run.settings.repairs == context.settings.repairs:
        return
    if stored is None or stored.origin == "record" or case.standing != "expected-pass":
        return
    if type(case)(case.document, as_run).repair != stored:
        name = context.show(stored.file) if stored.file else stored.module
        problem = f"this run's folder of repairs keeps its marked repair, {name}, from being judged"
        raise InputError(problem, "Run the gate without that option.")


def _repair(case: CaseBase) -> Address | None:
    """Where the repair has to be: None without one, and empty unless the ledger names its code."""
    repair = case.repair
    if repair is None:
        return None
    if repair.origin != "ledger":
        return {}
    file = module_source(case.context, repair.module) if repair.module else repair.file
    return address_of(case.context, file, repair.module, repair.name)


def _repair_changes(old: Address | None, new: Address | None) -> Iterator[Change]:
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
    if old == new:
        return
    if new is None:
        yield Change("`fails_with` is gone")
    elif old is not None and (added := [name for name in new if name not in old]):
        yield Change(f"`fails_with` now also allows {', '.join(added)}")
    else:
        yield Change(f"`fails_with` allows only {', '.join(new)}", weakens=False)


def _variants(case: CaseBase) -> list[int]:
    """A published record names them in the prose of its `variant_policy`."""
    try:
        return sorted(declared_values(case))
    except InputError:  # none can be run, and a run that asks for them says why
        return []


def _variant_changes(before: Terms, after: Terms) -> Iterator[Change]:
    if None not in (before["n"], after["n"]) and before["n"] != after["n"]:
        yield Change(f"the default N changed from {before['n']} to {after['n']}")
    old, new = _values_of_n(before), _values_of_n(after)
    if dropped := [str(n) for n in old if n not in new]:
        yield Change(f"variants were dropped: N = {', '.join(dropped)}")
    if added := [str(n) for n in new if n not in old]:
        yield Change(f"new variants: N = {', '.join(added)}", weakens=False)


def _values_of_n(terms: Terms) -> list[int]:
    if terms["variants"] or terms["n"] is None:
        return list(terms["variants"])
    return [terms["n"]]


def _code_changes(before: Terms, after: Terms) -> Iterator[Change]:
    entry, is_published = after["entry_point"], after["checks"] is None
    if before["entry_point"] != entry:
        yield Change(f"`entry_point` changed from {before['entry_point']} to {entry}")
    if (before["checks"] is None) != is_published:
        yield Change(f"it was rewritten in the {'published' if is_published else 'short'} form")
        return
    yield from code_changes(before["setup"], after["setup"], "`setup`")
    if not is_published:
        free = are_labels_only_names(after["setup"], after["checks"])
        yield from check_changes(before["checks"], after["checks"], entry, labels_are_free=free)

    for name in WRONG_STAGES:
        old, new = before["stages"].get(name), after["stages"].get(name)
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


def _recorded_changes(before: Terms, after: Terms) -> Iterator[Change]:
    """Compare the recorded observations, which hold a run to values that its script may not."""
    for name, old in before.items():
        if old and not after.get(name):
            yield Change(f"the recorded observations of `{name}` are gone")
            continue
        remaining = Counter(map(_without_label, after.get(name, [])))
        for seen in old:
            remaining[_without_label(seen)] -= 1
            if remaining[_without_label(seen)] < 0:
                label = clip(str(seen[0]), 60)
                yield Change(f'the recorded observation of "{label}" in `{name}` changed')
                break


def _without_label(seen: list[Any]) -> str:
    return json.dumps(seen[1:], sort_keys=True)
