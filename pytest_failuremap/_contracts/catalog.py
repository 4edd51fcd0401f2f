"""From files to contracts: each document's kind, its validity, and whether its id is free."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._documents.reading import read_documents
from .._documents.validation import PROSE_KEYS, Validator, refuse_newer_version, with_common_keys
from .._files.access import absolute
from .._files.limits import FAULTS, STRAYS, too_many
from .._ledger.model import LEDGER_NAMES
from .._model.document import Document
from .._model.errors import InputError
from .._model.names import slug
from .._model.text import suggestion
from .._project.context import Context
from .contract import Contract
from .near_misses import not_a_contract, refuse_near_miss

Kinds = Sequence[type[Contract]]

_LONGEST_ID = 200


class DuplicateId(InputError):
    def __init__(self, error: InputError, name: str) -> None:
        super().__init__(error.problem, error.remedy, place=error.place, line=error.line)
        self.name = name


class Catalog:
    """Reads contracts, and remembers where each id was first seen."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.passed_over: set[Path] = set()
        """Files that parsed, but held nothing of ours."""
        self._owners: dict[str, tuple[str, int, int]] = {}
        self._validators: dict[type[Contract], Validator] = {}

    def __contains__(self, contract_id: str) -> bool:
        return slug(contract_id) in self._owners

    def read(
        self, path: Path, kinds: Kinds, *, named: bool = False
    ) -> Iterator[Contract | InputError]:
        """One file's contracts, with an error in place of each that cannot be had. It is an error
        for a file that the user `named` to hold none."""

        def parse_text(text: str, place: str) -> Mapping[str, Any] | None:
            return next(filter(None, (kind.parse_text(text, place) for kind in kinds)), None)

        place = self.context.show(path)
        found = read_documents(self.context.tree, path, place, parse_text if named else None)
        is_ours, stranger = False, None
        strays = faults = 0
        for position, document in enumerate(found):
            try:
                if isinstance(document, InputError):
                    raise document
                contract = self._contract(document, kinds)
                if contract is None:
                    stranger = stranger or document
                    # Refused and not passed over, since a contract could be further on.
                    if (strays := strays + 1) > STRAYS:
                        yield too_many(place, STRAYS, "documents that are not contracts")
                        return
                    continue
                self._claim_id(contract, position)
            except InputError as error:
                if (faults := faults + 1) > FAULTS:
                    yield too_many(place, FAULTS, "invalid documents")
                    return
                is_ours = True
                yield error
            else:
                is_ours = True
                yield contract
        if is_ours and stranger:
            yield not_a_contract(stranger)
        elif named and not is_ours:
            yield not_a_contract(stranger or Document(None, path, place))
        elif not is_ours:
            self.passed_over.add(path)

    def read_path(self, path: Path, kinds: Kinds) -> Iterator[Contract | InputError]:
        """The contracts in a file, or in all the files under a folder."""
        path = absolute(path)
        if path.is_dir():
            for file in self.context.settings.finder.files_under(path):
                if file.name not in LEDGER_NAMES:
                    yield from self.read(file, kinds)
        elif path.exists():
            yield from self.read(path, kinds, named=True)
        else:
            yield InputError("there is no such file or folder", "Check the path.", place=str(path))

    def _contract(self, document: Document, kinds: Kinds) -> Contract | None:
        is_mapping = isinstance(document.data, dict)
        if not (is_mapping and isinstance(document.data.get("failuremap"), str)):
            for kind in kinds if is_mapping else ():
                if adopted := kind.adopt(document):
                    return kind(adopted, self.context)
            refuse_near_miss(document, kinds)
            return None
        kind = _named_kind(document, kinds)
        refuse_newer_version(document)
        if kind not in self._validators:
            self._validators[kind] = Validator(with_common_keys(kind.kind, kind.schema))
        return kind(self._validators[kind].validate(_without_blanks(document)), self.context)

    def _claim_id(self, contract: Contract, position: int) -> None:
        document, name = contract.document, slug(contract.id)
        if not name.strip(".") or len(name.encode()) > _LONGEST_ID:
            remedy = f"Use letters or digits, up to {_LONGEST_ID} bytes."
            raise document.error("this id cannot name a test or a file", remedy, at=("id",))
        here = (document.shown_path, document.line, position)
        owner = self._owners.setdefault(name, here)
        if owner != here:
            problem = f"duplicate id {contract.id}: {owner[0]}:{owner[1]} has it too"
            raise DuplicateId(document.error(problem, "Rename or remove one.", at=("id",)), name)


def read_contracts(path: Path, kinds: Kinds, context: Context) -> Iterator[Contract | InputError]:
    return Catalog(context).read_path(path, kinds)


def only_contracts(found: Iterable[Contract | InputError]) -> Iterator[Contract]:
    """Raises the first error, for work that must not go on with some of the contracts missing."""
    for contract in found:
        if isinstance(contract, InputError):
            raise contract
        yield contract


def _without_blanks(document: Document) -> Document:
    """A `title:` with nothing after it is no title. Any other blank may be a lost setting."""
    data = {k: v for k, v in document.data.items() if v is not None or k not in PROSE_KEYS}
    return document if len(data) == len(document.data) else replace(document, data=data)


def _named_kind(document: Document, kinds: Kinds) -> type[Contract]:
    name = document.data["failuremap"]
    for kind in kinds:
        if kind.kind == name:
            return kind
    names = sorted({kind.kind for kind in kinds})
    remedy = suggestion(name, names) or f"Use {', '.join(names)}, or load the plugin that gives it."
    raise document.error(f"there is no kind `{name}`", remedy, at=("failuremap",))
