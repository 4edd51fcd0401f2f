"""Finds marks and ledger entries that apply to nothing, and so guard nothing."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path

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
Faults = list[tuple[str, InputError]]

_SUGGESTIONS = 20


class MarkAudit:
    """Is shown every contract of a run, and then checks the ledgers and marks against them."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._ledger_of: dict[str, Path | None] = {}
        """The ledger that governs each contract, by the slug of its id."""
        self._folders: set[Path] = set()

    def see(self, contract: Contract) -> None:
        self._folders.add(contract.path.parent)
        self._ledger_of[slug(contract.id)] = self._context.ledger_path(contract.path.parent)

    def ledgers_of(self, folders: Iterable[Path]) -> set[Path]:
        """Find the ledgers under these folders, and at or above the contracts that were seen."""
        root = self._context.settings.root
        ledgers = {path for path in self._ledger_of.values() if path}
        above = {root}
        for ledger in ledgers:
            above.update(folder for folder in ledger.parents if folder.is_relative_to(root))
        for folder in above:
            if nearest := self._context.ledger_path(folder):
                ledgers.add(nearest)
        for folder in folders:
            files = self._context.settings.finder.files_under(folder)
            ledgers.update(path for path in files if path.name in LEDGER_NAMES)
        return ledgers

    def misnamed_ledgers(self, passed_over: Mapping[Path, Document]) -> dict[Path, InputError]:
        """Find them among the documents that were passed over, and above the contracts."""
        candidates = dict(passed_over)
        folders = {above for seen in self._folders for above in self._context.upwards(seen)}
        for folder in sorted(folders):
            for document in documents_named_like_a_ledger(folder, self._context):
                candidates.setdefault(document.path, document)
        return {
            path: misnamed_ledger_error(document)
            for path, document in candidates.items()
            if is_misnamed_ledger(document, self._ledger_of)
        }

    def faults_of(self, path: Path, kinds_at: KindsAt, *, whole: bool) -> Faults:
        """Name a ledger's faults. Its ids must exist only if its `whole` folder is run."""
        try:
            ledger = self._context.ledger(path.parent)
        except InputError as error:
            return [("invalid", error)]
        if ledger and ledger.path == path:
            return self._stray_entries(ledger, kinds_at, whole)
        if ledger and _is_another_spelling(path, ledger.path):
            return []  # it is audited under that one
        remedy = f"Merge it into {LEDGER_NAMES[0]}."
        place = self._context.show(path)
        return [("invalid", InputError("this folder has two ledgers", remedy, place=place))]

    def _stray_entries(self, ledger: Ledger, kinds_at: KindsAt, whole: bool) -> Faults:
        """Find the entries whose contract is missing, or is not governed by this ledger."""
        strays = []
        for contract_id, at in ledger.entries():
            if slug(contract_id) in self._ledger_of:
                is_stray = self._ledger_of[slug(contract_id)] != ledger.path
            else:
                is_stray = whole
            if is_stray:
                strays.append((contract_id, at))

        known = self._search(ledger.path.parent, kinds_at) if whole and strays else self._ledger_of
        faults: Faults = []
        for contract_id, at in strays:
            governor = known.get(slug(contract_id))
            if slug(contract_id) not in known:
                problem = f"no contract in this folder has the id {contract_id}"
                hint = suggestion(contract_id, known) if len(faults) < _SUGGESTIONS else ""
                remedy = hint or "Restore the contract, or remove this entry."
            elif governor is None:
                problem = f"{contract_id} is outside this ledger's folder"
                remedy = "Move this entry to a ledger at or above the contract."
            elif governor != ledger.path and not self._also_has(governor, contract_id, at):
                problem = f"{contract_id} is governed by {self._context.show(governor)}"
                remedy = "Move this entry there."
            else:
                continue
            faults.append((contract_id, ledger.document.error(problem, remedy, at=at)))
        return faults

    def _also_has(self, path: Path, contract_id: str, at: FieldPath) -> bool:
        """Whether a nearer ledger has such an entry too, so that nothing is lost."""
        try:
            ledger = self._context.ledger(path.parent)
        except InputError:
            return True  # which fails by itself
        assert ledger is not None
        return slug(contract_id) in (ledger.repairs if at[0] == "repairs" else ledger.marks)

    def unknown_options(self, given: Collection[str], kinds_at: KindsAt) -> Faults:
        """Find the marks in settings that name nothing.

        One that was `given` on the command line must be for this run. One in the ini file may be
        for any contract of the project.
        """
        marks = sorted(self._context.settings.expect_pass - {"all"})
        strays = [mark for mark in marks if slug(mark) not in self._ledger_of]
        if set(strays) - set(given):
            known = self._search(self._context.settings.root, kinds_at)
            strays = [mark for mark in strays if mark in given or slug(mark) not in known]
        return [(f"expect-pass-{mark}", self._unknown(mark, mark in given)) for mark in strays]

    def _unknown(self, mark: str, is_option: bool) -> InputError:
        place = "--failuremap-expect-pass" if is_option else "failuremap_expect_pass"
        remedy = suggestion(mark, self._ledger_of) or "Collect its file too, or drop the mark."
        return InputError(f"no contract has the id {mark}", remedy, place=place)

    def _search(self, folder: Path, kinds_at: KindsAt) -> dict[str, Path | None]:
        """Read the folder again, since --ignore or --lf may have kept files from being seen."""
        catalog = Catalog(self._context)
        ledger_of = {}
        for path in self._context.settings.finder.files_under(folder):
            for found in catalog.read(path, kinds_at(path)):
                if isinstance(found, Contract):
                    ledger_of[slug(found.id)] = self._context.ledger_path(path.parent)
        return {**ledger_of, **self._ledger_of}


def _is_another_spelling(path: Path, other: Path) -> bool:
    """Whether two names are one file, on a file system that ignores case."""
    return path.name.lower() == other.name.lower() and path.exists() and path.samefile(other)
