"""Compares two revisions of a fairness contract's terms, which `terms.py` makes.

A change counts as a weakening unless it is known to be harmless.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from pytest_failuremap._contracts.contract import Change
from pytest_failuremap._model.text import plural
from pytest_failuremap._project.addresses import format_address, is_same_function
from pytest_failuremap._usage.judges import CodeEdit

from .engine.js_numbers import js_number, told_apart

Terms = Mapping[str, Any]
"""The data that `terms.py` makes of one revision of a contract, or a part of it."""
Findings = Iterator[tuple[str, Change]]
"""Changes in one run, each with a topic such as `max_step`, to report it for one run only."""

# Each limit's name, and the sign of a change that loosens it.
_LIMITS = {
    "low": ("the lower bound", -1),
    "high": ("the upper bound", 1),
    "max_step": ("the maximum step", 1),
    "severe_move": ("the size of a severe move", 1),
    "continuation": ("the continuation limit", 1),
    "tolerance": ("the tolerance", 1),
}
# The terms that turn a check on or off, and the name of each check.
_SWITCHES = {
    "extremes": "the search over extreme draws",
    "evidence": "the check of the evidence",
    "declares_transitions": "the check of the trace's length",
}


def changes(before: Terms, after: Terms) -> Iterator[Change]:
    """Yield each difference between two revisions. A `Change` weakens unless it says otherwise."""
    yield from _subject(before, after)
    yield from _settings(before, after)
    yield from _entries("rule", _all_rules(before), _all_rules(after))
    yield from _entries("`must_catch` entry", before["must_catch"], after["must_catch"])
    yield from _known_bad_columns(before, after)
    yield from _new_params(before, after)
    yield from _player(before.get("player"), after.get("player"))
    yield from _runs(before, after)


def _subject(before: Terms, after: Terms) -> Iterator[Change]:
    """Yield a change if other code is judged, or the same code in another form."""
    old, new = before["subject"], after["subject"]
    if not is_same_function(old, new) or before["is_trace"] != after["is_trace"]:
        yield Change(f"it now judges `{format_address(new)}`, not `{format_address(old)}`")
    elif before.get("is_sequence") != after.get("is_sequence"):
        form = "sequence" if after.get("is_sequence") else "generator"
        yield Change(f"it now runs `{format_address(new)}` as a {form}")


def _settings(before: Terms, after: Terms) -> Iterator[Change]:
    """Compare the length of a run, the share `large_move`, and which checks are turned on."""
    old, new = before["transitions"], after["transitions"]
    if old != new:
        verb = "fell" if new < old else "rose"
        yield Change(f"transitions {verb} from {old:,} to {new:,}", weakens=new < old)
    old, new = before["large_move"], after["large_move"]
    if None not in (old, new) and old != new:
        yield Change(f"`large_move` changed from {js_number(old)} to {js_number(new)}")
    for key, name in _SWITCHES.items():
        if before[key] and not after[key]:
            yield Change(f"{name} was turned off")
        elif after[key] and not before[key]:
            yield Change(f"{name} was turned on", weakens=False)


def _new_params(before: Terms, after: Terms) -> Iterator[Change]:
    """Yield a weakening for each new param that no limit or rule reads.

    Only the user's code can read such a param, and it could switch the generator to an easy mode.
    """
    known = {*before["runs"][0]["inputs"], *after["judging_params"]}
    for name in after["runs"][0]["inputs"]:
        if name not in known:
            yield Change(f"the generator is given a new param, `{name}`")


def _all_rules(terms: Terms) -> Terms:
    """Return every rule by name. A built-in one is None, as its numbers are compared run by run."""
    return {**dict.fromkeys(terms["built_in"]), **terms["rules"]}


def _entries(noun: str, old: Terms, new: Terms) -> Iterator[Change]:
    """Compare rules or `must_catch` entries by name. Only a new one is free."""
    for name in {**old, **new}:
        if name not in new:
            yield Change(f"the {noun} `{name}` was dropped")
        elif name not in old:
            yield Change(f"the {noun} `{name}` is new", weakens=False)
        elif old[name] != new[name]:
            yield _edit(f"the {noun} `{name}` changed", new[name])


def _edit(text: str, entry: object) -> Change:
    """Return the change for an edited rule or `must_catch` entry: a `CodeEdit` if it is code.

    In the terms, code is `"NAME DIGEST"`, a trace is a digest alone, and a rule is a dictionary. So
    the space tells code from the rest.
    """
    is_code = isinstance(entry, str) and " " in entry
    return CodeEdit(text) if is_code else Change(text)


def _known_bad_columns(before: Terms, after: Terms) -> Iterator[Change]:
    """Yield a change for each edited column of a known-bad trace, other than our `COLUMNS`.

    Only the columns that a rule or a player reads in both revisions are compared.
    """
    for name, old in before.get("must_catch_columns", {}).items():
        new = after.get("must_catch_columns", {}).get(name, {})
        for column in old:
            if column in new and new[column] != old[column]:
                yield Change(f"the `must_catch` entry `{name}` changed in the column `{column}`")


def _player(old: Terms | None, new: Terms | None) -> Iterator[Change]:
    """Compare the player's functions and inputs. None is a revision without a player."""
    if old is None or new is None:
        if old:
            yield Change("the player was dropped")
        elif new:
            yield Change("the player is new", weakens=False)
        return
    for role, was in old["under_test"].items():
        now = new["under_test"][role]
        if not is_same_function(was, now):
            swap = f"`{format_address(now)}`, not `{format_address(was)}`"
            yield Change(f"the player's `{role}` is now {swap}")
    for role, content in old["own"].items():  # `cleared` and `seen`
        if new["own"].get(role, content) != content:
            yield CodeEdit(f"the player's `{role}` changed")
    if old["inputs"][0] != new["inputs"][0]:
        yield Change(f"doing nothing is now the input {new['inputs'][0]}, not {old['inputs'][0]}")
    for given in new["inputs"]:
        if given not in old["inputs"]:
            yield Change(f"the player has another input, {given}")
    for given in old["inputs"]:
        if given not in new["inputs"]:
            yield Change(f"the player no longer has the input {given}", weakens=False)


