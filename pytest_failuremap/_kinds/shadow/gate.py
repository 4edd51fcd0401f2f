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
"""A contract's terms, or a part of them. `terms.py` gives their shape."""


def changes(before: Terms, after: Terms) -> Iterator[Change]:
    """Yield each way in which the base's terms and today's differ. Both come from `terms_of`."""
    yield from _side_changes(before, after)
    yield from _trace_changes(before.get("traces", {}), after.get("traces", {}))
    for key in ("applies", "scenarios"):
        yield from _function_changes(f"`{key}`", before[key], after[key])
    yield from _field_changes(before["fields"], after["fields"])
    yield from _hatch_changes(before["hatches"], after["hatches"])
    yield from _known_bug_changes(before.get("known_bugs", {}), after.get("known_bugs", {}))
    yield from _playout_changes(before["playouts"], after["playouts"])
    yield from _entry_changes("invariant", before["invariants"], after["invariants"])
    for key in ("must_catch", "must_cover"):
        yield from _entry_changes(f"`{key}` entry", before.get(key, {}), after.get(key, {}))
    for key in ("rejects", "mutates_input"):
        if before[key] != after[key]:
            old, new = _spell_setting(before[key]), _spell_setting(after[key])
            yield Change(f"`{key}` changed from {old} to {new}")


def _side_changes(before: Terms, after: Terms) -> Iterator[Change]:
    """Compare the form of the contract, and the code that it names for each side."""
    if _spell_form(before) != _spell_form(after):
        yield Change(f"it now compares {_spell_form(after)}, not {_spell_form(before)}")
    elif "engines" in before:
        for side, old in before["engines"].items():
            new = after["engines"][side]
            yield from _address_changes(f"`{side}.start`", old["start"], new["start"])
            yield from _address_changes(f"`{side}.apply`", before[side], after[side])
            yield from _function_changes(f"`{side}.observe`", old["observe"], new["observe"])
    else:
        for side in ("canonical", "shadow"):
            yield from _address_changes(f"`{side}`", before[side], after[side])
    if after["one_function"] and not before["one_function"]:
        noun = "engine" if "engines" in after else "function"
        yield Change(f"`canonical` and `shadow` are now the same {noun}")


def _spell_form(terms: Terms) -> str:
    if "engines" not in terms:
        return "two functions"
    return "two engines" if "shadow" in terms["engines"] else "an engine with traces"


def _trace_changes(before: Terms, after: Terms) -> Iterator[Change]:
    """Compare traces by their content, so that one which has only been renamed is still there."""
    for name, digest in before.items():
        if digest not in after.values():
            what_happened = "changed" if name in after else "was dropped"
            yield Change(f"the trace {name} {what_happened}")
    for name, digest in after.items():
        if name not in before and digest not in before.values():
            yield Change(f"new trace {name}", weakens=False)


def _address_changes(what: str, before: list[Address], after: list[Address]) -> Iterator[Change]:
    """Yield a change if a key names another function than it did.

    Each list has the modules that re-export the function, and last the one that defines it. The
    function may move to another module, so long as its old one still re-exports it.
    """
    old, new = before[-1], after[-1]
    is_still_there = any(is_same_function(old, address) for address in after)
    if old["name"] != new["name"] or not is_still_there:
        yield Change(f"{what} now names {format_address(new)}, not {format_address(old)}")


def _function_changes(what: str, before: Terms | None, after: Terms | None) -> Iterator[Change]:
    """Compare the terms of one function. None means that the contract does not name one.

    A judge's terms are `{name, code}`, where `code` holds digests. Those of code under test are
    `{located}`, which says only where it is.
    """
    if before == after:
        return
    if before is None or after is None:
        what_happened = "added" if before is None else "removed"
        yield Change(f"{what} was {what_happened}")
    elif "located" in before and "located" in after:
        yield from _address_changes(what, before["located"], after["located"])
    elif "located" in before or "located" in after:
        how = "now" if "located" in before else "no longer"
        yield Change(f"{what} is {how} in `module` or beside the contract")
    elif before["name"] != after["name"]:
        yield Change(f"{what} now names {after['name']}, not {before['name']}")
    else:
        yield from _code_edits(what, before["code"], after["code"])


