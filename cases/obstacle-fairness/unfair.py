"""Known-bad twins of the generator. The contract has to catch every one."""

import math

from obstacle_path import SEVERE, next_center


def no_guard(previous_previous, previous, random, params):
    """Forgets the last move, so one hard dive can follow another."""
    return next_center(None, previous, random, params)


def fixed_step(previous_previous, previous, random, params):
    """Never scales the step down. Tall screens hide that; short ones are unfair."""
    short_screen = params["scale"] < 1
    tuned = {**params, "step": 150} if short_screen else params
    return next_center(previous_previous, previous, random, tuned)


def rounded_up(previous_previous, previous, random, params):
    """Is off by one in rounding each draw to a millionth. Only the highest draws overshoot."""
    return next_center(previous_previous, previous, lambda: (int(random() * 1e6) + 2) / 1e6, params)


def extra_draw(previous_previous, previous, random, params):
    """Takes a colour from the same stream, which shifts every replay after it."""
    random()
    return next_center(previous_previous, previous, random, params)


def staircase(previous_previous, previous, random, params):
    """Keeps every rule, as its stairs are not quite severe. But the craft cannot climb so many."""
    center = next_center(previous_previous, previous, random, params)
    low, high, severe = params["low"], params["high"], SEVERE * params["step"]
    last_move = 0 if previous_previous is None else previous - previous_previous
    if 0 < abs(last_move) <= severe and low + 1 < previous < high - 1:
        center = previous + math.copysign(0.99 * severe, last_move)
    return max(low, min(center, high))
