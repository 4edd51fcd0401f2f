"""From files to contracts: each document's kind, its validity, and whether its id is free."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .context import Context
from .contract import Contract
from .document import Document
from .errors import InputError
from .files import absolute
from .ledger import LEDGER_NAMES, LEDGER_SCHEMA
from .limits import FAULTS, STRAYS, too_many
from .names import slug
from .reading import find_files, read_documents
from .schema import PROSE_KEYS, Validator, refuse_newer_version, with_common_keys
from .text import suggestion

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
            yield _not_a_contract(stranger)
        elif named and not is_ours:
            yield _not_a_contract(stranger or Document(None, path, place))
        elif not is_ours:
            self.passed_over.add(path)

    def read_path(self, path: Path, kinds: Kinds) -> Iterator[Contract | InputError]:
        """The contracts in a file, or in all the files under a folder."""
        path = absolute(path)
        if path.is_dir():
            for file in find_files(path):
                if file.name not in LEDGER_NAMES:
                    yield from self.read(file, kinds)
        elif path.exists():
            yield from self.read(path, kinds, named=True)
        else:
            yield InputError("there is no such file or folder", "Check the path.", place=str(path))

    def _contract(self, document: Document, kinds: Kinds) -> Contract | None:
        if not isinstance(document.data, dict):
            return None
        if not isinstance(document.data.get("failuremap"), str):
            for kind in kinds:
                if adopted := kind.adopt(document):
                    return kind(adopted, self.context)
            _refuse_misspelt_kind_key(document, kinds)
            _refuse_misnamed_ledger(document)
            _refuse_wrapped_contracts(document, kinds)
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


def _refuse_misspelt_kind_key(document: Document, kinds: Kinds) -> None:
    """To pass over a contract because of a slip in its first line would be a false green."""
    data = document.data
    for kind in kinds if "id" in data else ():
        required = kind.schema.get("required", ())
        slips = [
            k for k, v in data.items() if v == kind.kind and suggestion(k.lower(), ["failuremap"])
        ]
        if slips or "failuremap" in data or (len(required) > 1 and data.keys() >= set(required)):
            raise _not_a_contract(document)


def _refuse_misnamed_ledger(document: Document) -> None:
    """To pass over it would make a draft of every repair that it marks."""
    keys = document.data.keys()
    is_ledger = "expect_pass" in keys and keys <= LEDGER_SCHEMA["properties"].keys()
    if is_ledger and document.path.name not in LEDGER_NAMES:
        problem = "this looks like a ledger, but is not named as one, so its marks do not hold"
        raise document.error(problem, f"Rename it to {LEDGER_NAMES[0]}.")


def _refuse_wrapped_contracts(document: Document, kinds: Kinds) -> None:
    """As in `{"records": [...]}`, which would be a whole archive passed over."""
    for key, value in document.data.items():
        if isinstance(value, list) and value and isinstance(first := value[0], dict):
            inner = replace(document, data=first, defect=None)
            if any(_is_of_kind(inner, kind) for kind in kinds):
                remedy = "Make this list the whole file."
                raise document.error("contracts are not read from inside a key", remedy, at=(key,))


def _is_of_kind(document: Document, kind: type[Contract]) -> bool:
    try:
        return document.data.get("failuremap") == kind.kind or kind.adopt(document) is not None
    except InputError:
        return False


def _not_a_contract(document: Document) -> InputError:
    remedy = "A contract has a line `failuremap: <kind>`, and a published record `implementations`."
    return document.error("this is not a contract", remedy)
