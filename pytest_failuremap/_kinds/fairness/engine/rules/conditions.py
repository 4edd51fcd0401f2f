"""A contract's own rule that says what `holds` of each record, window or chunk."""

from collections.abc import Container, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from pytest_failuremap._kinds.fairness.engine.blocks.block import Block, NoValue
from pytest_failuremap._kinds.fairness.engine.js_numbers import spell, told_apart

from .expressions import PREVIOUS, Expression, Operand
from .operations import Blank, Undefined, Values
from .rule import Breach, Reading, Rule
from .scope import TRUTHS, RuleScope

SIZE_KEYS = ("window", "chunk")
"""The keys that make a rule range over several records, and say how many."""

_QUANTITY_WITHOUT_NUMBER = "1 if the rule holds"


def size_key_among(keys: Container[str]) -> str:
    """Return `window` or `chunk` if a rule has that key, and "" for one about single records."""
    for key in SIZE_KEYS:
        if key in keys:
            return key
    return ""


class ConditionRule(Rule[Block]):
    """Checks that `holds` is true at each record that meets `when`.

    A `window` is any so many records in a row, and `chunk`s are such stretches that do not overlap.
    Each is judged at its last record. A record is passed over if the rule reads a value that it
    cannot have yet, such as `prev.gap` at the first. One at which the rule is undefined, as by a
    division by zero, breaks it.
    """

    def __init__(self, name: str, texts: Mapping[str, str], params: Values) -> None:
        known = {**TRUTHS, **params}
        self.name = name
        self.params = params
        self._holds = Expression(texts["holds"], known, "condition")
        self._when = None
        self._expressions = [self._holds]
        if "when" in texts:
            self._when = Expression(texts["when"], known, "condition")
            self._expressions.insert(0, self._when)
        self._size_key = size_key_among(texts)
        self._size = 1
        if self._size_key:
            self._size = int(Expression(texts[self._size_key]).evaluate(params))
        self._scope = RuleScope(self._expressions, known, self._size)
        self.names = self._scope.names
        self.span = self._size
        if any(name.startswith(PREVIOUS) for name in self.names):
            self.span += 1
        self.quantity = self._charted.text if self._charted else _QUANTITY_WITHOUT_NUMBER

    def check(self, block: Block) -> tuple[int, list[int]]:
        self._scope.advance(block)
        when = self._when
        holds = self._holds.evaluate
        applied = 0
        broken = []
        for index, values in self._scope.rows(self._judged_indexes(block)):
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
        values_read = self._values_read(values)
        if values_read:
            limit += f", with {values_read}"
        for expression in self._expressions:
            try:
                expression.evaluate(values)
            except Undefined as error:
                message = f"left `{expression.text}` undefined: {error}"
                return Breach(message, limit, is_undefined=True)
        message = f"broke `{self._holds.text}`"
        if self._size_key:
            first = block.numbers[index] - self._size + 1
            message += f" in the {self._size_key} that starts at transition {first}"
        sides = self._holds.failing_sides(values)
        if sides is None:
            return Breach(message, limit)
        left, right = sides
        left_text, right_text = told_apart(left, right)
        message += f": {left_text} against {right_text}"
        if isinstance(left, str) or left == right:
            return Breach(message, limit)
        return Breach(message, limit, margin=abs(left - right))

    def reading(self, block: Block, index: int) -> Reading | None:
        """Return the value to chart at a record: for `gap >= 20`, `gap` with 20 as its limit.

        If the rule does not compare numbers, the value is 1 where it held and 0 where it did not.
        Finding that it compares text changes `quantity` for the rest of the run. Return None where
        the rule does not apply or is undefined.
        """
        if index not in self._judged_indexes(block):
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
            self.quantity = _QUANTITY_WITHOUT_NUMBER
            return Reading(float(has_held), {}, note=self._values_read(values))
        return None

    def _judged_indexes(self, block: Block) -> range:
        """Return the indexes at which the rule is judged: where a whole window or chunk ends."""
        if not self._size_key:
            return range(len(block))
        # The index of the run's record number `_size`. It is negative if that was in an earlier
        # block.
        to_first_end = self._size - block.numbers[0]
        if self._size_key == "chunk":
            return range(to_first_end % self._size, len(block), self._size)
        return range(max(0, to_first_end), len(block))

    @cached_property
    def _operands(self) -> list[Operand]:
        return self._holds.operands()

    @cached_property
    def _charted(self) -> Operand | None:
        """The side of the comparison that a chart follows. The others are drawn as limits."""
        for operand in self._operands:
            if not operand.is_constant:
                return operand
        return None

    def _values_read(self, values: Values) -> str:
        """List what the rule read, such as `gap = 12, speed = 6`."""
        names: set[str] = set()
        for expression in self._expressions:
            names.update(expression.own_names, expression.aggregates)
        # `true` and `false` are not worth listing, unless they are the names of params.
        names -= TRUTHS.keys() - self.params.keys()
        with_values = [name for name in sorted(names) if _has_value(values[name])]
        return ", ".join(f"{name} = {spell(values[name])}" for name in with_values)


def _has_value(value: Any) -> bool:
    return value is not None and not isinstance(value, NoValue)
