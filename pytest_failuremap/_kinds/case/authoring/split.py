"""Divides cases among named parts, keeping related cases together."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug

_LINKING_KEYS = ("family", "evaluation_group")
_EXAMPLE = "Write it as --ratios=train=0.8,test=0.2."


class SplitRecord(NamedTuple):
    """A case, and the keys that tie it to others."""

    id: str
    links: tuple[str, ...]
    line: str
    """The case as one line of JSON."""


def member_of(case: Case) -> SplitRecord:
    data = case.data
    links = tuple(f"{key}={data[key]}" for key in _LINKING_KEYS if data.get(key) not in (None, ""))
    return SplitRecord(case.id, links, json.dumps(data["task"] if case.is_task else data))


def parse_ratios(text: str) -> dict[str, float]:
    ratios: dict[str, float] = {}
    for part in text.split(","):
        name, _, share = (word.strip() for word in part.partition("="))
        try:
            ratio = float(share)
        except ValueError:
            ratio = math.nan
        if not name.strip(".") or slug(name) != name or not 0 < ratio <= 1:
            problem = f"`{part}` is not a name and a share above 0, up to 1"
            raise InputError(problem, _EXAMPLE, place="--ratios")
        if name.lower() in map(str.lower, ratios):
            raise InputError(f"`{name}` is given twice", _EXAMPLE, place="--ratios")
        ratios[name] = ratio
    if not math.isclose(total := sum(ratios.values()), 1, abs_tol=0.011):  # thirds as 0.33
        raise InputError(f"the shares add up to {total:g}, not 1", _EXAMPLE, place="--ratios")
    return ratios


def linked_groups(members: Iterable[SplitRecord]) -> list[list[SplitRecord]]:
    """Group the members that share a link, directly or not, in the order of their ids."""
    leaders: dict[str, str] = {}

    def leader(key: str) -> str:
        while leaders.setdefault(key, key) != key:
            leaders[key] = leaders[leaders[key]]  # shortens the way for the next search
            key = leaders[key]
        return key

    ordered = sorted(members)
    for member in ordered:
        for link in member.links:
            leaders[leader(f"id={member.id}")] = leader(link)
    groups: dict[str, list[SplitRecord]] = {}
    for member in ordered:
        groups.setdefault(leader(f"id={member.id}"), []).append(member)
    return list(groups.values())


def split(
    groups: list[list[SplitRecord]], ratios: Mapping[str, float], seed: int
) -> dict[str, list[SplitRecord]]:
    """Give each group to the part that is least full, in an order that the seed decides."""

    def rank(group: list[SplitRecord]) -> bytes:
        return hashlib.sha256(json.dumps([seed, group[0].id]).encode()).digest()

    parts: dict[str, list[SplitRecord]] = {name: [] for name in ratios}
    for group in sorted(groups, key=rank):
        # Counting half of the group keeps a large one out of a part that it would swamp.
        fullness = {name: (len(parts[name]) + len(group) / 2) / ratios[name] for name in parts}
        parts[min(sorted(parts), key=fullness.__getitem__)] += group
    return {name: sorted(members) for name, members in parts.items()}
