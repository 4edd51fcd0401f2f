"""What the gate keeps of a contract at one revision, whether or not it loads there."""

from __future__ import annotations

import hashlib
import json
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pytest_failuremap._contracts.catalog import Catalog, DuplicateId, Kinds
from pytest_failuremap._contracts.contract import Contract
from pytest_failuremap._contracts.marks import standing_of
from pytest_failuremap._documents.discovery import has_known_suffix, may_hold_a_contract
from pytest_failuremap._documents.reading import open_text, read_documents
from pytest_failuremap._files.limits import DOCUMENT_BYTES
from pytest_failuremap._model.check_id import Standing
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._project.context import Context

# An `id` key with its value, in YAML or JSON that does not parse.
_WRITTEN_ID = re.compile(r"""^(?:(?:- )?id|(?: {0,4}|[\[{].*?)"id"): *["']?([^"'#\n]+)""", re.M)


@dataclass(frozen=True)
class ContractSnapshot:
    """A contract that loads, with its standing and terms at one revision."""

    id: str
    path: Path
    line: int
    contract: Contract
    standing: Standing | None
    terms: Mapping[str, Any]

    @classmethod
    def of(cls, contract: Contract, context: Context) -> ContractSnapshot:
        """Make the contract again from its document, reading all else through `context`."""
        remade = type(contract)(contract.document, context)
        line = contract.document.line
        return cls(remade.id, remade.path, line, remade, standing_of(remade), remade.terms())

    @property
    def kind(self) -> str:
        return self.contract.kind

    @cached_property
    def digest(self) -> str:
        """A digest of its kind, standing and terms. Waivers store it, so it must stay stable."""
        return digest_of_data([self.kind, self.standing, self.terms])


@dataclass(frozen=True)
class InvalidContract:
    """What can be told of a contract that does not load."""

    id: str
    path: Path
    line: int
    kind: str
    """Empty if not even that can be told."""
    error: InputError


def digest_of(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def digest_of_data(data: object) -> str:
    return digest_of(json.dumps(data, sort_keys=True, separators=(",", ":")).encode())


def read_file(context: Context, path: Path, kinds: Kinds) -> list[Contract | InvalidContract]:
    """Read a file's contracts at one revision. An invalid one keeps its id, if that is legible."""
    contracts: list[Contract | InvalidContract] = []
    errors = []
    for entry in Catalog(context).read(path, kinds, named=not has_known_suffix(path)):
        if isinstance(entry, Contract):
            contracts.append(entry)
        elif not isinstance(entry, DuplicateId):
            errors.append(entry)
    if errors:
        valid_ids = {contract.id for contract in contracts}
        for invalid in _as_invalid(context, path, errors):
            if invalid.id not in valid_ids:
                contracts.append(invalid)
    return contracts


def parse_error(context: Context, path: Path) -> InputError | None:
    """Return the error that keeps a file from being read to its end, if there is one."""
    if has_known_suffix(path):
        for document in read_documents(context.tree, path, context.show(path)):
            if isinstance(document, InputError):
                return document
    return None


def _as_invalid(
    context: Context, path: Path, errors: list[InputError]
) -> Iterator[InvalidContract]:
    """Yield whatever in the file looks like a contract, each with the error nearest to it."""
    for document in read_documents(context.tree, path, context.show(path)):
        if isinstance(document, InputError):
            for id_ in _written_ids(context, path):
                yield InvalidContract(id_, path, 1, "", document)
            return
        data = document.data if isinstance(document.data, dict) else {}
        # A case's JSON record is known by its `implementations`.
        if "id" in data and ("failuremap" in data or "implementations" in data):
            error = _error_from_line(errors, document.line)
            id_ = str(document.spellings.get(("id",), data["id"]))
            kind = str(data.get("failuremap") or "")
            yield InvalidContract(id_, path, document.line, kind, error)


def _error_from_line(errors: list[InputError], line: int) -> InputError:
    """Pick the first error at or after a line, or else the first of all."""
    for error in errors:
        if error.line >= line:
            return error
    return errors[0]


def _written_ids(context: Context, path: Path) -> list[str]:
    """Search the text of a file that does not parse for the ids of its contracts."""
    try:
        with open_text(context.tree, path) as stream:
            text = stream.read(DOCUMENT_BYTES)
    except (OSError, EOFError, UnicodeError, zlib.error):
        return []
    if not may_hold_a_contract(text):
        return []
    return [id_.strip() for id_ in _WRITTEN_ID.findall(text)]
