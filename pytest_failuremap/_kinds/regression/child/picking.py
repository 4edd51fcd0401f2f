"""Picks, of the items that pytest collected, those that the parent asked for."""

from __future__ import annotations

from itertools import chain
from typing import NamedTuple

import pytest

from .request import RunRequest
from .selectors import selectors_of, without_parameters


class Picked(NamedTuple):
    """The id and the position by which the parent knows an item."""

    node_id: str
    position: int
    """Its place among the items of its function."""
    total: int
    """How many items its function has."""


def pick(items: list[pytest.Item], request: RunRequest) -> dict[pytest.Item, Picked]:
    """Return the items that the request selects, each with how the parent knows it.

    An item whose id changes from run to run keeps the id that was asked for.
    """
    by_function: dict[str, list[pytest.Item]] = {}
    for item in items:
        by_function.setdefault(without_parameters(item.nodeid), []).append(item)
    known_as = _earlier_ids(by_function, request)
    selectors = set(request.selectors)
    left_out = set(request.leave_out)

    picked = {}
    for siblings in by_function.values():
        for position, item in enumerate(siblings):
            node_id = known_as.get(item, item.nodeid)
            is_selected = not selectors or not selectors.isdisjoint(selectors_of(node_id))
            if is_selected and node_id not in left_out:
                picked[item] = Picked(node_id, position, len(siblings))
    return picked


def _earlier_ids(
    by_function: dict[str, list[pytest.Item]], request: RunRequest
) -> dict[pytest.Item, str]:
    """Return the id that was asked for, for each item that has another in this run.

    An id that is gone is matched with the item in its position, if its function has as many items
    as before, and that item was not asked for under its own id.
    """
    present = {item.nodeid for item in chain.from_iterable(by_function.values())}
    earlier = {}
    for node_id, (position, count) in request.positions.items():
        siblings = by_function.get(without_parameters(node_id), [])
        if node_id in present or len(siblings) != count:
            continue
        if siblings[position].nodeid not in request.positions:
            earlier[siblings[position]] = node_id
    return earlier
