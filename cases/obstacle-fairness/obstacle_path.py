"""Places the centre of the next gap in a scrolling wall of obstacles."""

SEVERE = 0.78
FOLLOW_ON = 0.55


def next_center(previous_previous, previous, random, params):
    """Draw a direction, then a distance. A gap that would leave the arena stops at its edge."""
    step = params["step"]
    direction = -1 if random() < 0.5 else 1
    if previous <= params["low"] + 1:
        direction = 1
    elif previous >= params["high"] - 1:
        direction = -1

    # A player who has just climbed or dived hard cannot do it again at once.
    last_move = 0 if previous_previous is None else previous - previous_previous
    is_following_on = last_move * direction > SEVERE * step
    reach = FOLLOW_ON * step if is_following_on else step

    center = previous + direction * random() * reach
    return max(params["low"], min(center, params["high"]))
