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
    """Such as `family=paging`. Cases that share a link go into the same part."""
    line: str
    """The case as one line of JSON."""


def split_record_of(case: Case) -> SplitRecord:
    """Take from a case what splitting needs: its id, its links and the line to write."""
    data = case.data
    links = tuple(f"{key}={data[key]}" for key in _LINKING_KEYS if data.get(key) not in (None, ""))
    written = data["task"] if case.is_task else data
    return SplitRecord(case.id, links, json.dumps(written))


def parse_ratios(text: str) -> dict[str, float]:
    """Read `train=0.8,test=0.2` as each part's share. The names must do as file names."""
    ratios: dict[str, float] = {}
    for part in text.split(","):
        name, _, share = part.partition("=")
        name = name.strip()
        try:
            ratio = float(share.strip())
        except ValueError:
            ratio = math.nan
        is_file_name = name.strip(".") != "" and slug(name) == name
        if not is_file_name or not 0 < ratio <= 1:
            problem = f"`{part}` is not a name and a share above 0, up to 1"
            raise InputError(problem, _EXAMPLE, place="--ratios")
        if any(name.lower() == earlier.lower() for earlier in ratios):
            raise InputError(f"`{name}` is given twice", _EXAMPLE, place="--ratios")
        ratios[name] = ratio
    total = sum(ratios.values())
    if not math.isclose(total, 1, abs_tol=0.011):  # so that thirds may be written as 0.33
        raise InputError(f"the shares add up to {total:g}, not 1", _EXAMPLE, place="--ratios")
    return ratios


def linked_groups(members: Iterable[SplitRecord]) -> list[list[SplitRecord]]:
    """Group the cases that share a link, directly or through others, in the order of their ids."""
    # A union-find over ids and links. Each points to another of its group, and a root to itself.
    parents: dict[str, str] = {}

    def root_of(key: str) -> str:
        parents.setdefault(key, key)
        while parents[key] != key:
            parents[key] = parents[parents[key]]  # shortens the way for the next search
            key = parents[key]
        return key

    ordered = sorted(members)
    for member in ordered:
        for link in member.links:
            parents[root_of(f"id={member.id}")] = root_of(link)
    groups: dict[str, list[SplitRecord]] = {}
    for member in ordered:
        groups.setdefault(root_of(f"id={member.id}"), []).append(member)
    return list(groups.values())


def split(
    groups: list[list[SplitRecord]], ratios: Mapping[str, float], seed: int
) -> dict[str, list[SplitRecord]]:
    """Divide the groups among the parts that `ratios` names, such as `train` and `test`.

    The seed shuffles the groups, and each goes whole to the part that is least full for its share.
    """

    def seeded_rank(group: list[SplitRecord]) -> bytes:
        return hashlib.sha256(json.dumps([seed, group[0].id]).encode()).digest()

    parts: dict[str, list[SplitRecord]] = {name: [] for name in ratios}
    for group in sorted(groups, key=seeded_rank):
        # Counting half of the group keeps a large one out of a part that it would swamp.
        fullness = {name: (len(parts[name]) + len(group) / 2) / ratios[name] for name in parts}
        least_full = min(sorted(parts), key=lambda name: fullness[name])
        parts[least_full] += group
    return {name: sorted(members) for name, members in parts.items()}
