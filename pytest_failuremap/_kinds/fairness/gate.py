"""How two revisions of a fairness contract's terms differ. What is not known to be free weakens."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..._contracts.contract import Change
from ..._model.text import plural
from ..._project.addresses import format_address, is_same_function
from .child.js_numbers import brief, js_number

Terms = Mapping[str, Any]

# Each limit's name, and the sign of a change that loosens it.
_LIMITS = {
    "low": ("the lower bound", -1),
    "high": ("the upper bound", 1),
    "max_step": ("the maximum step", 1),
    "severe_move": ("the size of a severe move", 1),
    "continuation": ("the continuation limit", 1),
    "tolerance": ("the tolerance", 1),
}
_SWITCHES = {
    "extremes": "the search over extreme draws",
    "evidence": "the check of the evidence",
    "declares_transitions": "the check of the trace's length",
}


def changes(before: Terms, after: Terms) -> Iterator[Change]:
    old, new = before["subject"], after["subject"]
    if not is_same_function(old, new) or before["is_trace"] != after["is_trace"]:
        yield Change(f"it now judges `{format_address(new)}`, not `{format_address(old)}`")
    old, new = before["transitions"], after["transitions"]
    if old != new:
        verb = "fell" if new < old else "rose"
        yield Change(f"transitions {verb} from {old:,} to {new:,}", weakens=new < old)
    old, new = before["large_move"], after["large_move"]
    if None not in (old, new) and old != new:
        yield Change(f"`large_move` changed from {js_number(old)} to {js_number(new)}")
    for key, name in _SWITCHES.items():
        if before[key] != after[key]:
            yield Change(f"{name} was turned {'off' if before[key] else 'on'}", before[key])
    yield from _entries(
        "rule", *(dict.fromkeys(t["built_in"]) | t["rules"] for t in (before, after))
    )
    yield from _entries("`must_catch` entry", before["must_catch"], after["must_catch"])
    known = {*before["runs"][0]["inputs"], *after["judging_params"]}
    for name in after["runs"][0]["inputs"]:
        if name not in known:  # it could switch the generator to a tamer mode
            yield Change(f"the generator is given a new param, `{name}`")
    yield from _runs(before, after)


def _entries(noun: str, old: Terms, new: Terms) -> Iterator[Change]:
    for name in {**old, **new}:
        if name not in new:
            yield Change(f"the {noun} `{name}` was dropped")
        elif name not in old:
            yield Change(f"the {noun} `{name}` is new", weakens=False)
        elif old[name] != new[name]:
            yield Change(f"the {noun} `{name}` changed")


def _runs(before: Terms, after: Terms) -> Iterator[Change]:
    """Each old run against the new one with the same swept values. Each finding is told once."""
    swept = sorted({name for terms in (before, after) for name in terms["runs"][-1]["swept"]})
    swept = [name for name in swept if name in before["runs"][0]["inputs"]]

    def point(run: Terms) -> tuple[float | None, ...]:
        return tuple(run["inputs"].get(name) for name in swept)

    successors = {point(run): run for run in reversed(after["runs"])}
    # A param that is a limit and nothing else is judged as that limit.
    limit_params = set(before["limit_params"]).intersection(after["limit_params"]).difference(swept)
    told: dict[tuple[str, bool], Change] = {}
    for index, old in enumerate(before["runs"]):
        new = successors.get(point(old)) if index else after["runs"][0]
        if new is None:
            yield Change(f"the sweep point `{old['group']}` was dropped")
            continue
        where = f" at `{old['group']}`" if index else ""
        for topic, change in _run(old, new, limit_params):
            told.setdefault((topic, change.weakens), Change(change.text + where, change.weakens))
    yield from (c for (topic, weakens), c in told.items() if weakens or (topic, True) not in told)
    if (added := len(after["runs"]) - len(before["runs"])) > 0:
        yield Change(f"the sweep gained {plural(added, 'point')}", weakens=False)


def _run(old: Terms, new: Terms, limit_params: set[str]) -> Iterator[tuple[str, Change]]:
    inputs = [
        (n, v, new["inputs"].get(n)) for n, v in old["inputs"].items() if n not in limit_params
    ]
    for name, was, now in [*inputs, ("start", old["start"], new["start"])]:
        if was is not None and was != now:
            what = "was dropped" if now is None else f"changed {_span(was, now)}"
            yield f"input {name}", Change(f"`{name}` {what}")
    for key, (name, looser) in _LIMITS.items():
        was, now = old["limits"][key], new["limits"][key]
        if None not in (was, now) and was != now:
            is_looser = now > was if looser > 0 else now < was
            verb = "loosened" if is_looser else "tightened"
            yield key, Change(f"{name} was {verb} {_span(was, now)}", is_looser)
    was, now = old["limits"]["draws"], new["limits"]["draws"]
    if None not in (was, now) and was != now:
        yield "draws", Change(f"`draws` changed {_span(was, now)}")
    for rule, read in old["rule_inputs"].items():
        now_read = new["rule_inputs"].get(rule, {})
        for name in read:
            if now_read.get(name, read[name]) != read[name]:
                yield f"rule {rule}", Change(f"the rule `{rule}` reads `{name}`, which changed")


def _span(was: float, now: float) -> str:
    show = js_number if brief(was) == brief(now) else brief
    return f"from {show(was)} to {show(now)}"
