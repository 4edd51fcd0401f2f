"""The built-in rules: `bounds`, `max_step`, `continuation` and `draws`."""

from typing import Any

from pytest_failuremap._kinds.fairness.engine.blocks.block import Block
from pytest_failuremap._kinds.fairness.engine.blocks.moves import Limits, Moves
from pytest_failuremap._kinds.fairness.engine.js_numbers import js_number, told_apart

from .rule import Breach, Reading, Rule


def built_in_rules(limits: Limits) -> list[Rule[Any]]:
    """Make each built-in rule whose limits are set."""
    rules: list[Rule[Any]] = []
    if limits.low is not None and limits.high is not None:
        rules.append(Bounds(limits.low, limits.high))
    if limits.max_step is not None:
        rules.append(MaxStep(limits.max_step))
    if limits.severe_move is not None and limits.continuation is not None:
        rules.append(Continuation(limits.severe_move, limits.continuation))
    if limits.draws is not None:
        rules.append(Draws(limits.draws))
    return rules


class Bounds(Rule[Moves]):
    """Each position lies between the two bounds."""

    name = "bounds"
    quantity = "next_y"

    def __init__(self, low: float, high: float) -> None:
        self._low = low
        self._high = high

    def check(self, block: Moves) -> tuple[int, list[int]]:
        low = self._low - block.limits.tolerance
        high = self._high + block.limits.tolerance
        lowest, highest = block.y_range
        if low <= lowest and highest <= high:
            return len(block), []
        return len(block), [i for i, y in enumerate(block.following) if not low <= y <= high]

    def explain(self, block: Moves, index: int) -> Breach:
        y = block.following[index]
        if y < self._low:
            side = "lower"
            bound = self._low
        else:
            side = "upper"
            bound = self._high
        value, limit = told_apart(y, bound)
        return Breach(
            f"went to {value}, past the {side} bound of {limit}",
            f"{js_number(self._low)} <= next_y <= {js_number(self._high)}",
            abs(y - bound),
        )

    def reading(self, block: Moves, index: int) -> Reading:
        limits = {"lower bound": self._low, "upper bound": self._high}
        return Reading(block.following[index], limits)


class MaxStep(Rule[Moves]):
    """No move is larger than the maximum step."""

    name = "max-step"
    quantity = "abs(delta_y)"

    def __init__(self, most: float) -> None:
        self._most = most

    def check(self, block: Moves) -> tuple[int, list[int]]:
        return len(block), block.larger_than(self._most + block.limits.tolerance)

    def explain(self, block: Moves, index: int) -> Breach:
        size, limit = told_apart(block.sizes[index], self._most)
        return Breach(
            f"moved {size}, over the maximum step of {limit}",
            f"abs(delta_y) <= {js_number(self._most)}",
            block.sizes[index] - self._most,
        )

    def reading(self, block: Moves, index: int) -> Reading:
        return Reading(block.sizes[index], {"maximum step": self._most})


class Continuation(Rule[Moves]):
    """After a severe move, a move in the same direction is no larger than the limit."""

    name = "continuation"
    quantity = "abs(delta_y) after a severe move"

    def __init__(self, severe: float, most: float) -> None:
        self._severe = severe
        self._most = most

    def check(self, block: Moves) -> tuple[int, list[int]]:
        return len(block.continuations), block.forbidden

    def explain(self, block: Moves, index: int) -> Breach:
        size, limit = told_apart(block.sizes[index], self._most)
        return Breach(
            f"went on by {size} after a severe move, over the limit of {limit}",
            f"abs(delta_y) <= {js_number(self._most)} after more than {js_number(self._severe)} "
            "in the same direction",
            block.sizes[index] - self._most,
        )

    def reading(self, block: Moves, index: int) -> Reading | None:
        if not block.columns["continuation_limit_applies"][index]:
            return None
        return Reading(block.sizes[index], {"continuation limit": self._most})


class Draws(Rule[Block]):
    """Each transition calls `random()` exactly so many times."""

    name = "draws"
    quantity = "draws"

    def __init__(self, wanted: int) -> None:
        self._wanted = wanted

    def check(self, block: Block) -> tuple[int, list[int]]:
        wanted = self._wanted
        if block.draws.count(wanted) == len(block.draws):
            return len(block.draws), []
        return len(block.draws), [i for i, count in enumerate(block.draws) if count != wanted]

    def explain(self, block: Block, index: int) -> Breach:
        count = block.draws[index]
        noun = "draw" if count == 1 else "draws"
        return Breach(f"took {count} {noun}, not {self._wanted}")

    def reading(self, block: Block, index: int) -> Reading:
        return Reading(block.draws[index], {"draws due": self._wanted})
