"""Says how two revisions of a shadow contract differ. What is not known to be free weakens it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from pytest_failuremap._contracts.contract import Change
from pytest_failuremap._project.addresses import Address, format_address, is_same_function
from pytest_failuremap._source.digests.python import SET_UP
from pytest_failuremap._usage.judges import CodeEdit

from .states.paths import ANY

Terms = Mapping[str, Any]


def changes(before: Terms, after: Terms) -> Iterator[Change]:
    """Compare two results of `terms_of`."""
    yield from _sides(before, after)
    yield from _traces(before.get("traces", {}), after.get("traces", {}))
    for key in ("applies", "scenarios"):
        yield from _code(f"`{key}`", before[key], after[key])
    yield from _fields(before["fields"], after["fields"])
    yield from _hatches(before["hatches"], after["hatches"])
    yield from _known_bugs(before.get("known_bugs", {}), after.get("known_bugs", {}))
    yield from _playouts(before["playouts"], after["playouts"])
    yield from _entries("invariant", before["invariants"], after["invariants"])
    for key in ("must_catch", "must_cover"):
        yield from _entries(f"`{key}` entry", before.get(key, {}), after.get(key, {}))
    for key in ("rejects", "mutates_input"):
        if before[key] != after[key]:
            yield Change(f"`{key}` changed from {_spell(before[key])} to {_spell(after[key])}")


def _sides(before: Terms, after: Terms) -> Iterator[Change]:
    if _form(before) != _form(after):
        yield Change(f"it now compares {_form(after)}, not {_form(before)}")
    elif "engines" in before:
        for side, old in before["engines"].items():
            new = after["engines"][side]
            yield from _located(f"`{side}.start`", old["start"], new["start"])
            yield from _located(f"`{side}.apply`", before[side], after[side])
            yield from _code(f"`{side}.observe`", old["observe"], new["observe"])
    else:
        for side in ("canonical", "shadow"):
            yield from _located(f"`{side}`", before[side], after[side])
    if after["one_function"] and not before["one_function"]:
        noun = "engine" if "engines" in after else "function"
        yield Change(f"`canonical` and `shadow` are now the same {noun}")


def _form(terms: Terms) -> str:
    if "engines" not in terms:
        return "two functions"
    return "two engines" if "shadow" in terms["engines"] else "an engine with traces"


def _traces(before: Terms, after: Terms) -> Iterator[Change]:
    """A trace goes by its content, so that one which has only been renamed is still there."""
    for name, digest in before.items():
        if digest not in after.values():
            yield Change(f"the trace {name} {'changed' if name in after else 'was dropped'}")
    for name, digest in after.items():
        if name not in before and digest not in before.values():
            yield Change(f"new trace {name}", weakens=False)


def _located(what: str, before: list[Address], after: list[Address]) -> Iterator[Change]:
    """A function may go to another module, so long as its old one hands it on."""
    old, new = before[-1], after[-1]
    if old["name"] != new["name"] or not any(is_same_function(old, each) for each in after):
        yield Change(f"{what} now names {format_address(new)}, not {format_address(old)}")


def _code(what: str, before: Terms | None, after: Terms | None) -> Iterator[Change]:
    """Compare a function that is held by its syntax, or else by where it is `located`."""
    if before == after:
        return
    if before is None or after is None:
        yield Change(f"{what} was {'added' if before is None else 'removed'}")
    elif "located" in before and "located" in after:
        yield from _located(what, before["located"], after["located"])
    elif "located" in before or "located" in after:
        how = "now" if "located" in before else "no longer"
        yield Change(f"{what} is {how} in `module` or beside the contract")
    elif before["name"] != after["name"]:
        yield Change(f"{what} now names {after['name']}, not {before['name']}")
    else:
        yield from _edits(what, before["code"], after["code"])


def _edits(what: str, old: Terms, new: Terms) -> Iterator[Change]:
    """Name the definitions whose digests differ."""
    parts = {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
    own = sorted(parts - {SET_UP})
    if own == what.split()[-1:]:  # naming it a second time would add nothing
        yield CodeEdit(f"the code of {what} changed")
    elif own:
        yield CodeEdit(f"the code of {what} changed: {', '.join(own)}")
    elif parts:  # the same words for all the code in the module, so that the gate says them once
        yield CodeEdit(f"{SET_UP} changed: a statement that runs on import could alter what judges")


def _entries(noun: str, before: Terms, after: Terms) -> Iterator[Change]:
    """Compare named checks, of which more is better."""
    for name in before:
        if name in after:
            yield from _code(f"the {noun} {name}", before[name], after[name])
        else:
            yield Change(f"the {noun} {name} was dropped")
    for name in after:
        if name not in before:
            yield Change(f"new {noun} {name}", weakens=False)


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
            yield Change(f"the hatch {name} now excuses {_excused(new)}, not {_excused(old)}")


def _excused(hatch: Terms) -> str:
    return _spell([".".join(path) for path in hatch["excuses"]])


def _known_bugs(before: Terms, after: Terms) -> Iterator[Change]:
    for name in {**before, **after}:
        if name not in before:
            yield Change(f"the known bug {name} was added")
        elif name not in after:
            yield Change(f"the known bug {name} is no longer excused", weakens=False)
        else:
            yield from _code(f"`when` of the known bug {name}", before[name], after[name])


def _playouts(before: Terms | None, after: Terms | None) -> Iterator[Change]:
    if before is None or after is None:
        if before:
            yield Change("`playouts` was dropped")
        elif after:
            yield Change("new playouts", weakens=False)
        return
    for key in ("start", "moves", "over"):
        yield from _code(f"`playouts.{key}`", before[key], after[key])
    for key in ("games", "max_moves", "depth"):
        old, new = before.get(key, 0), after.get(key, 0)
        if old != new:
            verb = "fell" if new < old else "rose"
            yield Change(f"`{key}` {verb} from {old:,} to {new:,}", weakens=new < old)
    for key in ("seed", "stuck"):
        if before[key] != after[key]:
            yield Change(f"`{key}` changed from {before[key]} to {after[key]}")


def _spell(value: bool | list[str]) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return ", ".join(value) or "nothing"
