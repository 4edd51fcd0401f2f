"""Gives a rule's expressions their values: params, fields, `prev.FIELD` and aggregates."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pytest_failuremap._kinds.fairness.engine.blocks.block import Block, NoValue

from .expressions import PREVIOUS, Aggregate, Expression
from .operations import Blank, Undefined, Values
from .windows import Window

TRUTHS = {"true": 1.0, "false": 0.0}
"""Names that every rule knows, unless a param has taken them."""


class RuleScope:
    """Holds a column of values, one for each record of a block, for each name that a rule reads.

    `prev.FIELD` and aggregates reach back into earlier blocks, so it must be given each of the
    run's blocks in turn.
    """

    def __init__(self, expressions: Sequence[Expression], known: Values, window: int = 1) -> None:
        """Prepare for a run. `known` has the names that never change, such as params."""
        names: set[str] = set()
        outside_aggregates: set[str] = set()
        self._aggregates: dict[str, Aggregate] = {}
        for expression in expressions:
            names |= expression.names
            outside_aggregates |= expression.own_names
            self._aggregates.update(expression.aggregates)
        self.names = frozenset(names)
        self._known = known
        self._field_names = sorted(names.difference(known))
        # The columns that `rows` gives. For `sum(gap) > speed` they are `speed` and `sum(gap)`.
        self._read_directly = [*outside_aggregates.difference(known), *self._aggregates]
        self._windows = {
            text: Window(aggregate.function, window) for text, aggregate in self._aggregates.items()
        }
        self._columns: dict[str, Sequence[Any]] = {}
        # For each `prev.FIELD`, the field's value at the end of the block before.
        self._last_cells: dict[str, Any] = {}

    def advance(self, block: Block) -> None:
        """Work out the columns of the next block."""
        self._columns = {name: self._column(block, name) for name in self._field_names}
        for text, aggregate in self._aggregates.items():
            arguments = self._evaluate_each(aggregate.argument, block)
            self._columns[text] = self._windows[text].slide(arguments)

    def rows(self, indexes: Iterable[int]) -> Iterator[tuple[int, Values]]:
        """Yield each index with its values. One dictionary is reused, so do not keep it."""
        return self._rows(indexes, self._read_directly)

    def row(self, index: int) -> Values:
        """Return the values at one index."""
        _, values = next(self.rows([index]))
        return values

    def _rows(self, indexes: Iterable[int], names: Iterable[str]) -> Iterator[tuple[int, Values]]:
        """Yield each index with the known values and those of the columns so named."""
        values = dict(self._known)
        columns = [(name, self._columns[name]) for name in names]
        for index in indexes:
            for name, column in columns:
                values[name] = column[index]
            yield index, values

    def _column(self, block: Block, name: str) -> Sequence[Any]:
        """Return a field's column. For `prev.FIELD`, it is moved down by one record."""
        if not name.startswith(PREVIOUS):
            return block.column(name)
        cells = block.column(name.removeprefix(PREVIOUS))
        shifted = [self._last_cells.get(name), *cells[:-1]]
        self._last_cells[name] = cells[-1]
        return shifted

    def _evaluate_each(self, expression: Expression, block: Block) -> Iterator[Any]:
        """Yield an expression's value at each record: None if blank, a `NoValue` if undefined."""
        names = expression.names.difference(self._known)
        for index, values in self._rows(range(len(block)), names):
            try:
                yield expression.evaluate(values)
            except Blank:
                yield None
            except Undefined as error:
                reason = str(error)
                place = block.place(index)
                if not reason.startswith(place):
                    reason = f"at {place}, {reason}"
                yield NoValue(reason)
