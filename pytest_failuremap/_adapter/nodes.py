"""The nodes of the collection tree: a file, a branch for each id and group, and items."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy
import pytest

from .._model.check_id import CheckId
from .planned_contract import Planned

if TYPE_CHECKING:
    from .runtest import RunTestPlugin

RUNNING: pytest.StashKey[RunTestPlugin] = pytest.StashKey()

Node = pytest.Item | pytest.Collector


class CheckFailed(Exception):
    """Its message is the whole report."""


class Branch(pytest.Collector):
    """pytest matches a node id one name at a time, so each part needs a node of its own."""

    def __init__(self, *, children: Callable[[Any], Iterable[Node]], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._children = children

    def collect(self) -> Iterable[Node]:
        return self._children(self)

    def setup(self) -> None:
        # Each report lists its item's keywords, which through five parents is slow.
        self.keywords = dict(self.keywords)


class ContractFile(Branch, pytest.File):
    hooks_while_running: pluggy.HookRelay | None = None
    """pytest would work out which conftest.py files apply seven times for each item."""

    def setup(self) -> None:
        super().setup()
        self.hooks_while_running = self.ihook

    def teardown(self) -> None:
        self.hooks_while_running = None


class CheckItem(pytest.Item):
    """One check, or with no `check_id`, all of a contract's."""

    def __init__(self, *, subject: Planned, check_id: CheckId | None, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.subject = subject
        self.check_id = check_id
        self._file = self.getparent(ContractFile)

    @property
    def ihook(self) -> pluggy.HookRelay:
        return (self._file and self._file.hooks_while_running) or super().ihook

    @cached_property
    def location(self) -> tuple[str, int, str]:
        """As pytest gives it, without working out the same relative path for every check."""
        return self.subject.info.path.replace("/", os.sep), *self.reportinfo()[1:]

    def runtest(self) -> None:
        __tracebackhide__ = True
        self.config.stash[RUNNING].run(self)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        # pytest's own traceback would take far longer than the check did.
        if isinstance(excinfo.value, CheckFailed | pytest.xfail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        info, check_id = self.subject.info, self.check_id
        # Spaced, because pytest turns the dots of a name that ends the node id into `::`.
        parts = self.nodeid.split("::")[1:]
        title = " ".join(parts if check_id and info.kind else [*parts, info.kind or "input"])
        return self.path, info.line - 1, title
