"""What the items of one contract share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from .._contracts.contract import Check, Contract
from .._contracts.plan import failure_from, plan, run_check
from .._files.access import relative
from .._model.check_id import CheckId
from .._model.errors import InputError
from .._model.result import Result, harness_error, invalid
from .._model.verdict import ContractInfo
from .._project.context import Context
from .document_store import DocumentStore

INVALID = CheckId("contract", "invalid", "")
"""The only check of something that could not be read or planned."""
UNPLANNED = CheckId("contract", "unplanned", "")
"""Stands for the checks of a contract that has a single item, until that item runs."""


class PlannedContract:
    def __init__(self, contract: Contract, shelf: DocumentStore) -> None:
        self.context = contract.context
        self.info = ContractInfo(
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
        self._checks: dict[CheckId, Check] | None = None
        self.release()

    @property
    def runs_ahead(self) -> bool:
        return self._kind.runs_ahead

    def plan(self) -> Sequence[CheckId]:
        self.info = replace(self.info, check_ids=tuple(self._planned()))
        return self.info.check_ids

    def expect(self, check_ids: Iterable[CheckId] | None) -> None:
        with suppress(Exception):  # the checks meet the same, and report it
            checks = self._planned()
            self._loaded().prepare([checks[check_id] for check_id in check_ids or checks])

    def judge(self, check_ids: Iterable[CheckId] | None) -> dict[CheckId, Result]:
        """The given checks, or all of them."""
        results = self._judge(check_ids)
        self._judged += len(results)
        return results

    def _judge(self, check_ids: Iterable[CheckId] | None) -> dict[CheckId, Result]:
        checks = self._planned()
        if check_ids is None:
            return {check_id: run_check(check) for check_id, check in checks.items()}
        if tuple(checks) != self.info.check_ids:
            message = "the checks are not those that were collected. Give them stable labels."
            return dict.fromkeys(check_ids, harness_error(message))
        return {check_id: run_check(checks[check_id]) for check_id in check_ids}

    def described(self) -> ContractInfo:
        try:
            return replace(self.info, exhibits=tuple(self._loaded().describe()))
        except InputError:
            return self.info  # the checks report it

    def release(self) -> None:
        """Drop what can be made again, if the corpus is large or every check has been judged."""
        if isinstance(self._stored, int) or self._judged >= len(self.info.check_ids):
            self._contract = self._checks = None

    def _loaded(self) -> Contract:
        if self._contract is None:
            stored = self._stored
            document = self._shelf.get(stored) if isinstance(stored, int) else stored
            self._contract = self._kind(document, self.context)
        return self._contract

    def _planned(self) -> dict[CheckId, Check]:
        if self._checks is None:
            try:
                self._checks = plan(self._loaded())
            except (Exception, SystemExit) as error:
                # A collection error would stop the other files from running.
                failure = failure_from(error)
                self._checks = {INVALID: Check("contract", "", lambda: failure)}
        return self._checks


class UnreadableInput:
    """Takes a subject's place where there is only an error."""

    def __init__(self, error: InputError, name: str, path: str, context: Context) -> None:
        self.context = context
        self.info = ContractInfo(name, "", path, error.line, (INVALID,))
        self._result = invalid(error)

    def judge(self, check_ids: Iterable[CheckId] | None) -> dict[CheckId, Result]:
        return {INVALID: self._result}

    def described(self) -> ContractInfo:
        return self.info

    def release(self) -> None:
        """It holds nothing large."""


Planned = PlannedContract | UnreadableInput
