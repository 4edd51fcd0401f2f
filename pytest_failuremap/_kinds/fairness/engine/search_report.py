"""What a player's search reports, as JSON data. The searches in Python and Node give the same."""

from typing import Any, Literal, TypedDict

from .observation import GeneratorFault

# How much a report holds. `search.mjs` and `recovery.mjs` have the same numbers.
MOST_TICKS_DRAWN = 800
OBSTACLES_DRAWN = 4
"""If there is no way through, only the states at the last few obstacles are kept."""
MOST_STATES_DRAWN = 300
"""The most states that are kept for the plot at each of those obstacles."""
STATES_NAMED = 3
"""How many states that cannot clear an obstacle are given as examples."""


class Moment(TypedDict):
    """One tick of a player's way through the course."""

    tick: int
    cleared: int
    """How many obstacles are behind the player."""
    input: Any
    """The input that led here."""
    state: Any


class Recovery(TypedDict):
    """How many of the states in which the player can come to one obstacle can clear it."""

    states: int
    """The states in which the player can have just cleared the obstacle before."""
    able: int
    """How many of those can clear this one."""
    doomed: list[Any]
    """A few of those that cannot."""


class SearchReport(TypedDict):
    """What one search of one course found, for the check `reachable` or `recovery`."""

    ending: Literal["done", "blocked", "out-of-states", "fault"]
    """`done` if the course passed, and `blocked` if the search has shown that it does not."""
    fault: GeneratorFault | None
    states: int
    """How many states the search visited."""
    cleared: int
    """The most records that any run of inputs left behind."""
    ticks: int
    """The length of the run that got furthest."""
    way: list[Moment]
    """Some ticks of that run, for the plot: the first if it got through, or else the last."""
    reached: list[tuple[int, Any]]
    """If there is no way, a spread of the last obstacles' states, each with its tick."""
    recovery: list[Recovery]
    """For each obstacle in turn, as far as the search got."""


def blank_report(fault: GeneratorFault | None = None) -> SearchReport:
    """Return the report of a search that has visited nothing."""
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
