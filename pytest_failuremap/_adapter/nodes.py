"""The nodes of the collection tree: a file, a branch for each id and group, and items."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pytest

from pytest_failuremap._model.check_id import CheckId

from .planned_contract import Planned

Node = pytest.Item | pytest.Collector

RUN_ITEM: pytest.StashKey[Callable[[CheckItem], None]] = pytest.StashKey()
"""Where an item finds the function that runs it."""


class CheckFailed(Exception):
    """The failure of an item. Its message is the whole report."""


class Branch(pytest.Collector):
    """One part of a node id: a contract or a group of checks.

    pytest matches a node id one name at a time, so each part needs a node of its own.
    """

    def __init__(self, *, children: Callable[[Any], Iterable[Node]], **arguments: Any) -> None:
        """`children` is called with this node when pytest collects it, and makes those below."""
        super().__init__(**arguments)
        self._children = children

    def collect(self) -> Iterable[Node]:
        return self._children(self)


class ContractFile(Branch, pytest.File):
    """A file of contracts, or a ledger."""


class CheckItem(pytest.Item):
    """The pytest item for one check, or with no `check_id`, for all of a contract's checks."""

    def __init__(self, *, contract: Planned, check_id: CheckId | None, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.contract = contract
        self.check_id = check_id
        # Hooks that were written for test functions look here for fixtures.
        self.funcargs: dict[str, object] = {}
        self.fixturenames: list[str] = []

    def runtest(self) -> None:
        __tracebackhide__ = True
        self.config.stash[RUN_ITEM](self)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        """Show our own failures as plain text, and anything else as pytest does."""
        # pytest's own traceback would take far longer than the check did.
        if isinstance(excinfo.value, CheckFailed | pytest.xfail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        """Give the file, the line from 0, and the name that heads this item's failure."""
        info = self.contract.info
        words = self.nodeid.split("::")[1:]
        if not info.kind:  # an input that could not be read
            words.append("input")
        elif self.check_id is None:
            words.append(info.kind)
        # Spaced, because pytest turns the dots of a name that ends the node id into `::`.
        return self.path, info.line - 1, " ".join(words)
