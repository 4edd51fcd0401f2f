"""Reads a contract's expressions, and works out its numbers at one sweep point."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from pytest_failuremap._kinds.fairness.engine.js_numbers import js_number
from pytest_failuremap._kinds.fairness.engine.rules.expressions import Expression
from pytest_failuremap._kinds.fairness.engine.rules.operations import Role, Undefined
from pytest_failuremap._kinds.fairness.engine.rules.syntax import ExpressionError
from pytest_failuremap._model.document import Document, FieldPath
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import suggestion


class Amounts:
    """Reads the fields of a contract as numbers. A field may be an expression over `params`.

    Each method takes the path of a field, as in `number("bounds", 0)`, and raises InputError if the
    value does not suit. `point` is the sweep point, which those errors name.
    """

    def __init__(
        self, document: Document, point: Mapping[str, float], params: Mapping[str, float]
    ) -> None:
        self._document = document
        self._point = point
        self._params = params

    def number(self, *at: str | int) -> float:
        """Read any finite number."""
        value: float | str = _field(self._document, at)
        if not isinstance(value, str):
            if not abs(value) < 1e308:
                raise self.error("must be a finite number", "Correct it.", at)
            return value
        expression = read_expression(self._document, at)
        refuse_unknown_names(self._document, at, expression.names, self._params)
        try:
            return float(expression.evaluate(self._params))
        except Undefined as error:
            raise self.error(f"has no value: {error}", "Correct the arithmetic.", at) from None

    def size(self, *at: str, least: int = 0) -> float:
        """Read a number that is at least `least`."""
        value = self.number(*at)
        if value < least:
            raise self.error(f"must be at least {least}, not {js_number(value)}", "Correct it.", at)
        return value

    def count(self, *at: str, least: int = 1) -> int:
        """Read a whole number that is at least `least`."""
        value = self.size(*at, least=least)
        if value != int(value):
            remedy = "Round it with `floor`, `ceil` or `round`."
            raise self.error(f"must be a whole number, not {js_number(value)}", remedy, at)
        return int(value)

    def share(self, *at: str, of: str) -> float:
        """Read a number from 0 to 1. `of` says what it is a share of, for the remedy."""
        value = self.size(*at)
        if value > 1:
            remedy = f"It is a share of {of}: write 0.78 for 78%."
            raise self.error(f"must be at most 1, not {js_number(value)}", remedy, at)
        return value

    def error(self, problem: str, remedy: str, at: FieldPath) -> InputError:
        """Return an error about a field, which names the sweep point if there is one."""
        where = ", ".join(f"{name} = {js_number(value)}" for name, value in self._point.items())
        if where:
            problem += f" (at {where})"
        return self._document.error(problem, remedy, at=at)


def read_expression(document: Document, at: FieldPath, role: Role = "number") -> Expression:
    """Compile the expression in a field. Raises InputError if it is not in the language."""
    try:
        return Expression(str(_field(document, at)), role=role)
    except ExpressionError as error:
        raise document.error(error.problem, error.remedy, at=at) from None


def refuse_unknown_names(
    document: Document, at: FieldPath, names: set[str], known: Collection[str]
) -> None:
    """Raise InputError if the field at `at` reads any of `names` that is not `known`."""
    name = min(names.difference(known), default=None)
    if name is None:
        return
    if name in document.data.get("params", {}):
        raise document.error(f"`{name}` is not set yet", "Use only earlier params.", at=at)
    if name.lower() in ("true", "false"):
        remedy = "Write 1 or 0 for a param, and a comparison for a condition."
        raise document.error(f"`{name}` is not arithmetic", remedy, at=at)
    remedy = f"The names here are {', '.join(known)}." if known else "Add it to `params`."
    raise document.error(f"`{name}` is not known", suggestion(name, known) or remedy, at=at)


def _field(document: Document, at: FieldPath) -> Any:
    value = document.data
    for key in at:
        value = value[key]
    return value