def _runs(before: Terms, after: Terms) -> Iterator[Change]:
    """Compare the fixture and each old sweep point with its counterpart in the new revision.

    Two sweep points are counterparts if they agree on every value that either revision sweeps. A
    change that shows in many runs, such as a looser `max_step`, is reported only for the first.
    """
    # The first run is the fixture. If there is a sweep, the last is one of its points.
    swept_in_either = {*before["runs"][-1]["swept"], *after["runs"][-1]["swept"]}
    swept = sorted(swept_in_either.intersection(before["runs"][0]["inputs"]))

    def point(run: Terms) -> tuple[float | None, ...]:
        return tuple(run["inputs"].get(name) for name in swept)

    # Reversed, so that of several runs with the same values the first is kept.
    successors = {point(run): run for run in reversed(after["runs"])}
    # With `max_step: step`, a change to `step` is compared as one to `max_step`, and not as one to
    # the generator's inputs. So tightening it is free.
    limit_params = set(before["limit_params"]).intersection(after["limit_params"]).difference(swept)
    same_rules = [
        name for name, rule in before["rules"].items() if after["rules"].get(name) == rule
    ]
    # The first change of each topic that weakens, and the first that does not.
    first_changes: dict[tuple[str, bool], Change] = {}
    for index, old in enumerate(before["runs"]):
        if index == 0:  # the fixture
            new = after["runs"][0]
            where = ""
        else:
            new = successors.get(point(old))
            where = f" at `{old['group']}`"
        if new is None:
            yield Change(f"the sweep point `{old['group']}` was dropped")
            continue
        findings = [
            *_inputs(old, new, limit_params),
            *_limits(old["limits"], new["limits"]),
            *_rule_inputs(old, new, same_rules),
            *_player_limits(old.get("player"), new.get("player")),
        ]
        for topic, change in findings:
            first_changes.setdefault(
                (topic, change.weakens), Change(change.text + where, change.weakens)
            )
    for (topic, weakens), change in first_changes.items():
        weakens_somewhere = (topic, True) in first_changes
        # A limit that is tighter in one run and looser in another is reported only as looser.
        if weakens or not weakens_somewhere:
            yield change
    added = len(after["runs"]) - len(before["runs"])
    if added > 0:
        yield Change(f"the sweep gained {plural(added, 'point')}", weakens=False)


def _inputs(old: Terms, new: Terms, limit_params: set[str]) -> Findings:
    """Compare what one run's generator is given: the seed, the params and the start.

    Any change weakens. The `limit_params` are passed over, since they are compared as limits.
    """
    values = []
    for name, was in old["inputs"].items():
        if name not in limit_params:
            values.append((name, was, new["inputs"].get(name)))
    values.append(("start", old["start"], new["start"]))
    for name, was, now in values:
        if was is not None and was != now:
            what = "was dropped" if now is None else f"changed {_from_to(was, now)}"
            yield f"input {name}", Change(f"`{name}` {what}")


def _limits(old: Terms, new: Terms) -> Findings:
    """Compare the built-in limits that one run has in both revisions. A tighter one is free."""
    for key, (name, looser) in _LIMITS.items():
        was, now = old[key], new[key]
        if None not in (was, now) and was != now:
            is_looser = now > was if looser > 0 else now < was
            verb = "loosened" if is_looser else "tightened"
            yield key, Change(f"{name} was {verb} {_from_to(was, now)}", weakens=is_looser)
    was, now = old["draws"], new["draws"]
    if None not in (was, now) and was != now:
        yield "draws", Change(f"`draws` changed {_from_to(was, now)}")


def _rule_inputs(old: Terms, new: Terms, same_rules: list[str]) -> Findings:
    """Compare the params and flags that each unchanged rule reads in one run."""
    for rule in same_rules:
        was = old["rule_inputs"][rule]
        for name, now in new["rule_inputs"][rule].items():
            if name not in was:
                text = f"the rule `{rule}` now reads the new param `{name}`, not the record"
                yield f"rule {rule}", Change(text)
            elif was[name] != now:
                yield f"rule {rule}", Change(f"the rule `{rule}` reads `{name}`, which changed")


def _player_limits(old: Terms | None, new: Terms | None) -> Findings:
    """Compare the player's numbers in one run, if both revisions have a player."""
    if old is None or new is None:
        return
    was, now = old["hold"], new["hold"]
    if was != now:
        # The input may change at multiples of `hold`. From 2 to 4 only takes such ticks away, but
        # from 2 to 3 gives the player a new one, tick 3.
        yield "hold", Change(f"`hold` changed {_from_to(was, now)}", weakens=now % was != 0)
    for key in ("obstacles", "reaction", "recovery"):
        was, now = old[key], new[key]
        if was == now:
            continue
        if was is None:
            yield key, Change(f"`{key}` is new", weakens=False)
        elif now is None:
            yield key, Change(f"`{key}` was dropped")
        else:
            verb = "fell" if now < was else "rose"
            yield key, Change(f"`{key}` {verb} {_from_to(was, now)}", weakens=now < was)


def _from_to(was: float, now: float) -> str:
    was_text, now_text = told_apart(was, now)
    return f"from {was_text} to {now_text}"
