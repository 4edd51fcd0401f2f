"""A contract's own rule that says what `holds` of each record, window or chunk."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from pytest_failuremap._kinds.fairness.engine.blocks.block import Block, NoValue
from pytest_failuremap._kinds.fairness.engine.js_numbers import spell, told_apart

from .expressions import PREVIOUS, Expression, Operand
from .operations import Blank, Undefined, Values
from .rule import Breach, Reading, Rule
from .scope import TRUTHS, RuleScope


class ConditionRule(Rule[Block]):
    """It passes over a record at which it would have to read a blank.

    A window or a chunk is judged at its last record.
    """

    def __init__(self, name: str, texts: Mapping[str, str], params: Values) -> None:
        known = {**TRUTHS, **params}
        self.name = name
        self.params = params
        self._holds = Expression(texts["holds"], known, "condition")
        self._when = Expression(texts["when"], known, "condition") if "when" in texts else None
        self._expressions = [self._when, self._holds] if self._when else [self._holds]
        self._shape = next((key for key in ("window", "chunk") if key in texts), "")
        self._size = int(Expression(texts[self._shape]).evaluate(params)) if self._shape else 1
        self._scope = RuleScope(self._expressions, known, self._size)
        self.names = self._scope.names
        reads_previous = any(n.startswith(PREVIOUS) for e in self._expressions for n in e.names)
        self.span = self._size + reads_previous
        self.quantity = self._charted.text if self._charted else "1 if the rule holds"

    def check(self, block: Block) -> tuple[int, list[int]]:
        self._scope.advance(block)
        when, holds = self._when, self._holds.evaluate
        applied, broken = 0, []
        for index, values in self._scope.rows(self._ends(block)):
            try:
                if when and not when.evaluate(values):
                    continue
                has_held = holds(values)
            except Blank:
                continue
            except Undefined:
                has_held = False
            applied += 1
            if not has_held:
                broken.append(index)
        return applied, broken

    def explain(self, block: Block, index: int) -> Breach:
        values = self._scope.row(index)
        limit = self._holds.text
        if self._when:
            limit += f" when {self._when.text}"
        if readings := self._readings(values):
            limit += f", with {readings}"
        for expression in self._expressions:
            try:
                expression.evaluate(values)
            except Undefined as error:
                message = f"left `{expression.text}` undefined: {error}"
                return Breach(message, limit, is_undefined=True)
        message = f"broke `{self._holds.text}`"
        if self._shape:
            first = block.numbers[index] - self._size + 1
            message += f" in the {self._shape} that starts at transition {first}"
        sides = self._holds.failing_sides(values)
        if sides is None:
            return Breach(message, limit)
        left, right = sides
        message += ": {} against {}".format(*told_apart(left, right))
        if isinstance(left, str) or left == right:
            return Breach(message, limit)
        return Breach(message, limit, margin=abs(left - right))

    def reading(self, block: Block, index: int) -> Reading | None:
        if index not in self._ends(block):
            return None
        values = self._scope.row(index)
        with suppress(Blank, Undefined):
            if self._when and not self._when.evaluate(values):
                return None
            has_held = self._holds.evaluate(values)
            if self._charted:
                sides = {operand.text: operand.evaluate(values) for operand in self._operands}
                value = sides.pop(self._charted.text)
                if not isinstance(value, str):
                    return Reading(value, sides)
            self._charted = None  # only the values can tell that a comparison is of text
            self.quantity = "1 if the rule holds"
            return Reading(float(has_held), {}, note=self._readings(values))
        return None

    def _ends(self, block: Block) -> range:
        """The indexes at which the rule is judged."""
        if not self._shape:
            return range(len(block))
        to_first_end = self._size - block.numbers[0]
        if self._shape == "chunk":
            return range(to_first_end % self._size, len(block), self._size)
        return range(max(0, to_first_end), len(block))

    @cached_property
    def _operands(self) -> list[Operand]:
        return self._holds.operands()

    @cached_property
    def _charted(self) -> Operand | None:
        """The side of the comparison that a chart follows. The others are drawn as limits."""
        return next((operand for operand in self._operands if not operand.is_constant), None)

    def _readings(self, values: Values) -> str:
        """What the rule read, as `gap = 12, speed = 6`."""
        names = {name for e in self._expressions for name in (*e.own_names, *e.aggregates)}
        names -= TRUTHS.keys() - self.params.keys()
        known = [name for name in sorted(names) if _is_known(values[name])]
        return ", ".join(f"{name} = {spell(values[name])}" for name in known)


def _is_known(value: Any) -> bool:
    return value is not None and not isinstance(value, NoValue)
