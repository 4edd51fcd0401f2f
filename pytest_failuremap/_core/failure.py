"""How a result reads in a terminal."""

from __future__ import annotations

from .plan import Slot
from .result import Result
from .text import clip, labelled_rows, one_line
from .verdict import Heading


def headline(heading: Heading, slot: Slot, result: Result) -> str:
    """A line that stands alone: `PG-001 fixed "exact fit": expected 1, got 2`."""
    message = result.message or result.status or result.outcome
    if not heading.kind:
        return one_line(message)
    return one_line(f'{heading.id} {slot.group} "{clip(slot.label, 80) or slot.name}": {message}')


def failure_text(heading: Heading, slot: Slot, result: Result) -> str:
    return "\n".join([headline(heading, slot, result), *labelled_rows(result.details)])
