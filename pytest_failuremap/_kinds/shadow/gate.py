"""How two revisions of a shadow contract differ. What is not known to be free weakens it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..._contracts.contract import Change
from ..._project.addresses import Address, format_address, is_same_function
from ..._source.fingerprint import SET_UP
from .states.paths import ANY

Terms = Mapping[str, Any]


def changes(before: Terms, after: Terms) -> Iterator[Change]:
    for side in ("canonical", "shadow"):
        yield from _located(f"`{side}`", before[side], after[side])
    if after["one_function"] and not before["one_function"]:
        yield Change("`canonical` and `shadow` are now the same function")
    for key in ("applies", "scenarios"):
        yield from _code(f"`{key}`", before[key], after[key])
    yield from _fields(before["fields"], after["fields"])
    yield from _hatches(before["hatches"], after["hatches"])
    yield from _playouts(before["playouts"], after["playouts"])
    yield from _entries("invariant", before["invariants"], after["invariants"])
    yield from _entries("`must_catch` entry", before["must_catch"], after["must_catch"])
    for key in ("rejects", "mutates_input"):
        if before[key] != after[key]:
            yield Change(f"`{key}` changed from {_spell(before[key])} to {_spell(after[key])}")


def _located(what: str, before: list[Address], after: list[Address]) -> Iterator[Change]:
    """A function may go to another module, so long as its old one hands it on."""
    old, new = before[-1], after[-1]
    if old["name"] != new["name"] or not any(is_same_function(old, each) for each in after):
        yield Change(f"{what} now names {format_address(new)}, not {format_address(old)}")


def _code(what: str, before: Terms | None, after: Terms | None) -> Iterator[Change]:
    if before == after:
        return
    if before is None or after is None:
        yield Change(f"{what} was {'added' if before is None else 'removed'}")
    elif "located" in before and "located" in after:
        yield from _located(what, before["located"], after["located"])
    elif "located" in before or "located" in after:
        yield Change(f"{what} is {'now' if 'located' in before else 'no longer'} in `module`")
    elif before["name"] != after["name"]:
        yield Change(f"{what} now names {after['name']}, not {before['name']}")
    else:
        yield from _edits(what, before["code"], after["code"])


def _edits(what: str, old: Terms, new: Terms) -> Iterator[Change]:
    parts = {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
    if own := sorted(parts - {SET_UP}):
        is_obvious = own == [what.rpartition(" ")[2]]
        yield Change(f"the code of {what} changed" + ("" if is_obvious else f": {', '.join(own)}"))
    elif parts:  # the same words for all the code in the module, so that the gate says them once
        yield Change(f"{SET_UP} changed: a statement that runs on import could alter what judges")


def _entries(noun: str, before: Terms, after: Terms) -> Iterator[Change]:
    for name in before:
        if name in after:
            yield from _code(f"the {noun} {name}", before[name], after[name])
        else:
            yield Change(f"the {noun} {name} was dropped")
    yield from (Change(f"new {noun} {name}", weakens=False) for name in after if name not in before)


def _fields(before: list[list[str]], after: list[list[str]]) -> Iterator[Change]:
    # No fields means the whole state, which is the path with no segments.
    old, new = before or [[]], after or [[]]
    for path in old:
        if not any(_covers(other, path) for other in new):
            yield Change(f"{_field(path)} is no longer compared")
    for path in new:
        if not any(_covers(other, path) for other in old):
            yield Change(f"{_field(path)} is now compared", weakens=False)


def _covers(outer: list[str], inner: list[str]) -> bool:
    pairs = zip(outer, inner, strict=False)
    return len(outer) <= len(inner) and all(mine in (ANY, theirs) for mine, theirs in pairs)


def _field(path: list[str]) -> str:
    return f"the field {'.'.join(path)}" if path else "the whole state"


def _hatches(before: Terms, after: Terms) -> Iterator[Change]:
    for name in {**before, **after}:
        if name not in before or name not in after:
            yield Change(f"the hatch {name} was {'added' if name in after else 'removed'}")
            continue
        old, new = before[name], after[name]
        for key in ("when", "reconcile"):
            yield from _code(f"`{key}` of the hatch {name}", old[key], new[key])
        if old["excuses"] != new["excuses"]:
            was, now = (_spell([".".join(path) for path in h["excuses"]]) for h in (old, new))
            yield Change(f"the hatch {name} now excuses {now}, not {was}")


def _playouts(before: Terms | None, after: Terms | None) -> Iterator[Change]:
    if before is None or after is None:
        if before != after:
            yield (
                Change("new playouts", weakens=False) if after else Change("`playouts` was dropped")
            )
        return
    for key in ("start", "moves", "over"):
        yield from _code(f"`playouts.{key}`", before[key], after[key])
    for key in ("games", "max_moves"):
        if before[key] != after[key]:
            fell = after[key] < before[key]
            verb = "fell" if fell else "rose"
            yield Change(f"`{key}` {verb} from {before[key]:,} to {after[key]:,}", weakens=fell)
    for key in ("seed", "stuck"):
        if before[key] != after[key]:
            yield Change(f"`{key}` changed from {before[key]} to {after[key]}")


def _spell(value: bool | list[str]) -> str:
    return str(value).lower() if isinstance(value, bool) else ", ".join(value) or "nothing"
