"""The rules. Each finds its violations in a block of moves, and can put one into words."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from ..blocks.moves import COLUMNS, Limits, Moves
from ..js_numbers import brief, js_number
from .expressions import Blank, Expression, Undefined, Values


class Breach(NamedTuple):
    message: str
    limit: str = ""
    margin: float | None = None
    """How far past the limit it went."""
    is_undefined: bool = False
    """The rule could not be worked out. That fails a check, but catches no known-bad code."""


class Rule(ABC):
    name: str

    @abstractmethod
    def check(self, moves: Moves) -> tuple[int, list[int]]:
        """How many of the moves it applied to, and the indexes of those that broke it."""

    @abstractmethod
    def explain(self, moves: Moves, index: int) -> Breach: ...


class Bounds(Rule):
    name = "bounds"

    def __init__(self, low: float, high: float) -> None:
        self._low = low
        self._high = high

    def check(self, moves: Moves) -> tuple[int, list[int]]:
        low, high = self._low - moves.limits.tolerance, self._high + moves.limits.tolerance
        if low <= moves.span[0] and moves.span[1] <= high:
            return len(moves), []
        return len(moves), [i for i, y in enumerate(moves.following) if not low <= y <= high]

    def explain(self, moves: Moves, index: int) -> Breach:
        y = moves.following[index]
        side, bound = ("lower", self._low) if y < self._low else ("upper", self._high)
        value, limit = _told_apart(y, bound)
        return Breach(
            f"went to {value}, past the {side} bound of {limit}",
            f"{js_number(self._low)} <= next_y <= {js_number(self._high)}",
            abs(y - bound),
        )


class MaxStep(Rule):
    name = "max-step"

    def __init__(self, most: float) -> None:
        self._most = most

    def check(self, moves: Moves) -> tuple[int, list[int]]:
        return len(moves), moves.larger_than(self._most + moves.limits.tolerance)

    def explain(self, moves: Moves, index: int) -> Breach:
        size, limit = _told_apart(moves.sizes[index], self._most)
        return Breach(
            f"moved {size}, over the maximum step of {limit}",
            f"abs(delta_y) <= {js_number(self._most)}",
            moves.sizes[index] - self._most,
        )


class Continuation(Rule):
    name = "continuation"

    def __init__(self, severe: float, most: float) -> None:
        self._severe = severe
        self._most = most

    def check(self, moves: Moves) -> tuple[int, list[int]]:
        return len(moves.protected), moves.forbidden

    def explain(self, moves: Moves, index: int) -> Breach:
        size, limit = _told_apart(moves.sizes[index], self._most)
        return Breach(
            f"went on by {size} after a severe move, over the limit of {limit}",
            f"abs(delta_y) <= {js_number(self._most)} after more than {js_number(self._severe)} "
            "in the same direction",
            moves.sizes[index] - self._most,
        )


class Draws(Rule):
    name = "draws"

    def __init__(self, wanted: int) -> None:
        self._wanted = wanted

    def check(self, moves: Moves) -> tuple[int, list[int]]:
        wanted = self._wanted
        if moves.draws.count(wanted) == len(moves.draws):
            return len(moves.draws), []
        return len(moves.draws), [i for i, count in enumerate(moves.draws) if count != wanted]

    def explain(self, moves: Moves, index: int) -> Breach:
        count = moves.draws[index]
        return Breach(f"took {count} draw{'' if count == 1 else 's'}, not {self._wanted}")


class OwnRule(Rule):
    """A rule from the contract. It passes over a row in which it would have to read a blank."""

    def __init__(self, name: str, texts: Mapping[str, str], params: Values) -> None:
        self.name = name
        self._holds = Expression(texts["holds"], params)
        self._when = Expression(texts["when"], params) if "when" in texts else None
        self._params = params
        self._names = sorted(self._holds.names | (self._when.names if self._when else set()))
        self._columns = [column for column in COLUMNS if column in self._names]

    def check(self, moves: Moves) -> tuple[int, list[int]]:
        values, applied, broken = dict(self._params), 0, []
        columns = [(name, moves.columns[name]) for name in self._columns]
        for index in range(len(moves)):
            for name, column in columns:
                values[name] = column[index]
            try:
                if self._when and not self._when.evaluate(values):
                    continue
                holds = self._holds.evaluate(values)
            except Blank:
                continue
            except Undefined:
                holds = False
            applied += 1
            if not holds:
                broken.append(index)
        return applied, broken

    def explain(self, moves: Moves, index: int) -> Breach:
        values = {**self._params, **{name: moves.columns[name][index] for name in self._columns}}
        known = [f"{n} = {js_number(values[n])}" for n in self._names if values[n] is not None]
        limit = self._holds.text + (f" when {self._when.text}" if self._when else "")
        limit += f", with {', '.join(known)}" if known else ""
        for expression in filter(None, (self._when, self._holds)):
            try:
                expression.evaluate(values)
            except Undefined as error:
                return Breach(f"left `{expression.text}` undefined: {error}", limit, None, True)
        sides = self._holds.sides(values)
        if sides is None:
            return Breach(f"broke `{self._holds.text}`", limit)
        message = f"broke `{self._holds.text}`: {' against '.join(_told_apart(*sides))}"
        return Breach(message, limit, abs(sides[0] - sides[1]))


def make_rules(limits: Limits, own: Mapping[str, Mapping[str, str]], params: Values) -> list[Rule]:
    rules: list[Rule] = []
    if limits.low is not None and limits.high is not None:
        rules.append(Bounds(limits.low, limits.high))
    if limits.max_step is not None:
        rules.append(MaxStep(limits.max_step))
    if limits.severe_move is not None and limits.continuation is not None:
        rules.append(Continuation(limits.severe_move, limits.continuation))
    if limits.draws is not None:
        rules.append(Draws(limits.draws))
    return rules + [OwnRule(name, texts, params) for name, texts in own.items()]


def _told_apart(value: float, limit: float) -> tuple[str, str]:
    """Briefly, unless that would make them look the same."""
    show = js_number if brief(value) == brief(limit) else brief
    return show(value), show(limit)
