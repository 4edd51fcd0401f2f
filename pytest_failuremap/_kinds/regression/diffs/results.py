"""What can come of merging a diff into today's code."""

from __future__ import annotations

from dataclasses import dataclass

from .files import Variant


@dataclass(frozen=True)
class Fitted:
    """Today's code with the bug put back."""

    buggy: Variant


@dataclass(frozen=True)
class Stale:
    """The code has changed too much for the diff to merge."""

    reason: str


@dataclass(frozen=True)
class AlreadyBuggy:
    """The diff's buggy side is in the code. The bug is back, or its fix has moved elsewhere."""

    reason: str
