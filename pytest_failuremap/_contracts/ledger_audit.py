"""Finds marks and ledger entries that apply to nothing, and so guard nothing."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from .._ledger.model import LEDGER_NAMES
from .._model.document import FieldPath
from .._model.errors import InputError
from .._model.names import slug
from .._model.text import suggestion
from .._project.context import Context
from .catalog import Catalog, Kinds
from .contract import Contract
from .misnamed_ledgers import misnamed_ledgers

KindsAt = Callable[[Path], Kinds]
Faults = list[tuple[str, InputError]]

_SUGGESTIONS = 20


class MarkAudit:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._ledger_of: dict[str, Path | None] = {}
        self._folders: set[Path] = set()

    def see(self, contract: Contract) -> None:
        self._folders.add(contract.path.parent)
        self._ledger_of[slug(contract.id)] = self._context.ledger_path(contract.path.parent)

    def ledgers_of(self, folders: Iterable[Path]) -> set[Path]:
        """Those under these folders, and those at or above the contracts that were seen."""
        finder = self._context.settings.finder
        files = (path for folder in folders for path in finder.files_under(folder))
        below = {path for path in files if path.name in LEDGER_NAMES}
        nearest = set(filter(None, self._ledger_of.values()))
        root = self._context.settings.root
        above = {f for path in nearest for f in path.parents if f.is_relative_to(root)} | {root}
        return below | nearest | set(filter(None, map(self._context.ledger_path, above)))

    def misnamed_ledgers(self) -> Iterator[tuple[Path, InputError]]:
        """Those that would have governed the contracts that were seen."""
        for folder in sorted({f for seen in self._folders for f in self._context.upwards(seen)}):
            yield from misnamed_ledgers(folder, self._context)

    def faults_of(self, path: Path, kinds_at: KindsAt, *, whole: bool) -> Faults:
        """A ledger's faults, each with a name. Ids must exist only if its `whole` folder is run."""
        try:
            ledger = self._context.ledger(path.parent)
        except InputError as error:
            return [("invalid", error)]
        if ledger and ledger.path != path and _is_another_spelling(path, ledger.path):
            return []  # it is audited under that one
        if ledger is None or ledger.path != path:
            remedy = f"Merge it into {LEDGER_NAMES[0]}."
            place = self._context.show(path)
            return [("invalid", InputError("this folder has two ledgers", remedy, place=place))]
        unseen = None if whole else path
        strays = [e for e in ledger.entries() if self._ledger_of.get(slug(e[0]), unseen) != path]
        known = self._search(path.parent, kinds_at) if whole and strays else self._ledger_of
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
            elif governor != path and not self._also_has(governor, contract_id, at):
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
        """A mark on the command line must be for this run; one in the ini file, for the project."""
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
        found = {
            slug(c.id): self._context.ledger_path(c.path.parent)
            for c in self._read(folder, kinds_at)
        }
        return {**found, **self._ledger_of}

    def _read(self, folder: Path, kinds_at: KindsAt) -> Iterator[Contract]:
        catalog = Catalog(self._context)
        for path in self._context.settings.finder.files_under(folder):
            yield from (c for c in catalog.read(path, kinds_at(path)) if isinstance(c, Contract))


def _is_another_spelling(path: Path, other: Path) -> bool:
    """Of one file, where the file system ignores case."""
    return path.name.lower() == other.name.lower() and path.exists() and path.samefile(other)
