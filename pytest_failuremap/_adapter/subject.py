"""What the items of one contract share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from .._core.context import Context
from .._core.contract import Check, Contract
from .._core.errors import InputError
from .._core.files import relative
from .._core.plan import Slot, failure_from, judge, plan
from .._core.result import Result, harness_error, invalid
from .._core.verdict import Heading
from .shelf import Shelf

INVALID = Slot("contract", "invalid", "")
"""The only check of something that could not be read or planned."""
UNPLANNED = Slot("contract", "unplanned", "")
"""Stands for the checks of a contract that has a single item, until that item runs."""


class Subject:
    def __init__(self, contract: Contract, shelf: Shelf) -> None:
        self.context = contract.context
        self.heading = Heading(
            contract.id,
            contract.kind,
            relative(contract.path, self.context.settings.root),
            contract.document.line,
            (UNPLANNED,),
            contract.title,
            contract.category,
            contract.family,
        )
        self._kind = type(contract)
        self._shelf = shelf
        position = shelf.put(contract.document)
        self._stored = contract.document if position is None else position
        self._judged = 0
        self._contract: Contract | None = contract
        self._checks: dict[Slot, Check] | None = None
        self.release()

    @property
    def runs_ahead(self) -> bool:
        return self._kind.runs_ahead

    def plan(self) -> Sequence[Slot]:
        self.heading = replace(self.heading, slots=tuple(self._planned()))
        return self.heading.slots

    def expect(self, slots: Iterable[Slot] | None) -> None:
        with suppress(Exception):  # the checks meet the same, and report it
            self._loaded()._prepare_to_run_ahead(
                None if slots is None else {slot.group for slot in slots}
            )

    def judge(self, slots: Iterable[Slot] | None) -> dict[Slot, Result]:
        """The given checks, or all of them."""
        results = self._judge(slots)
        self._judged += len(results)
        return results

    def _judge(self, slots: Iterable[Slot] | None) -> dict[Slot, Result]:
        checks = self._planned()
        if slots is None:
            return {slot: judge(check) for slot, check in checks.items()}
        if tuple(checks) != self.heading.slots:
            message = "the checks are not those that were collected. Give them stable labels."
            return dict.fromkeys(slots, harness_error(message))
        return {slot: judge(checks[slot]) for slot in slots}

    def described(self) -> Heading:
        try:
            return replace(self.heading, exhibits=tuple(self._loaded().describe()))
        except InputError:
            return self.heading  # the checks report it

    def release(self) -> None:
        """Drop what can be made again, if the corpus is large or every check has been judged."""
        if isinstance(self._stored, int) or self._judged >= len(self.heading.slots):
            self._contract = self._checks = None

    def _loaded(self) -> Contract:
        if self._contract is None:
            stored = self._stored
            document = self._shelf.get(stored) if isinstance(stored, int) else stored
            self._contract = self._kind(document, self.context)
        return self._contract

    def _planned(self) -> dict[Slot, Check]:
        if self._checks is None:
            try:
                self._checks = plan(self._loaded())
            except (Exception, SystemExit) as error:
                # A collection error would stop the other files from running.
                failure = failure_from(error)
                self._checks = {INVALID: Check("contract", "", lambda: failure)}
        return self._checks


class Unreadable:
    """Takes a subject's place where there is only an error."""

    def __init__(self, error: InputError, name: str, path: str, context: Context) -> None:
        self.context = context
        self.heading = Heading(name, "", path, error.line, (INVALID,))
        self._result = invalid(error)

    def judge(self, slots: Iterable[Slot] | None) -> dict[Slot, Result]:
        return {INVALID: self._result}

    def described(self) -> Heading:
        return self.heading

    def release(self) -> None:
        """It holds nothing large."""


AnySubject = Subject | Unreadable
