"""Names a check within its contract."""

from __future__ import annotations

from typing import Literal, NamedTuple

Standing = Literal["open", "draft", "expected-pass"]


class CheckId(NamedTuple):
    """A planned check without its code: the last two parts of a node id, and what they mean."""

    group: str
    name: str
    label: str
    standing: Standing | None = None
