"""The events that the child pytest writes to the journal, and `run/transcript.py` reads.

Each is a JSON object whose `event` names it, so a tuple here arrives as a list. A usual run sends:

    server-ready, session-ready      if it stops there to fork (see `server.py`)
    collected                        for each item
    loaded
    test-started, body-started, body-ended, status, test-ended      for each item
    finished
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Literal, TypedDict

from .journal import Journal

Place = tuple[str, int]
"""A path from the rootdir, and a line."""

ItemKind = Literal["function", "doctest", "other"]
"""What made an item: a test function, a doctest, or some other plugin, such as a linter's."""

_encode = json.JSONEncoder().encode


class MisfitFields(TypedDict):
    """What the parent makes a `Misfit` of. `run/outcomes.py` explains the fields."""

    types: list[str]
    message: str
    missing: str
    places: list[Place]
    is_about_a_value: bool


class FailureFields(TypedDict):
    """What the parent makes a `Failure` of. `run/outcomes.py` explains the fields."""

    word: str
    types: list[str]
    message: str
    where: str
    text: str
    misfits: list[MisfitFields]


class BareEvent(TypedDict):
    """An event that says only that something has happened."""

    event: Literal[
        "server-ready",
        "session-ready",
        "loaded",  # collection is over
        "body-started",  # the test's own function runs now, and no longer its fixtures
        "body-ended",
        "test-ended",
        "rerun",  # a plugin will run the failed test again
        "lost-subprocess",  # the test started a Python that cannot be pointed at the copy
    ]


class CollectedEvent(TypedDict):
    """pytest has collected a wanted item. `Outcome` in `run/outcomes.py` explains the fields."""

    event: Literal["collected"]
    node: str
    position: tuple[int, int]
    kind: ItemKind
    path: str
    line: int
    function: str
    fixtures: list[str]
    deselected: bool


class SkippedNodeEvent(TypedDict):
    """A whole file or folder was skipped as it was collected."""

    event: Literal["skipped-node"]
    node: str
    reason: str


class LoadErrorEvent(TypedDict):
    """A file or folder could not be collected. `node` is empty for a first `conftest.py`."""

    event: Literal["load-error"]
    node: str
    failure: FailureFields


class ItemStartedEvent(TypedDict):
    """An item's set-up begins. The events up to `test-ended` are about it."""

    event: Literal["test-started"]
    node: str


class _StatusDetails(TypedDict, total=False):
    """The keys that a `StatusEvent` may lack."""

    failure: FailureFields
    reason: str
    """Why it was skipped or xfailed."""


class StatusEvent(_StatusDetails):
    """How one phase of the running test ended, or one of its subtests."""

    event: Literal["status"]
    status: Literal["passed", "failed", "setup-error", "skipped", "xfailed", "xpassed"]


class SwallowedEvent(TypedDict):
    """The misfits that were raised in the running test, and that a catch-all handler took."""

    event: Literal["swallowed"]
    misfits: list[MisfitFields]


class ReachedEvent(TypedDict):
    """The watched functions or lines that one phase of the running test ran."""

    event: Literal["reached"]
    places: Sequence[Place]


class FinishedEvent(TypedDict):
    """pytest's session is over. `memory` is the bytes that it needed, or 0 if that is unknown."""

    event: Literal["finished"]
    memory: int


JournalEvent = (
    BareEvent
    | CollectedEvent
    | SkippedNodeEvent
    | LoadErrorEvent
    | ItemStartedEvent
    | StatusEvent
    | SwallowedEvent
    | ReachedEvent
    | FinishedEvent
)


def send(journal: Journal, event: JournalEvent) -> None:
    """Write an event to the journal."""
    journal.note_event(_encode(event))
