"""Works out a contract's params and limits, for the fixture and for each sweep point.

The fixture is the run with the seed and params as written. A sweep point is one combination of the
values under `sweep`, such as `{"height": 480, "seed": 1}`.
"""

from __future__ import annotations

import itertools
import keyword
import math
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pytest_failuremap._kinds.fairness.engine.blocks.moves import COLUMNS, Limits
from pytest_failuremap._kinds.fairness.engine.js_numbers import brief, js_number
from pytest_failuremap._model.document import Document
from pytest_failuremap._model.text import suggestion

from .amounts import Amounts

DEFAULT_SEED = 20260726
DEFAULT_LARGE_MOVE = 0.65
DEFAULT_TOLERANCE = 1e-9
MOST_SWEEP_POINTS = 1000


@dataclass(frozen=True)
class Setup:
    """The numbers of one seeded run: the fixture's, or those at a sweep point."""

    point: Mapping[str, float]
    """What the sweep sets. Empty for the fixture."""
    seed: int
    params: Mapping[str, float]
    start: float | None
    limits: Limits

    @property
    def group(self) -> str:
        """The name of its checks' group, such as `height-480-seed-1`."""
        parts = [f"{name}-{js_number(value)}" for name, value in self.point.items()]
        return "-".join(parts) or "fixture"

    @property
    def where(self) -> str:
        """The end of a message, such as `" at height-480"`. It is empty for the fixture."""
        return f" at {self.group}" if self.point else ""

    @property
    def prefix(self) -> str:
        """The start of a message, such as `"at height-480, "`. It is empty for the fixture."""
        return f"at {self.group}, " if self.point else ""


def read_setups(document: Document) -> list[Setup]:
    """Return the fixture's setup, and then one for each combination of the sweep."""
    params = document.data.get("params", {})
    sweep = document.data.get("sweep", {})
    for name in params:
        _check_param_name(document, name)
    for name, values in sweep.items():
        if name != "seed" and name not in params:
            remedy = suggestion(name, [*params, "seed"]) or "Add it to `params`."
            raise document.error(f"`{name}` is not a param", remedy, at=("sweep", name))
        for index in range(len(values)):
            # This refuses a value that is not finite.
            Amounts(document, point={}, params={}).number("sweep", name, index)
    count = math.prod(len(values) for values in sweep.values())
    if count > MOST_SWEEP_POINTS:
        problem = f"has {count:,} combinations, over the limit of {MOST_SWEEP_POINTS:,}"
        raise document.error(problem, "Sweep fewer values.", at=("sweep",))
    points: list[dict[str, float]] = [{}]
    if sweep:
        for combination in itertools.product(*sweep.values()):
            points.append(dict(zip(sweep, combination, strict=True)))
    return [_setup(document, point) for point in points]


def _check_param_name(document: Document, name: str) -> None:
    """Refuse a name that an expression could not read as this param."""
    # Python's parser turns a name into its NFKC form, which would then match no param.
    if not name.isidentifier() or name != unicodedata.normalize("NFKC", name):
        remedy = "Use letters, digits and `_`, and start with a letter."
        raise document.error(f"`{name}` cannot be used in arithmetic", remedy, at=("params", name))
    if keyword.iskeyword(name) or name in (*COLUMNS, "seed"):
        problem = f"`{name}` has a meaning of its own"
        raise document.error(problem, "Give the param another name.", at=("params", name))


def _setup(document: Document, point: Mapping[str, float]) -> Setup:
    """Work out the params in order, with the point's values in place of those that it sets."""
    data = document.data
    params: dict[str, float] = {}
    amounts = Amounts(document, point, params)  # it sees each param as soon as that is set
    for name in data.get("params", {}):
        params[name] = point[name] if name in point else amounts.number("params", name)
    seed = int(point.get("seed", data.get("seed", DEFAULT_SEED)))
    start = amounts.number("start") if "start" in data else None
    return Setup(point, seed, params, start, _limits(data, amounts))


def _limits(data: Mapping[str, Any], amounts: Amounts) -> Limits:
    """Work out the built-in limits. Those given as shares of `max_step` become distances."""
    low = high = step = large = severe = continuation = None
    if "bounds" in data:
        low, high = amounts.number("bounds", 0), amounts.number("bounds", 1)
        if low > high:
            problem = f"the lower bound, {brief(low)}, is above the upper one, {brief(high)}"
            raise amounts.error(problem, "Write `[low, high]`.", ("bounds",))
    if "max_step" in data:
        step = amounts.size("max_step")
        large = step * DEFAULT_LARGE_MOVE
        if "large_move" in data:
            large = step * amounts.share("large_move", of="`max_step`")
        if "continuation" in data:
            severe = step * amounts.share("continuation", "after", of="`max_step`")
            continuation = step * amounts.share("continuation", "limit", of="`max_step`")
    else:
        for key in ("continuation", "large_move"):
            if key in data:
                raise amounts.error("is in shares of `max_step`", "Add `max_step`.", (key,))
    tolerance = amounts.size("tolerance") if "tolerance" in data else DEFAULT_TOLERANCE
    draws = int(data["draws"]) if "draws" in data else None
    return Limits(low, high, step, large, severe, continuation, tolerance, draws)
