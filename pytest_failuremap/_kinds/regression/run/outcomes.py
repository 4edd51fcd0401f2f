"""What was observed in one run of a child pytest. Paths start at the rootdir, and use `/`."""

from __future__ import annotations

import builtins
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from pytest_failuremap._kinds.regression.child.events import ItemKind, Place
from pytest_failuremap._kinds.regression.child.failures import MISFIT_TYPES
from pytest_failuremap._kinds.regression.child.selectors import selectors_of
from pytest_failuremap._model.errors import InputError

Status = Literal["passed", "failed", "skipped", "xfailed", "setup-error", "not-loaded", "not-run"]

ABRUPT_ENDS = ("timeout", "memory", "crash")
"""The ways to fail that end the child process."""

STRICT_XPASS = "strictly, and passed"
"""The reason of an xfailed outcome that pytest counts as a failure."""

_MISFIT_WORDS = frozenset(misfit_type.__name__ for misfit_type in MISFIT_TYPES)
# pytest's own `Failed` is what `pytest.fail` raises, and `pytest.raises` if nothing was raised.
_ASSERTION_WORDS = frozenset({"AssertionError", "Failed", "DocTestFailure"})
_CALLED = re.compile(r"([\w.<>]+)\(\)")  # `Cart.add` in "Cart.add() takes 1 argument"
_ADDRESS = re.compile(r"0x[0-9a-fA-F]+")

WHOLE_RUN = ""
"""The key, in place of a node id or a path, for what befell a run as a whole."""


class CannotTell(InputError):
    """No verdict can be trusted. This is never a pass and never a catch."""


@dataclass(frozen=True)
class Misfit:
    """An exception of a type that may be the bug, or only a sign that code does not fit.

    If a fix adds a parameter, any test that passes it gets a `TypeError` from the old code,
    whatever it asserts. `doubts.py` has the rules for when a misfit counts as a catch.
    """

    types: tuple[str, ...]
    """The names of its class and of the base classes."""
    message: str = ""
    missing: str = ""
    """The name or the file that was not found, if the exception has it."""
    places: tuple[Place, ...] = ()
    """The project's lines that it passed through, from the test's to where it was raised."""
    is_about_a_value: bool = False
    """Whether plain data was at fault, as in `None.strip()`, and not a missing definition."""

    @property
    def word(self) -> str:
        """The name of its class, as `fails_with` would list it."""
        return self.types[0]

    @property
    def headline(self) -> str:
        """Its type and message, without addresses, so that it is the same from run to run."""
        return f"{self.word}: {_ADDRESS.sub('0x...', self.message)}"

    @property
    def called(self) -> set[str]:
        """The names that its message says were called wrongly, but for Python's built-in ones.

        For "Cart.add() takes 1 argument" they are `Cart` and `add`.
        """
        names: set[str] = set()
        for dotted_name in _CALLED.findall(self.message):
            parts = dotted_name.split(".")
            if parts[0] not in vars(builtins):  # `Query.filter` is the project's own
                names.update(parts)
        return names - {""}

    @property
    def missed_names(self) -> set[str]:
        """The name that was not there, or the functions that were called wrongly.

        They tell it from another misfit of its type. Empty if it is about a value or a file.
        """
        if self.is_about_a_value or "FileNotFoundError" in self.types:
            return set()
        if "TypeError" in self.types:
            return {call.rpartition(".")[2] for call in _CALLED.findall(self.message)} - {""}
        return {self.missing} if self.missing else set()

    def is_one_of(self, words: Collection[str]) -> bool:
        """Whether these words of a `fails_with` cover it."""
        return _is_listed(self.types, words)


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
    misfits: tuple[Misfit, ...] = ()
    """The exception if it is a misfit, and those that led to it or were swallowed before it."""

    @property
    def headline(self) -> str:
        return f"{self.word}: {self.message}" if self.message else self.word

    @property
    def is_assertion(self) -> bool:
        return not _ASSERTION_WORDS.isdisjoint(self.types)

    @property
    def is_misfit(self) -> bool:
        return not _MISFIT_WORDS.isdisjoint(self.types)

    @property
    def words(self) -> set[str]:
        """What `fails_with` must list for it: its own word, and those of its misfits."""
        return {self.word, *(misfit.word for misfit in self.misfits)}

    def is_one_of(self, words: Collection[str]) -> bool:
        """Whether these words of a `fails_with` cover it."""
        return _is_listed([self.word, *self.types], words)


def failure_words(failures: Iterable[Failure]) -> set[str]:
    """Return what `fails_with` must list for all of these failures."""
    words: set[str] = set()
    for failure in failures:
        words |= failure.words
    return words


