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
    """Return the runs in which the sequences differ, in order."""
    same_at_start = 0
    if _are_too_long(old, new):
        # Compare only the middle, between the start and the end that the two share.
        same_at_start = _common_start(old, new)
        old = old[same_at_start:]
        new = new[same_at_start:]
        same_at_end = _common_start(old[::-1], new[::-1])
        old = old[: len(old) - same_at_end]
        new = new[: len(new) - same_at_end]
    # With `autojunk`, difflib ignores frequent items, which is quicker and less exact.
    matcher = SequenceMatcher(None, old, new, autojunk=_are_too_long(old, new))
    runs = []
    for tag, *bounds in matcher.get_opcodes():
        if tag != "equal":
            in_whole_sequences = [int(bound) + same_at_start for bound in bounds]
            runs.append(Replacement(*in_whole_sequences))
    return runs


def items_in_common(one: Sequence[Hashable], other: Sequence[Hashable]) -> int:
    """Count the items that both sequences have, in the same order."""
    replaced = sum(run.end - run.start for run in replacements(one, other))
    return len(one) - replaced


def _are_too_long(one: Sequence[Hashable], other: Sequence[Hashable]) -> bool:
    return len(one) * len(other) > _MOST_PAIRS


def _common_start(one: Sequence[Hashable], other: Sequence[Hashable]) -> int:
    """Count the items with which both sequences start."""
    for index, (first, second) in enumerate(zip(one, other, strict=False)):
        if first != second:
            return index
    return min(len(one), len(other))
