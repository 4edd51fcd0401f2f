"""A craft that flies through the gaps. It sinks, unless it thrusts.

Lengths are in cells, which grow with the screen. Whole cells keep the states few.
"""

from typing import NamedTuple

CELL = 6  # pixels at scale 1
TICKS_BETWEEN_WALLS = 6
FASTEST_CLIMB = 2  # cells a tick
FASTEST_FALL = 3
RADIUS = 3.5


class Craft(NamedTuple):
    tick: int
    y: float  # pixels from the top
    fall: int  # cells a tick


def start(params):
    cell = CELL * params["scale"]
    return Craft(tick=0, y=round(params["height"] * 0.48 / cell) * cell, fall=0)


def step(craft, control, course, params):
    """Give the craft a tick later, or None if it has left the screen or hit a wall."""
    cell = CELL * params["scale"]
    if control == "thrust":
        fall = max(craft.fall - 1, -FASTEST_CLIMB)
    else:
        fall = min(craft.fall + 1, FASTEST_FALL)
    y = (round(craft.y / cell) + fall) * cell
    if not 0 <= y <= params["height"]:
        return None

    tick = craft.tick + 1
    if tick % TICKS_BETWEEN_WALLS == 0:
        wall = course[craft.tick // TICKS_BETWEEN_WALLS]
        if abs(y - wall["next_y"]) > params["gap"] / 2 - RADIUS * cell:
            return None
    return Craft(tick, y, fall)


def cleared(craft, course, params):
    return craft.tick // TICKS_BETWEEN_WALLS