def _code_edits(what: str, old: Terms, new: Terms) -> Iterator[Change]:
    """Yield one change that names the definitions whose digests differ, if any do."""
    differing = {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
    definitions = sorted(differing - {SET_UP})
    last_word = what.split()[-1]
    if definitions == [last_word]:  # only the function that `what` ends with, so it is named once
        yield CodeEdit(f"the code of {what} changed")
    elif definitions:
        yield CodeEdit(f"the code of {what} changed: {', '.join(definitions)}")
    elif differing:
        # `what` is left out, so that all of a module's judges give one text, which is shown once.
        yield CodeEdit(f"{SET_UP} changed: a statement that runs on import could alter what judges")


def _entry_changes(noun: str, before: Terms, after: Terms) -> Iterator[Change]:
    """Compare named checks, such as invariants. A new one is free, and a lost one weakens."""
    for name in before:
        if name in after:
            yield from _function_changes(f"the {noun} {name}", before[name], after[name])
        else:
            yield Change(f"the {noun} {name} was dropped")
    for name in after:
        if name not in before:
            yield Change(f"new {noun} {name}", weakens=False)


def _field_changes(before: list[list[str]], after: list[list[str]]) -> Iterator[Change]:
    """Compare two lists of paths by the parts of the state that they cover."""
    # No fields means the whole state, which is the path with no segments.
    old = before or [[]]
    new = after or [[]]
    for path in old:
        if not any(_covers(other, path) for other in new):
            yield Change(f"{_spell_field(path)} is no longer compared")
    for path in new:
        if not any(_covers(other, path) for other in old):
            yield Change(f"{_spell_field(path)} is now compared", weakens=False)


def _covers(outer: list[str], inner: list[str]) -> bool:
    """Whether one path includes another, as `players.*` includes `players.0.hand`."""
    if len(outer) > len(inner):
        return False
    pairs = zip(outer, inner, strict=False)
    return all(outer_segment in (ANY, inner_segment) for outer_segment, inner_segment in pairs)


def _spell_field(path: list[str]) -> str:
    return f"the field {'.'.join(path)}" if path else "the whole state"


def _hatch_changes(before: Terms, after: Terms) -> Iterator[Change]:
    for name in {**before, **after}:
        if name not in before or name not in after:
            what_happened = "added" if name in after else "removed"
            yield Change(f"the hatch {name} was {what_happened}")
            continue
        old, new = before[name], after[name]
        for key in ("when", "reconcile"):
            yield from _function_changes(f"`{key}` of the hatch {name}", old[key], new[key])
        if old["excuses"] != new["excuses"]:
            excuses = f"{_spell_excuses(new)}, not {_spell_excuses(old)}"
            yield Change(f"the hatch {name} now excuses {excuses}")


def _spell_excuses(hatch: Terms) -> str:
    return _spell_setting([".".join(path) for path in hatch["excuses"]])


def _known_bug_changes(before: Terms, after: Terms) -> Iterator[Change]:
    for name in {**before, **after}:
        if name not in before:
            yield Change(f"the known bug {name} was added")
        elif name not in after:
            yield Change(f"the known bug {name} is no longer excused", weakens=False)
        else:
            yield from _function_changes(
                f"`when` of the known bug {name}", before[name], after[name]
            )


def _playout_changes(before: Terms | None, after: Terms | None) -> Iterator[Change]:
    if before is None or after is None:
        if before:
            yield Change("`playouts` was dropped")
        elif after:
            yield Change("new playouts", weakens=False)
        return
    for key in ("start", "moves", "over"):
        yield from _function_changes(f"`playouts.{key}`", before[key], after[key])
    for key in ("games", "max_moves", "depth"):
        old, new = before.get(key, 0), after.get(key, 0)
        if old != new:
            verb = "fell" if new < old else "rose"
            yield Change(f"`{key}` {verb} from {old:,} to {new:,}", weakens=new < old)
    for key in ("seed", "stuck"):
        if before[key] != after[key]:
            yield Change(f"`{key}` changed from {before[key]} to {after[key]}")


def _spell_setting(value: bool | list[str]) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return ", ".join(value) or "nothing"
