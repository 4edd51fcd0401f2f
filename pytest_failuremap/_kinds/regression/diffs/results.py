"""What can come of fitting a diff to today's code."""

from __future__ import annotations

from dataclasses import dataclass

from .files import Files
from .missing_names import AddedNames, VanishedNames


@dataclass(frozen=True)
class Fitted:
    """Today's code with the bug put back."""

    files: Files
    added: AddedNames
    vanished: VanishedNames


@dataclass(frozen=True)
class Stale:
    """The code has changed too much for the diff. That is neither a catch nor a failure."""

    reason: str


@dataclass(frozen=True)
class BugIsBack:
    """The diff's buggy side is already in the code."""

    reason: str
