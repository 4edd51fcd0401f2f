"""Compares two sequences of lines or tokens, in a time that stays bearable for long ones."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

# difflib's time grows with the square of the items that repeat, as those of a table do.
_MOST_PAIRS = 4_000_000


class Replacement(NamedTuple):
    """One side's items `start:end` became the other side's items `new_start:new_end`."""

    start: int
    end: int
    new_start: int
    new_end: int


def replacements(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Replacement]:
    """The runs in which the sequences differ, in order."""
    same_at_start = same_at_end = 0
    if len(old) * len(new) > _MOST_PAIRS:
        same_at_start = _common_start(old, new)
        old, new = old[same_at_start:], new[same_at_start:]
        same_at_end = _common_start(old[::-1], new[::-1])
        old, new = old[: len(old) - same_at_end], new[: len(new) - same_at_end]
    ignores_frequent_items = len(old) * len(new) > _MOST_PAIRS
    found = []
    for tag, *places in SequenceMatcher(None, old, new, ignores_frequent_items).get_opcodes():
        if tag != "equal":
            found.append(Replacement(*(int(place) + same_at_start for place in places)))
    return found


def items_in_common(one: Sequence[Hashable], other: Sequence[Hashable]) -> int:
    return len(one) - sum(each.end - each.start for each in replacements(one, other))


def _common_start(one: Sequence[Hashable], other: Sequence[Hashable]) -> int:
    for index, (first, second) in enumerate(zip(one, other, strict=False)):
        if first != second:
            return index
    return min(len(one), len(other))
