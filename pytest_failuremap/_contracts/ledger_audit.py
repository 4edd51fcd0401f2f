"""Finds marks and ledger entries that apply to nothing, and so guard nothing."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from pytest_failuremap._ledger.model import LEDGER_NAMES, Ledger
from pytest_failuremap._model.document import Document, FieldPath
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug
from pytest_failuremap._model.text import suggestion
from pytest_failuremap._project.context import Context

from .catalog import Catalog, Kinds
from .contract import Contract
from .misnamed_ledgers import (
    documents_named_like_a_ledger,
    is_misnamed_ledger,
    misnamed_ledger_error,
)

KindsAt = Callable[[Path], Kinds]
"""Gives the kinds that apply to a file. A `conftest.py` may add some for its own folder."""

# Only a ledger's first so many faults get a "Did you mean", since each is a search of all ids.
_MOST_SUGGESTIONS = 20


class LedgerFault(NamedTuple):
    """Something wrong with a ledger or a mark, which becomes a failing test item."""

    item_name: str
    error: InputError


class MarkAudit:
    """Checks ledgers and marks against a run's contracts. Call `see` with each contract first."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._ledger_of: dict[str, Path | None] = {}
        """The ledger that governs each contract, by the slug of its id."""
        self._contract_folders: set[Path] = set()

    def see(self, contract: Contract) -> None:
        """Note a contract of the run, and which ledger governs it."""
        self._contract_folders.add(contract.path.parent)
        self._ledger_of[slug(contract.id)] = self._context.ledger_path(contract.path.parent)

    def ledgers_of(self, folders: Iterable[Path]) -> set[Path]:
        """Find the ledgers under these folders, and at or above the contracts that were seen."""
        root = self._context.settings.root
        ledgers = {path for path in self._ledger_of.values() if path}
        outer_folders = {root}
        for ledger in ledgers:
            outer_folders.update(folder for folder in ledger.parents if folder.is_relative_to(root))
        for folder in outer_folders:
            nearest = self._context.ledger_path(folder)
            if nearest:
                ledgers.add(nearest)
        for folder in folders:
            files = self._context.settings.finder.files_under(folder)
            ledgers.update(path for path in files if path.name in LEDGER_NAMES)
        return ledgers

    def misnamed_ledgers(self, passed_over: Mapping[Path, Document]) -> dict[Path, InputError]:
        """Return an error for each file that lists the run's ids like a ledger, under another name.

        The candidates are `passed_over`, which collection read and found no contract in, and files
        with a name like a ledger's in the folders at or above the contracts.
        """
        folders: set[Path] = set()
        for contract_folder in self._contract_folders:
            folders.update(self._context.upwards(contract_folder))
        candidates = dict(passed_over)
        for folder in sorted(folders):
            for document in documents_named_like_a_ledger(folder, self._context):
                candidates.setdefault(document.path, document)
        return {
            path: misnamed_ledger_error(document)
            for path, document in candidates.items()
            if is_misnamed_ledger(document, self._ledger_of)
        }

    def faults_of(self, path: Path, kinds_at: KindsAt, *, whole: bool) -> list[LedgerFault]:
        """Find what is wrong with the ledger at `path`.

        `whole` says that the run covers all of the ledger's folder. Only then is an id with no
        contract a fault, since its contract could otherwise be in a file that was not asked for.
        """
        try:
            ledger = self._context.ledger(path.parent)
        except InputError as error:
            return [LedgerFault("invalid", error)]
        if ledger and ledger.path == path:
            return self._stray_entries(ledger, kinds_at, whole)
        if ledger and _is_same_file(path, ledger.path):
            return []  # it is audited under its other name
        remedy = f"Merge it into {LEDGER_NAMES[0]}."
        place = self._context.show(path)
        return [
            LedgerFault("invalid", InputError("this folder has two ledgers", remedy, place=place))
        ]

    def _stray_entries(self, ledger: Ledger, kinds_at: KindsAt, whole: bool) -> list[LedgerFault]:
        """Find the entries whose contract is missing, or is not governed by this ledger.

        An entry is let pass if the ledger that does govern its contract lists the id too.
        """
        suspects = []
        for contract_id, at in ledger.entries():
            if slug(contract_id) in self._ledger_of:
                is_suspect = self._ledger_of[slug(contract_id)] != ledger.path
            else:
                is_suspect = whole
            if is_suspect:
                suspects.append((contract_id, at))

        ledger_of = self._ledger_of
        if whole and suspects:
            ledger_of = self._ledgers_with_unseen_contracts(ledger.path.parent, kinds_at)
        faults: list[LedgerFault] = []
        for contract_id, at in suspects:
            governing = ledger_of.get(slug(contract_id))
            if slug(contract_id) not in ledger_of:
                problem = f"no contract in this folder has the id {contract_id}"
                hint = suggestion(contract_id, ledger_of) if len(faults) < _MOST_SUGGESTIONS else ""
                remedy = hint or "Restore the contract, or remove this entry."
            elif governing is None:
                problem = f"{contract_id} is outside this ledger's folder"
                remedy = "Move this entry to a ledger at or above the contract."
            elif governing != ledger.path and not self._has_entry(governing, contract_id, at):
                problem = f"{contract_id} is governed by {self._context.show(governing)}"
                remedy = "Move this entry there."
            else:
                continue
            faults.append(LedgerFault(contract_id, ledger.document.error(problem, remedy, at=at)))
        return faults

    def _has_entry(self, path: Path, contract_id: str, at: FieldPath) -> bool:
        """Whether the ledger at `path` lists this id too, in the same way: as a mark or a repair.

        `at` is the entry's field in the first ledger, such as `("repairs", "PG-001")`.
        """
        try:
            ledger = self._context.ledger(path.parent)
        except InputError:
            return True  # a ledger that cannot be read fails as an item of its own
        assert ledger is not None
        if at[0] == "repairs":
            return slug(contract_id) in ledger.repairs
        return slug(contract_id) in ledger.marks

    def unknown_options(self, given: Collection[str], kinds_at: KindsAt) -> list[LedgerFault]:
        """Find the ids in `--failuremap-expect-pass` and its ini key that name no contract.

        Those `given` on the command line must name a contract of this run. Those in the ini file
        may name any contract of the project.
        """
        marks = sorted(self._context.settings.expect_pass - {"all"})
        unknown = [mark for mark in marks if slug(mark) not in self._ledger_of]
        if any(mark not in given for mark in unknown):
            in_project = self._ledgers_with_unseen_contracts(self._context.settings.root, kinds_at)
            unknown = [mark for mark in unknown if mark in given or slug(mark) not in in_project]

        faults = []
        for mark in unknown:
            place = "--failuremap-expect-pass" if mark in given else "failuremap_expect_pass"
            remedy = suggestion(mark, self._ledger_of) or "Collect its file too, or drop the mark."
            error = InputError(f"no contract has the id {mark}", remedy, place=place)
            faults.append(LedgerFault(f"expect-pass-{mark}", error))
        return faults

    def _ledgers_with_unseen_contracts(
        self, folder: Path, kinds_at: KindsAt
    ) -> dict[str, Path | None]:
        """Return `_ledger_of` together with every contract under `folder`, read afresh.

        `--ignore` or `--lf` may have kept some of them out of this run.
        """
        catalog = Catalog(self._context)
        ledger_of = {}
        for path in self._context.settings.finder.files_under(folder):
            for contract in catalog.read(path, kinds_at(path)):
                if isinstance(contract, Contract):
                    ledger_of[slug(contract.id)] = self._context.ledger_path(path.parent)
        return {**ledger_of, **self._ledger_of}


def _is_same_file(path: Path, other: Path) -> bool:
    """Whether two names that differ in case are one file, as on a file system that ignores case."""
    return path.name.lower() == other.name.lower() and path.exists() and path.samefile(other)
