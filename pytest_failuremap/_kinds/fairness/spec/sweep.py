"""From params and limits as written to plain numbers, for the fixture and each sweep point."""

from __future__ import annotations

import itertools
import keyword
import math
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ...._model.document import Document, FieldPath
from ...._model.errors import InputError
from ...._model.text import suggestion
from ..child.blocks.moves import COLUMNS, Limits
from ..child.js_numbers import brief, js_number
from ..child.rules.expressions import Expression, ExpressionError, Undefined

DEFAULT_SEED = 20260726
DEFAULT_LARGE_MOVE = 0.65
DEFAULT_TOLERANCE = 1e-9
MOST_SWEEP_POINTS = 1000


@dataclass(frozen=True)
class Setup:
    point: Mapping[str, float]
    """What the sweep sets. Empty for the fixture."""
    seed: int
    params: Mapping[str, float]
    start: float | None
    limits: Limits

    @property
    def group(self) -> str:
        return (
            "-".join(f"{name}-{js_number(value)}" for name, value in self.point.items())
            or "fixture"
        )

    @property
    def where(self) -> str:
        """To follow a phrase. The fixture goes without saying."""
        return f" at {self.group}" if self.point else ""

    @property
    def opening(self) -> str:
        """The same, to go before a sentence."""
        return f"at {self.group}, " if self.point else ""


def read_setups(document: Document) -> list[Setup]:
    """The fixture, and then each combination of the sweep."""
    params, sweep = document.data.get("params", {}), document.data.get("sweep", {})
    for name in params:
        _check_param_name(document, name)
    for name, values in sweep.items():
        if name != "seed" and name not in params:
            remedy = suggestion(name, [*params, "seed"]) or "Add it to `params`."
            raise document.error(f"`{name}` is not a param", remedy, at=("sweep", name))
        for index in range(len(values)):
            _Resolver(document, {}).amount("sweep", name, index)
    if (count := math.prod(map(len, sweep.values()))) > MOST_SWEEP_POINTS:
        problem = f"has {count:,} combinations, over the limit of {MOST_SWEEP_POINTS:,}"
        raise document.error(problem, "Sweep fewer values.", at=("sweep",))
    combinations = itertools.product(*sweep.values()) if sweep else ()
    points = [{}, *(dict(zip(sweep, values, strict=True)) for values in combinations)]
    return [_Resolver(document, point).setup() for point in points]


def read_expression(document: Document, at: FieldPath, names: Collection[str]) -> Expression:
    """The expression in the field `at`, which may read only these names."""
    try:
        expression = Expression(_field(document, at))
    except ExpressionError as error:
        raise document.error(error.problem, error.remedy, at=at) from None
    for name in sorted(expression.names.difference(names)):
        if name in document.data.get("params", {}):
            raise document.error(f"`{name}` is not set yet", "Use only earlier params.", at=at)
        if name.lower() in ("true", "false"):
            remedy = "Write 1 or 0 for a param, and a comparison for a condition."
            raise document.error(f"`{name}` is not arithmetic", remedy, at=at)
        known = f"The names here are {', '.join(names)}." if names else "Add it to `params`."
        raise document.error(f"`{name}` is not known", suggestion(name, names) or known, at=at)
    return expression


def _check_param_name(document: Document, name: str) -> None:
    if not name.isidentifier() or name != unicodedata.normalize("NFKC", name):
        remedy = "Use letters, digits and `_`, and start with a letter."
        raise document.error(f"`{name}` cannot be used in arithmetic", remedy, at=("params", name))
    if keyword.iskeyword(name) or name in (*COLUMNS, "seed"):
        problem = f"`{name}` has a meaning of its own"
        raise document.error(problem, "Give the param another name.", at=("params", name))


def _field(document: Document, at: FieldPath) -> Any:
    value = document.data
    for key in at:
        value = value[key]
    return value


class _Resolver:
    def __init__(self, document: Document, point: Mapping[str, float]) -> None:
        self._document = document
        self._data = document.data
        self._point = point
        self._params: dict[str, float] = {}

    def setup(self) -> Setup:
        for name in self._data.get("params", {}):
            is_swept = name in self._point
            self._params[name] = self._point[name] if is_swept else self.amount("params", name)
        seed = int(self._point.get("seed", self._data.get("seed", DEFAULT_SEED)))
        start = self.amount("start") if "start" in self._data else None
        return Setup(self._point, seed, self._params, start, self._limits())

    def amount(self, *at: str | int) -> float:
        value: float | str = _field(self._document, at)
        if isinstance(value, str):
            try:
                return float(
                    read_expression(self._document, at, self._params).evaluate(self._params)
                )
            except Undefined as error:
                raise self._error(f"has no value: {error}", "Correct the arithmetic.", at) from None
        if not abs(value) < 1e308:
            raise self._error("must be a finite number", "Correct it.", at)
        return value

    def _limits(self) -> Limits:
        data = self._data
        low = high = step = large = severe = continuation = None
        if "bounds" in data:
            low, high = self.amount("bounds", 0), self.amount("bounds", 1)
            if low > high:
                problem = f"the lower bound, {brief(low)}, is above the upper one, {brief(high)}"
                raise self._error(problem, "Write `[low, high]`.", ("bounds",))
        if "max_step" in data:
            step = self._size("max_step")
            large = step * (
                self._share("large_move") if "large_move" in data else DEFAULT_LARGE_MOVE
            )
            if "continuation" in data:
                severe = step * self._share("continuation", "after")
                continuation = step * self._share("continuation", "limit")
        else:
            for key in sorted({"large_move", "continuation"} & data.keys()):
                raise self._error("is in shares of `max_step`", "Add `max_step`.", (key,))
        tolerance = self._size("tolerance") if "tolerance" in data else DEFAULT_TOLERANCE
        draws = int(data["draws"]) if "draws" in data else None
        return Limits(low, high, step, large, severe, continuation, tolerance, draws)

    def _size(self, *at: str) -> float:
        if (value := self.amount(*at)) < 0:
            raise self._error(f"must be at least 0, not {js_number(value)}", "Correct it.", at)
        return value

    def _share(self, *at: str) -> float:
        if (value := self._size(*at)) > 1:
            remedy = "It is a share of `max_step`: write 0.78 for 78%."
            raise self._error(f"must be at most 1, not {js_number(value)}", remedy, at)
        return value

    def _error(self, problem: str, remedy: str, at: FieldPath) -> InputError:
        where = ", ".join(f"{name} = {js_number(value)}" for name, value in self._point.items())
        return self._document.error(problem + (f" (at {where})" if where else ""), remedy, at=at)
