"""What a kind implements. `pytest_failuremap_kinds` returns subclasses of `Contract`."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from pytest_failuremap._documents.validation import PROSE_KEYS
from pytest_failuremap._model.check_id import Standing
from pytest_failuremap._model.exhibits import Exhibit
from pytest_failuremap._model.result import Result

if TYPE_CHECKING:
    from pytest_failuremap._model.document import Document
    from pytest_failuremap._project.context import Context

_Shared = TypeVar("_Shared")

_DESCRIPTIVE_KEYS = frozenset({*PROSE_KEYS, "version"})


@dataclass(frozen=True, slots=True)
class Check:
    """One test item, `path::ID::group::label`.

    Any subset of a contract's checks may be judged, in any order, so `judge` should do its work
    on first need and remember what other checks share.
    """

    group: str
    label: str
    judge: Callable[[], Result]
    of_repair: bool = False
    """Whether it judges the user's repair, so that the contract's `standing` applies to it."""


@dataclass(frozen=True)
class Change:
    """One difference from the merge base, as a phrase: `transitions fell from 500 to 20`."""

    text: str
    weakens: bool = True
    unless_passed: tuple[str, ...] = ()
    """If all of these checks pass in this run, the change is no weakening after all. Each is named
    as `group` or `group::label`."""


class Contract(ABC):
    """Anything with an id that yields checks. Making one must run none of its code."""

    kind: ClassVar[str]
    """The value of `failuremap:` in this kind's documents."""
    schema: ClassVar[Mapping[str, Any]]
    """A JSON Schema. It need not list `failuremap`, `version`, `id` or the descriptive keys."""
    runs_ahead: ClassVar[bool] = False
    """Whether checks may be judged early, on another thread. One contract stays on one thread."""
    reports_reads: ClassVar[bool] = False
    """Whether its results fill in `Result.reads`. If so, `failuremap waive` runs the checks, to
    learn which files the waiver must cover."""
    commands: ClassVar[Mapping[str, Any]] = {}
    """Subcommands of `failuremap`, by name. Each is a module, or the full name of one to import on
    use, with a docstring, `add_arguments(parser)` and `run(args, workspace)`."""

    def __init__(self, document: Document, context: Context) -> None:
        self.document = document
        self.context = context
        self.data: Mapping[str, Any] = document.data
        self.path: Path = document.path
        self.id: str = self.data["id"]
        self.title: str = self.data.get("title") or ""
        self.category: str = self.data.get("category") or ""
        self.family: str = self.data.get("family") or ""

    @cached_property
    def root(self) -> Path:
        """The project's root, which is pytest's rootdir."""
        return self.context.settings.root

    @property
    def standing(self) -> Standing | None:
        """For a kind that has repairs: `open` if there is none yet, and `draft` if there is one.

        A mark makes it `expected-pass`, with no help from the kind.
        """
        return None

    @abstractmethod
    def checks(self) -> Iterable[Check]:
        """Return the same checks in the same order every time. This may raise `InputError`."""

    def describe(self) -> Iterable[Exhibit]:
        """Return what a report shows above the results. It must not depend on what was judged."""
        return ()

    def terms(self) -> Mapping[str, Any]:
        """Return all that the gate holds this contract to, as JSON data. Waivers are bound to it.

        This is also called on the merge base's contract, so it runs no code and reads other
        files only through `read_text` and `read_bytes`.
        """
        return {key: value for key, value in self.data.items() if key not in _DESCRIPTIVE_KEYS}

    @classmethod
    def compare(cls, before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterable[Change]:
        """Say how two unequal `terms` differ. Unless a kind knows better, any change weakens."""
        for key in sorted(before.keys() | after.keys()):
            is_in_both = key in before and key in after
            if not is_in_both or _as_json(before[key]) != _as_json(after[key]):
                yield Change(f"`{key}` changed")

    def changes_since(self, before: Mapping[str, Any]) -> Iterable[Change]:
        """Say how this contract differs from the terms `before`, by default with `compare`.

        Override this where the kind must look at the working tree's files to tell.
        """
        return self.compare(before, self.terms())

    def read_text(self, path: str | Path) -> str | None:
        """Read a file in this contract's own revision, by a path from the contract's folder.

        None if it is missing.
        """
        return self.context.read_text(self.path.parent / path)

    def read_bytes(self, path: str | Path) -> bytes | None:
        """Like `read_text`, but gives the file's content as it is."""
        return self.context.read_bytes(self.path.parent / path)

    def shared(self, factory: Callable[[Path], _Shared]) -> _Shared:
        """Return the one object that `factory(root)` makes for all the contracts of this process.

        If it has a `close` method, that is called when the run ends.
        """
        return self.context.shared(factory)

    def prepare(self, checks: Sequence[Check]) -> None:
        """Take note of the checks that will be judged, so as to do their work together.

        It is called before any of them is judged, but do not rely on it: an xdist worker cannot
        know which checks it will be given, and never calls it.
        """
        return

    def close(self) -> None:
        """Release whatever judging took up. Called once, after the last check that was judged."""
        return

    @classmethod
    def adopt(cls, document: Document) -> Document | None:
        """Claim a document that has no `failuremap` key: validate it and give it an `id`.

        Return None for a document that is not of this kind.
        """
        return None

    @classmethod
    def parse_text(cls, text: str, place: str) -> Mapping[str, Any] | None:
        """Read a file named on the command line that is in a text format of this kind's own.

        Return the document's data, or None if the text is not in that format.
        """
        return None


def _as_json(value: Any) -> str:
    """Spell a value as JSON for comparing, since to Python `1`, `1.0` and `true` are equal."""
    return json.dumps(value, sort_keys=True)
