"""Holds a contract for its items, from collection until its last check has been judged."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from pytest_failuremap._contracts.contract import Check, Contract
from pytest_failuremap._contracts.plan import failure_from, plan, run_check
from pytest_failuremap._files.access import relative
from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.result import Result, harness_error, invalid
from pytest_failuremap._model.verdict import ContractInfo

from .document_store import DocumentStore

INVALID = CheckId("contract", "invalid", "")
"""The only check of something that could not be read or planned."""
UNPLANNED = CheckId("contract", "unplanned", "")
"""Stands for the checks of a contract that has a single item, until that item runs."""


class PlannedContract:
    """A contract and its planned checks, which all of its items share.

    In a run of very many contracts, the later ones have their documents put in a `DocumentStore`.
    Such a contract is dropped while it waits, and made again from its document.
    """

    def __init__(self, contract: Contract, store: DocumentStore) -> None:
        self._context = contract.context
        self.info = ContractInfo(
            contract.id,
            contract.kind,
            relative(contract.path, self._context.settings.root),
            contract.document.line,
            (UNPLANNED,),
            contract.title,
            contract.category,
            contract.family,
        )
        self._kind = type(contract)
        self._store = store
        position = store.put(contract.document)
        self._stored = contract.document if position is None else position
        """The document, or its position in the store if there are too many to keep in memory."""
        self._contract: Contract | None = contract
        self._checks: dict[CheckId, Check] | None = None
        self._judged_count = 0
        self._needs_closing = False
        self.release()

    @property
    def runs_ahead(self) -> bool:
        """Whether its kind allows it to be judged early, on another thread."""
        return self._kind.runs_ahead

    def plan(self) -> Sequence[CheckId]:
        """Plan the contract's checks, record their ids in `info`, and return those."""
        self.info = replace(self.info, check_ids=tuple(self._planned_checks()))
        return self.info.check_ids

    def prepare(self, check_ids: Sequence[CheckId] | None) -> None:
        """Tell the contract that these checks, or all of them, are due."""
        if (
            self._kind.prepare is Contract.prepare
        ):  # it has nothing to prepare, so leave it unloaded
            return
        with suppress(Exception):  # the checks meet the same fault, and report it
            checks = self._planned_checks()
            self._needs_closing = True
            due_ids = check_ids or list(checks)
            self._loaded().prepare([checks[check_id] for check_id in due_ids])

    def judge(self, check_ids: Iterable[CheckId] | None) -> dict[CheckId, Result]:
        """Judge these checks, or with None all of them.

        If the contract was made again and now plans other checks, those named get a harness error.
        """
        checks = self._planned_checks()
        self._needs_closing = True
        if check_ids is None:
            results = {check_id: run_check(check) for check_id, check in checks.items()}
        elif tuple(checks) == self.info.check_ids:
            results = {check_id: run_check(checks[check_id]) for check_id in check_ids}
        else:
            message = "the checks are not those that were collected. Give them stable labels."
            results = dict.fromkeys(check_ids, harness_error(message))
        self._judged_count += len(results)
        return results

    def described(self) -> ContractInfo:
        """Return the contract's `info`, with what a report shows above its results."""
        try:
            return replace(self.info, exhibits=tuple(self._loaded().describe()))
        except InputError:
            return self.info  # the checks report it

    def release(self) -> None:
        """Close the contract if every check has been judged, or if its document is in the store."""
        if isinstance(self._stored, int) or self._judged_count >= len(self.info.check_ids):
            self.close()

    def close(self) -> None:
        """Let the contract clean up, and drop it. It is made again if it is needed again."""
        contract = self._contract
        self._contract = None
        self._checks = None
        if contract and self._needs_closing:
            self._needs_closing = False
            contract.close()

    def _loaded(self) -> Contract:
        """Return the contract, made again from its document if it was dropped."""
        if self._contract is None:
            stored = self._stored
            document = self._store.get(stored) if isinstance(stored, int) else stored
            self._contract = self._kind(document, self._context)
        return self._contract

    def _planned_checks(self) -> dict[CheckId, Check]:
        """Return the checks by id. If planning fails, there is one check, which reports that."""
        if self._checks is None:
            try:
                self._checks = plan(self._loaded())
            except (Exception, SystemExit) as error:
                # A collection error would stop the other files from running.
                failure = failure_from(error)
                self._checks = {INVALID: Check("contract", "", lambda: failure)}
        return self._checks


class UnreadableInput:
    """Takes a contract's place where there is only an error."""

    def __init__(self, error: InputError, name: str, path: str) -> None:
        self.info = ContractInfo(name, "", path, error.line, (INVALID,))
        self._result = invalid(error)

    def judge(self, check_ids: Iterable[CheckId] | None) -> dict[CheckId, Result]:
        return {INVALID: self._result}

    def described(self) -> ContractInfo:
        return self.info


Planned = PlannedContract | UnreadableInput
