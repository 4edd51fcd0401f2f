"""The LCG as a sequence draws from it: as `random()`, and through Python's `random` module."""

import random
from typing import Any

from pytest_failuremap._kinds.fairness.engine.lcg import INCREMENT, MODULUS, MULTIPLIER

from .source import ChosenDraws

# The LCG's low bits repeat quickly (the lowest alternates), so whole numbers use only the top.
_BITS_A_DRAW = 16


class LcgRandom(random.Random):
    """A `random.Random` that draws from the LCG, counts its draws, and can follow a script."""

    def __init__(self, state: int) -> None:
        super().__init__()
        self.state = state
        self.drawn = 0
        """How many draws the transition in progress has taken."""
        self.script: ChosenDraws = ()
        """The values that stand in for that transition's first draws."""

    def take_over_module(self) -> None:
        """Make the functions of the `random` module draw from this. Instances are left alone."""
        for name in random.__all__:
            # The module's functions are the bound methods of a hidden instance.
            owner = getattr(getattr(random, name), "__self__", None)
            if isinstance(owner, random.Random):
                setattr(random, name, getattr(self, name))

    def random(self) -> float:
        self.state = (MULTIPLIER * self.state + INCREMENT) % MODULUS
        self.drawn += 1
        if self.drawn <= len(self.script):
            return self.script[self.drawn - 1]
        return self.state / MODULUS

    def getrandbits(self, k: int) -> int:
        """Return `k` random bits, taken from the top of as many draws as that needs."""
        if k < 0:
            raise ValueError("number of bits must be non-negative")
        bits = filled = 0
        while filled < k:
            bits = (bits << _BITS_A_DRAW) | int(self.random() * 2**_BITS_A_DRAW)
            filled += _BITS_A_DRAW
        return bits >> (filled - k)

    def _randbelow(self, n: int) -> int:
        """Return a whole number below `n`, for `randrange`, `choice`, `shuffle` and `sample`.

        It scales a draw, as JavaScript code does. The inherited one rejects draws, so the highest
        draw would not give the highest number, and the count of draws would vary.
        """
        if n <= 2**_BITS_A_DRAW:
            return int(self.random() * n)
        bits = n.bit_length() + _BITS_A_DRAW
        return (self.getrandbits(bits) * n) >> bits

    def seed(self, *args: Any, **kwargs: Any) -> None:
        """Do nothing: the contract owns the seed."""

    def getstate(self) -> tuple[Any, ...]:
        return self.state, self.gauss_next

    def setstate(self, state: tuple[Any, ...]) -> None:
        self.state, self.gauss_next = state
