"""What a search reports, as JSON data. search.py and search.mjs give the same."""

from typing import Any, Literal, TypedDict

from .observation import GeneratorFault

MOST_TICKS_DRAWN = 800
OBSTACLES_DRAWN = 4
MOST_STATES_DRAWN = 300
"""For each obstacle."""
STATES_NAMED = 3


class Moment(TypedDict):
    tick: int
    cleared: int
    input: Any
    """The one that led here."""
    state: Any


class Recovery(TypedDict):
    """Of the states in which the player can have just cleared the obstacle before."""

    states: int
    able: int
    doomed: list[Any]
    """A few of those that cannot clear this one."""


class SearchReport(TypedDict):
    ending: Literal["done", "blocked", "out-of-states", "fault"]
    fault: GeneratorFault | None
    states: int
    cleared: int
    """The most records that any run of inputs left behind."""
    ticks: int
    """The length of the run that got furthest."""
    way: list[Moment]
    """That run: its start if it got through, and otherwise its end."""
    reached: list[tuple[int, Any]]
    """If there is no way, a spread of the last obstacles' states, each with its tick."""
    recovery: list[Recovery]
    """For each obstacle in turn, as far as the search got."""


def blank_report(fault: GeneratorFault | None = None) -> SearchReport:
    return SearchReport(
        ending="fault" if fault else "done",
        fault=fault,
        states=0,
        cleared=0,
        ticks=0,
        way=[],
        reached=[],
        recovery=[],
    )