def missed_names(failures: Iterable[Failure]) -> set[str]:
    """Return every name that a misfit of these failures missed or called wrongly."""
    names: set[str] = set()
    for failure in failures:
        for misfit in failure.misfits:
            names |= misfit.missed_names
    return names


def _is_listed(types: Iterable[str], words: Collection[str]) -> bool:
    """Whether `fails_with` lists a failure. As with `except`, a class covers its subclasses."""
    names = {word.rpartition(".")[2] for word in words}
    return not names.isdisjoint(types)


@dataclass(frozen=True)
class Outcome:
    """What became of one test."""

    status: Status
    """`failed` means in its body. `setup-error` also stands for a failed teardown."""
    failure: Failure | None = None
    reason: str = ""
    """Why it was skipped or xfailed."""
    kind: ItemKind = "function"
    position: tuple[int, int] = (0, 1)
    """Its index among the items of its function, and how many those are."""
    path: str = ""
    line: int = 0
    function: str = ""
    """With `path` and `line`, where its function is written: `BaseTests.test_empty`."""
    fixtures: tuple[str, ...] = ()
    read: frozenset[str] = frozenset()
    """The project's files that were opened while it ran."""
    seconds: float = 0.0
    """The time that it took, with its set-up and teardown."""
    has_lost_subprocess: bool = False
    """Whether it started a Python that we could not point at the copy."""
    refused_write: str = ""
    """A file of the user's that it tried to change."""
    swallowed: tuple[Misfit, ...] = ()
    """The misfits that an `except Exception` or the like took, if the run watched for them."""
    reached: tuple[Place, ...] = ()
    """If calls or lines were watched, those that it ran."""

    @property
    def has_passed(self) -> bool:
        return self.status == "passed"

    @property
    def is_failure(self) -> bool:
        return self.status in ("failed", "setup-error", "not-loaded")

    @property
    def fails_the_suite(self) -> bool:
        """Whether pytest would exit with an error because of it."""
        return self.is_failure or self.reason == STRICT_XPASS


class Opener(NamedTuple):
    """A line of the project's code that opened one of the project's data files."""

    data_file: str
    source: str
    line: int


@dataclass(frozen=True)
class PytestResults:
    """The outcomes of the selected tests, and the files that they needed."""

    tests: Mapping[str, Outcome] = field(default_factory=dict)
    """By node id. A selector whose file was skipped or did not load stands in for its tests."""
    load_errors: Mapping[str, Failure] = field(default_factory=dict)
    """By file or folder. Under `WHOLE_RUN` if pytest itself or a first `conftest.py` failed."""
    read: frozenset[str] = frozenset()
    """The project's files that were imported or opened, also by Python subprocesses."""
    read_elsewhere: frozenset[str] = frozenset()
    """The absolute paths of all other files that were, but for the standard library."""
    load_seconds: float = 0.0
    """The time that pytest took to start and collect."""
    memory: int = 0
    """In bytes, or 0 if it is not known."""
    openers: frozenset[Opener] = frozenset()

    def opened_from(self, path: str) -> list[Place]:
        """List the lines of the project's code that opened this data file."""
        return [(opener.source, opener.line) for opener in self.openers if opener.data_file == path]

    def outcome(self, node_id: str) -> Outcome | None:
        """Return a test's outcome, or that of the selector which stands in for it, or else None."""
        for selector in reversed(selectors_of(node_id)):
            if selector in self.tests:
                return self.tests[selector]
        return None

    def has_passed(self, node_id: str) -> bool:
        return node_id in self.tests and self.tests[node_id].has_passed

    def named(self, *selectors: str) -> list[str]:
        """List the node ids of the tests that these selectors name, each once."""
        node_ids: list[str] = []
        for selector in selectors:
            node_ids += self._by_selector.get(selector, ())
        return list(dict.fromkeys(node_ids))

    def missing(self, selectors: Iterable[str]) -> list[str]:
        """List those of the selectors that name no test."""
        return [selector for selector in selectors if selector not in self._by_selector]

    def positions(self, node_ids: Iterable[str]) -> dict[str, tuple[int, int]]:
        """Return where these items stand among their functions' parameters, for a `RunRequest`.

        That finds an item again if its id changes from run to run. Only an id with brackets can
        change, so the others are left out.
        """
        known = [node_id for node_id in node_ids if node_id in self.tests]
        return {node_id: self.tests[node_id].position for node_id in known if "[" in node_id}

    @cached_property
    def _by_selector(self) -> dict[str, list[str]]:
        """The node ids of the tests, under each selector that names them."""
        by_selector: dict[str, list[str]] = {}
        for node_id in self.tests:
            for selector in selectors_of(node_id):
                by_selector.setdefault(selector, []).append(node_id)
        return by_selector
