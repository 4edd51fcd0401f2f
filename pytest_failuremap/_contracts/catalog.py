"""Turns files into contracts: finds each document's kind, validates it, and claims its id."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pytest_failuremap._documents.reading import read_documents
from pytest_failuremap._documents.validation import (
    PROSE_KEYS,
    Validator,
    refuse_newer_version,
    with_common_keys,
)
from pytest_failuremap._files.access import absolute
from pytest_failuremap._files.limits import FAULTS, STRAYS, too_many
from pytest_failuremap._ledger.model import LEDGER_NAMES
from pytest_failuremap._model.document import Document
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug
from pytest_failuremap._model.text import suggestion
from pytest_failuremap._project.context import Context

from .contract import Contract
from .misnamed_ledgers import listed_ids
from .near_misses import not_a_contract, refuse_near_miss

Kinds = Sequence[type[Contract]]

LONGEST_ID = 200
"""In bytes, since an id also names files."""


class DuplicateId(InputError):
    """The error of a contract whose id an earlier one has. `name` is the slug of that id."""

    def __init__(self, error: InputError, name: str) -> None:
        super().__init__(error.problem, error.remedy, place=error.place, line=error.line)
        self.name = name


class _IdPlace(NamedTuple):
    """Where the document with an id stands."""

    shown_path: str
    line: int
    position: int
    """Its index among the file's documents, which may share a line."""


class Catalog:
    """Reads contracts, and remembers where each id was first seen."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.passed_over: set[Path] = set()
        """Files that parsed, but held nothing of ours."""
        self.like_ledgers: dict[Path, Document] = {}
        """Those among them that list ids as a ledger does."""
        self._first_places: dict[str, _IdPlace] = {}
        self._validators: dict[type[Contract], Validator] = {}

    def __contains__(self, contract_id: str) -> bool:
        return slug(contract_id) in self._first_places

    def read(
        self, path: Path, kinds: Kinds, *, named: bool = False
    ) -> Iterator[Contract | InputError]:
        """Yield one file's contracts, and an error in place of each that cannot be read.

        A file that holds no contract is added to `passed_over`, or is an error if the user `named`
        it on the command line. In a file that does hold one, the first document that is no contract
        (a stray) is an error.
        """
        place = self.context.show(path)
        parse_text = partial(_parse_own_format, kinds) if named else None
        documents = read_documents(self.context.tree, path, place, parse_text)
        contract_count = fault_count = stray_count = 0
        first_stray = None
        for position, document in enumerate(documents):
            loaded = self._load(document, position, kinds)
            if isinstance(loaded, Contract):
                contract_count += 1
                yield loaded
            elif isinstance(loaded, InputError):
                fault_count += 1
                if fault_count > FAULTS:
                    yield too_many(place, FAULTS, "invalid documents")
                    return
                yield loaded
            else:
                stray_count += 1
                first_stray = first_stray or loaded
                if stray_count > STRAYS:  # an error, since a contract could be further on
                    yield too_many(place, STRAYS, "documents that are not contracts")
                    return

        if contract_count or fault_count:
            if first_stray:
                yield not_a_contract(first_stray)
        elif named:
            yield not_a_contract(first_stray or Document(None, path, place))
        else:
            self.passed_over.add(path)
            if first_stray and listed_ids(first_stray):
                self.like_ledgers[path] = first_stray

    def read_path(self, path: Path, kinds: Kinds) -> Iterator[Contract | InputError]:
        """Read the contracts in a file, or in all the files under a folder."""
        path = absolute(path)
        if path.is_dir():
            for file in self.context.settings.finder.files_under(path):
                if file.name not in LEDGER_NAMES:
                    yield from self.read(file, kinds)
        elif path.exists():
            yield from self.read(path, kinds, named=True)
        else:
            yield InputError("there is no such file or folder", "Check the path.", place=str(path))

    def _load(
        self, document: Document | InputError, position: int, kinds: Kinds
    ) -> Contract | InputError | Document:
        """Return a document's contract or its error, or the document if it is no contract."""
        if isinstance(document, InputError):
            return document
        try:
            contract = self._contract(document, kinds)
            if contract is None:
                refuse_near_miss(document, kinds)
                return document
            self._claim_id(contract, position)
        except InputError as error:
            return error
        return contract

    def _contract(self, document: Document, kinds: Kinds) -> Contract | None:
        """Validate a document, and make the contract of its kind. None if it has no kind."""
        if not isinstance(document.data, dict):
            return None
        if not isinstance(document.data.get("failuremap"), str):
            for kind in kinds:
                adopted = kind.adopt(document)
                if adopted:
                    return kind(adopted, self.context)
            return None
        kind = _named_kind(document, kinds)
        refuse_newer_version(document)
        if kind not in self._validators:
            self._validators[kind] = Validator(with_common_keys(kind.kind, kind.schema))
        validated = self._validators[kind].validate(_without_blanks(document))
        return kind(validated, self.context)

    def _claim_id(self, contract: Contract, position: int) -> None:
        """Note where a contract's id was seen. Raises InputError if it is unusable or taken."""
        document = contract.document
        name = slug(contract.id)
        if not name.strip(".") or len(name.encode()) > LONGEST_ID:
            remedy = f"Use letters or digits, up to {LONGEST_ID} bytes."
            raise document.error("this id cannot name a test or a file", remedy, at=("id",))
        here = _IdPlace(document.shown_path, document.line, position)
        first = self._first_places.setdefault(name, here)
        if first != here:
            problem = f"duplicate id {contract.id}: {first.shown_path}:{first.line} has it too"
            raise DuplicateId(document.error(problem, "Rename or remove one.", at=("id",)), name)


def read_contracts(path: Path, kinds: Kinds, context: Context) -> Iterator[Contract | InputError]:
    """Read the contracts in a file or under a folder, with a catalog of their own."""
    return Catalog(context).read_path(path, kinds)


def only_contracts(contracts_and_errors: Iterable[Contract | InputError]) -> Iterator[Contract]:
    """Yield the contracts and raise the first error, for work that needs all of them."""
    for contract in contracts_and_errors:
        if isinstance(contract, InputError):
            raise contract
        yield contract


def _parse_own_format(kinds: Kinds, text: str, place: str) -> Mapping[str, Any] | None:
    """Let each kind try to read the text in a format of its own. None if none can."""
    for kind in kinds:
        data = kind.parse_text(text, place)
        if data:
            return data
    return None


def _without_blanks(document: Document) -> Document:
    """Drop each descriptive key that has no value, such as a bare `title:`.

    Any other blank stays and is validated, since it may be a setting that was lost.
    """
    data = {}
    for key, value in document.data.items():
        if value is not None or key not in PROSE_KEYS:
            data[key] = value
    if len(data) == len(document.data):
        return document
    return replace(document, data=data)


def _named_kind(document: Document, kinds: Kinds) -> type[Contract]:
    """Find the kind that the document's `failuremap` key names, or raise InputError."""
    name = document.data["failuremap"]
    for kind in kinds:
        if kind.kind == name:
            return kind
    names = sorted({kind.kind for kind in kinds})
    remedy = suggestion(name, names) or (
        f"Use {', '.join(names)}, or load the plugin that gives it. "
        "The command loads those in the ini key failuremap_plugins."
    )
    raise document.error(f"there is no kind `{name}`", remedy, at=("failuremap",))
