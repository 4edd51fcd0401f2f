"""What the gate holds a case to, and which changes to that are free.

Terms hold code as it was written. That is the same on every Python, and costs nothing for the many
cases that did not change; only `compare_cases` parses it. The mark is the case's `standing`.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from ..._contracts.contract import Change
from ..._model.errors import InputError
from ..._project.addresses import (
    Address,
    address_of,
    format_address,
    is_same_function,
    module_source,
)
from .base import CaseBase
from .code_diff import check_changes, is_same_code
from .formats.stages import WRONG_STAGES
from .variants import declared_values

Terms = Mapping[str, Any]

_OBSERVED = ("check", "actual", "expected", "passed")


def case_terms(case: CaseBase) -> dict[str, Any]:
    if case.ledger_error:
        raise case.ledger_error.with_traceback(None)
    stages = [case.stages[name] for name in WRONG_STAGES if name in case.stages]
    return {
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


def compare_cases(before: Terms, after: Terms) -> list[Change]:
    changes = [
        *_repair_changes(before["repair"], after["repair"]),
        *_variant_changes(before, after),
        *_code_changes(before, after),
    ]
    if not any(change.weakens for change in changes):  # otherwise this only says it again
        changes += _recorded_changes(before["recorded"], after["recorded"])
    return list(dict.fromkeys(changes))


def _repair(case: CaseBase) -> Address | None:
    """Its code is free to change. Only the ledger says which code it has to be."""
    repair = case.repair
    if repair is None or repair.origin != "ledger":
        return None if repair is None else {}
    file = module_source(case.context, repair.module) if repair.module else repair.file
    return address_of(case.context, file, repair.module, repair.name)


def _repair_changes(old: Address | None, new: Address | None) -> Iterator[Change]:
    if old is None or new is None:
        if old is not new:
            yield Change("its repair is gone") if new is None else Change("a new repair", False)
    elif not old:
        if new:
            yield Change(f"its repair is now {format_address(new)}", weakens=False)
    elif not new:
        yield Change(f"its repair is no longer {format_address(old)}")
    elif not is_same_function(old, new):
        yield Change(f"its repair now names {format_address(new)}, not {format_address(old)}")


def _variants(case: CaseBase) -> list[int]:
    """A published record names them in the prose of its `variant_policy`."""
    try:
        return sorted(declared_values(case))
    except InputError:  # none can be run, and a run that asks for them says why
        return []


def _variant_changes(before: Terms, after: Terms) -> Iterator[Change]:
    if None not in (before["n"], after["n"]) and before["n"] != after["n"]:
        yield Change(f"the default N changed from {before['n']} to {after['n']}")
    old, new = (terms["variants"] or {terms["n"]} - {None} for terms in (before, after))
    if dropped := [str(n) for n in old if n not in new]:
        yield Change(f"variants were dropped: N = {', '.join(dropped)}")
    if added := [str(n) for n in new if n not in old]:
        yield Change(f"new variants: N = {', '.join(added)}", weakens=False)


def _code_changes(before: Terms, after: Terms) -> Iterator[Change]:
    entry, is_published = after["entry_point"], after["checks"] is None
    if before["entry_point"] != entry:
        yield Change(f"`entry_point` changed from {before['entry_point']} to {entry}")
    if (before["checks"] is None) != is_published:
        yield Change(f"it was rewritten in the {'published' if is_published else 'short'} form")
        return
    if not is_same_code(before["setup"], after["setup"]):
        yield Change("`setup` changed")
    if not is_published:
        yield from check_changes(before["checks"], after["checks"], entry)
    for name in WRONG_STAGES:
        old, new = before["stages"].get(name), after["stages"].get(name)
        stage = f"the known-bad stage `{name}`"
        if old is None or new is None:
            if old is not new:
                yield Change(f"{stage} is {'new' if old is None else 'gone'}", old is not None)
        elif is_published:
            yield from check_changes(old, new, entry, stage)
        elif not is_same_code(old, new):
            yield Change(f"{stage} changed")


def _recorded_changes(before: Terms, after: Terms) -> Iterator[Change]:
    """They are what a run is held to, should the script's own values come from elsewhere."""
    for name, old in before.items():
        if old and not after.get(name):
            yield Change(f"the recorded observations of `{name}` are gone")
        elif lost := _counted(old) - _counted(after.get(name, [])):
            label = json.loads(next(iter(lost)))[0]
            yield Change(f'the recorded observation of "{label}" in `{name}` changed')


def _counted(observations: list[Any]) -> Counter[str]:
    return Counter(json.dumps(seen, sort_keys=True) for seen in observations)
