"""Finds the likely new name of a listed test that is gone."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from difflib import get_close_matches

from .child.selectors import path_of
from .run.prover import Prover

_MOST_TRIED = 10


def likely_new_name(
    test: str, prover: Prover, catching: Callable[[Sequence[str]], Collection[str]]
) -> str | None:
    """Of the tests with the most similar names, the first that catches the bug.

    `catching` runs some tests, and gives the node ids of those that catch it. If none does, only
    a name that is much like the old one is offered.
    """
    node_ids = list(prover.collect([path_of(test)]).tests)
    for is_whole_project in (False, True):
        if is_whole_project:
            node_ids = list(prover.collect([]).tests) + node_ids
        names = _most_similar(test, node_ids, cutoff=0)
        catchers = {_without_brackets(node_id) for node_id in catching(names)} if names else ()
        for name in names:
            if name in catchers:
                return name
    return next(iter(_most_similar(test, node_ids, cutoff=0.6)), None)


def _most_similar(test: str, node_ids: Sequence[str], cutoff: float) -> list[str]:
    by_function: dict[str, list[str]] = {}
    for name in dict.fromkeys(map(_without_brackets, node_ids)):
        by_function.setdefault(_function(name), []).append(name)
    closest = get_close_matches(_function(test), by_function, _MOST_TRIED, cutoff)
    return [name for function in closest for name in by_function[function]][:_MOST_TRIED]


def _without_brackets(node_id: str) -> str:
    path, separator, names = node_id.partition("::")
    return path + separator + names.partition("[")[0]


def _function(node_id: str) -> str:
    """The part of a node id that is particular to the test."""
    return _without_brackets(node_id).rpartition("::")[2].removeprefix("test_")
