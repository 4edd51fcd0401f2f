"""Names a check within its contract."""

from __future__ import annotations

from typing import Literal, NamedTuple

Standing = Literal["open", "draft", "expected-pass"]
"""Where a repair stands: there is none yet, it may still fail, or it is marked and must pass."""


class CheckId(NamedTuple):
    """Identifies one check of a contract. Its node id ends in `::group::name`."""

    group: str
    """What is being judged, such as `fixed`."""
    name: str
    """The label as a node id spells it, unique within the group: `exact-fit`."""
    label: str
    """The label as its author wrote it: `exact fit`."""
    standing: Standing | None = None
    """Where the repair that this check judges stands. None if it judges no repair."""
