"""Deals pieces from a bag that holds one of each, and is filled again when it is empty."""

import random

KINDS = "IJLOSTZ"


def pieces(_random, params):
    """It calls Python's own `random`, as a game would. The contract's seed decides the draws."""
    while True:
        bag = list(KINDS)
        random.shuffle(bag)
        for kind in bag:
            yield {"kind": kind}


def biased(_random, params):
    """A known-bad twin. Its shuffle stops one short, so no piece ever stays where it was."""
    while True:
        bag = list(KINDS)
        for place in range(len(bag) - 1, 0, -1):
            other = random.randrange(place)
            bag[place], bag[other] = bag[other], bag[place]
        for kind in bag:
            yield {"kind": kind}
