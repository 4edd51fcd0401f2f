"""Gives a rule's expressions their values: params, fields, `prev.FIELD` and aggregates."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pytest_failuremap._kinds.fairness.engine.blocks.block import Block, NoValue

from .expressions import PREVIOUS, Expression
from .operations import Blank, Undefined, Values
from .windows import Window

TRUTHS = {"true": 1.0, "false": 0.0}
"""Names that every rule knows, unless a param has taken them."""


class RuleScope:
    """Follows one run, so it must be given each of the run's blocks in turn."""

    def __init__(self, expressions: Sequence[Expression], known: Values, window: int = 1) -> None:
        self._known = known
        self.names = frozenset().union(*(expression.names for expression in expressions))
        self._names = sorted(self.names.difference(known))
        self._aggregates = {text: a for e in expressions for text, a in e.aggregates.items()}
        self._windows = {text: Window(a.function, window) for text, a in self._aggregates.items()}
        own_names = {name for expression in expressions for name in expression.own_names}
        self._read_directly = [*own_names.difference(known), *self._aggregates]
        self._columns: dict[str, Sequence[Any]] = {}
        self._last_cells: dict[str, Any] = {}

    def advance(self, block: Block) -> None:
        """Move on to the next block."""
        self._columns = {name: self._column(block, name) for name in self._names}
        for text, aggregate in self._aggregates.items():
            taken = self._evaluate_each(aggregate.argument, block)
            self._columns[text] = self._windows[text].slide(taken)

    def rows(self, indexes: Iterable[int]) -> Iterator[tuple[int, Values]]:
        """Each index with its values, which are good until the next is asked for."""
        return self._rows(indexes, self._read_directly)

    def row(self, index: int) -> Values:
        return next(self.rows([index]))[1]

    def _rows(self, indexes: Iterable[int], names: Iterable[str]) -> Iterator[tuple[int, Values]]:
        values = dict(self._known)
        columns = [(name, self._columns[name]) for name in names]
        for index in indexes:
            for name, column in columns:
                values[name] = column[index]
            yield index, values

    def _column(self, block: Block, name: str) -> Sequence[Any]:
        if not name.startswith(PREVIOUS):
            return block.column(name)
        cells = block.column(name.removeprefix(PREVIOUS))
        shifted = [self._last_cells.get(name), *cells[:-1]]
        self._last_cells[name] = cells[-1]
        return shifted

    def _evaluate_each(self, expression: Expression, block: Block) -> Iterator[Any]:
        names = expression.names.difference(self._known)
        for index, values in self._rows(range(len(block)), names):
            try:
                yield expression.evaluate(values)
            except Blank:
                yield None
            except Undefined as error:
                reason, place = str(error), block.place(index)
                yield NoValue(reason if reason.startswith(place) else f"at {place}, {reason}")
