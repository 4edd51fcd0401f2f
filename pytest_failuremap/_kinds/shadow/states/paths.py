"""Paths into a state: the patterns that users write, and the places that we report."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import Enum

Place = tuple[Hashable, ...]
"""The keys, indexes and attribute names that lead to one part of a state."""

ANY = "*"

_SEGMENT = re.compile(
    r"""
      (?:^|(?<=.)\.) ([^.\[\]]+)    # name, at the start or after a dot
    | \[ ' ([^']*) ' \]             # ['any text']
    | \[ " ([^"]*) " \]             # ["any text"]
    | \[ ([^\[\]]+) \]              # [0], [0,0] or [RED]
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Pattern:
    """A path as a contract gives it, such as `players.*.hand`."""

    segments: tuple[str, ...]
    text: str = field(compare=False)

    def covers(self, place: Place) -> bool:
        """Whether this path names `place`, or something that holds it."""
        if len(place) < len(self.segments):
            return False
        pairs = zip(self.segments, place, strict=False)
        return all(matches(segment, key) for segment, key in pairs)

    def inside(self, key: str) -> Pattern:
        """Return this path with `key` put before it. Its `text` stays as the user wrote it."""
        return Pattern((key, *self.segments), self.text)


def parse_pattern(text: str) -> Pattern | None:
    """Split a path into its segments. None if it is not a path."""
    text = text.strip()
    segment_matches = list(_SEGMENT.finditer(text))
    if not segment_matches or "".join(match[0] for match in segment_matches) != text:
        return None
    # Of the pattern's four groups, only the one for this segment's spelling has matched.
    segments = tuple(match[match.lastindex or 0] for match in segment_matches)
    return Pattern(segments, text)


def matches(segment: str, key: Hashable) -> bool:
    """Whether one segment of a pattern names this key, index or attribute."""
    if segment in (ANY, key):
        return True
    if isinstance(key, Enum) and segment in (key.name, str(key.value)):
        return True
    return not isinstance(key, str | None) and _spell_key(key) == segment.replace(", ", ",")


def spell_place(place: Place) -> str:
    """Write a place as a pattern would name it: `board.stacks[0,0]`."""
    text = ""
    for key in place:
        text += f".{key}" if is_name(key) else f"[{_spell_key(key)}]"
    return text.removeprefix(".") or "the whole state"


def is_name(key: Hashable) -> bool:
    """Whether a key can follow a dot in a path."""
    return type(key) is str and key.isidentifier()


def _spell_key(key: Hashable) -> str:
    """Write a key as it stands between brackets in a path: `0,0`, `RED` or `'a.b'`."""
    if type(key) is tuple and len(key) > 1:
        return ",".join(_spell_key(part) for part in key)
    if isinstance(key, Enum):
        return str(key.name)
    return repr(key).replace(", ", ",")
