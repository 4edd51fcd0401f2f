"""What was observed in one run of a child pytest. Paths start at the rootdir, and use `/`."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from ...._model.errors import InputError
from ..child.selectors import selects

Files = Mapping[str, bytes | None]
"""Changes to the project: the whole new content of each file, or None to delete it."""

Status = Literal["passed", "failed", "skipped", "xfailed", "setup-error", "not-loaded", "not-run"]

ABRUPT_ENDS = ("timeout", "memory", "crash")
"""The ways to fail that end the child process."""


class CannotTell(InputError):
    """No verdict can be trusted. This is never a pass and never a catch."""


@dataclass(frozen=True)
class Failure:
    """How a test failed, or why a file did not load."""

    word: str
    """As `fails_with` spells it: the exception's type, `timeout`, `memory` or `crash`."""
    message: str = ""
    """One line."""
    types: tuple[str, ...] = ()
    """The names of the exception's class and of its base classes."""
    where: str = ""
    """The innermost line of the project's own code, as `src/shop.py:12`."""
    text: str = ""
    """A short traceback, or the last that a crashed process printed."""
    chain: tuple[tuple[str, str], ...] = ()
    """The type and whole message of the exception, and then of each that led to it."""

    @property
    def headline(self) -> str:
        return f"{self.word}: {self.message}" if self.message else self.word

    def is_one_of(self, words: Collection[str]) -> bool:
        """Whether `fails_with` lists it. As with `except`, a class covers its subclasses."""
        names = {word.rpartition(".")[2] for word in words}
        return not names.isdisjoint([self.word, *self.types])


@dataclass(frozen=True)
class Outcome:
    """What became of one test."""

    status: Status
    """`failed` means in its body. `setup-error` also stands for a failed teardown."""
    failure: Failure | None = None
    reason: str = ""
    """Why it was skipped or xfailed."""
    path: str = ""
    line: int = 0
    function: str = ""
    """With `path` and `line`, where its function is written: `BaseTests.test_empty`."""
    fixtures: tuple[str, ...] = ()
    read: frozenset[str] = frozenset()
    """The project's files that were opened while it ran."""
    seconds: float = 0.0
    has_lost_subprocess: bool = False
    """Whether it started a Python that we could not point at the copy."""
    refused_write: str = ""
    """A file of the user's that it tried to change."""

    @property
    def is_failure(self) -> bool:
        return self.status in ("failed", "setup-error", "not-loaded")


@dataclass(frozen=True)
class ChildRun:
    """The outcomes of the selected tests, and the files that they needed."""

    tests: Mapping[str, Outcome] = field(default_factory=dict)
    """By node id. A selector whose file was skipped or did not load stands in for its tests."""
    load_errors: Mapping[str, Failure] = field(default_factory=dict)
    """By file or folder. The key is empty if pytest itself or a first `conftest.py` failed."""
    read: frozenset[str] = frozenset()
    """The project's files that were imported or opened, also by Python subprocesses."""
    read_elsewhere: frozenset[str] = frozenset()
    """The absolute paths of all other files that were, but for the standard library."""
    load_seconds: float = 0.0
    memory: int = 0
    """In bytes, or 0 if it is not known."""

    def outcome(self, node_id: str) -> Outcome | None:
        """A test's outcome, or that of the selector which stands in for it."""
        if node_id in self.tests:
            return self.tests[node_id]
        for selector, outcome in self.tests.items():
            if selects(selector, node_id):
                return outcome
        return None

    def named(self, selector: str) -> list[str]:
        """The node ids of the tests that a selector names."""
        return [node_id for node_id in self.tests if selects(selector, node_id)]

    def missing(self, selectors: Iterable[str]) -> list[str]:
        """The selectors that name no test."""
        return [selector for selector in selectors if not self.named(selector)]
