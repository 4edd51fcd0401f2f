"""What the gate keeps of a contract at one revision, and how two versions differ."""

from __future__ import annotations

import hashlib
import json
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._contracts.catalog import Catalog, DuplicateId, Kinds
from .._contracts.contract import Change, Contract
from .._contracts.marks import standing_of
from .._documents.discovery import has_known_suffix, may_hold_a_contract
from .._documents.reading import open_text, read_documents
from .._files.limits import DOCUMENT_BYTES
from .._model.check_id import Standing
from .._model.errors import InputError
from .._project.context import Context

_WRITTEN_ID = re.compile(r"""^(?:(?:- )?id|(?: {0,4}|[\[{].*?)"id"): *["']?([^"'#\n]+)""", re.M)

_MARK_GONE = Change("its mark is gone")
_REPAIR_GONE = Change("its repair is gone")


@dataclass(frozen=True)
class ContractSnapshot:
    id: str
    path: Path
    line: int
    kind: type[Contract]
    standing: Standing | None
    terms: Mapping[str, Any]

    @classmethod
    def of(cls, contract: Contract, context: Context) -> ContractSnapshot:
        """The contract's document, with all that it depends on read through `context`."""
        kind, document = type(contract), contract.document
        remade = kind(document, context)
        standing = standing_of(remade)
        return cls(remade.id, remade.path, document.line, kind, standing, remade.terms())

    @property
    def digest(self) -> str:
        """Waivers store this, so its making must never change."""
        content = [self.kind.kind, self.standing, self.terms]
        return digest_of(json.dumps(content, sort_keys=True, separators=(",", ":")).encode())


@dataclass(frozen=True)
class Invalid:
    """What can be told of a contract that does not load."""

    id: str
    path: Path
    line: int
    kind_name: str
    error: InputError


def digest_of(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def changes_between(before: ContractSnapshot, after: ContractSnapshot) -> list[Change]:
    if before.kind.kind != after.kind.kind:
        return [Change(f"its kind changed from {before.kind.kind} to {after.kind.kind}")]
    if before.digest == after.digest:
        return []
    changes = list(standing_changes(before.standing, after.standing))
    changes += after.kind.compare(before.terms, after.terms)
    return list(dict.fromkeys(changes))


def standing_changes(before: Standing | None, after: Standing | None) -> Iterator[Change]:
    if before == after:
        return
    if before == "expected-pass":
        yield _MARK_GONE
    if before in ("draft", "expected-pass") and after in ("open", None):
        yield _REPAIR_GONE
    if after == "expected-pass":
        yield Change("newly marked expected-pass", weakens=False)


def read_file(context: Context, path: Path, kinds: Kinds) -> list[Contract | Invalid]:
    found = list(Catalog(context).read(path, kinds, named=not has_known_suffix(path)))
    contracts = [each for each in found if isinstance(each, Contract)]
    errors = [e for e in found if isinstance(e, InputError) and not isinstance(e, DuplicateId)]
    if not errors:
        return [*contracts]
    valid = {contract.id for contract in contracts}
    return [*contracts, *(x for x in _salvage(context, path, errors) if x.id not in valid)]


def _salvage(context: Context, path: Path, errors: list[InputError]) -> Iterator[Invalid]:
    """An invalid contract still has an id, which must not vanish unseen."""
    for document in read_documents(context.tree, path, context.show(path)):
        if isinstance(document, InputError):
            yield from (Invalid(id_, path, 1, "", document) for id_ in _written_ids(context, path))
            return
        data = document.data
        if (
            isinstance(data, dict)
            and "id" in data
            and data.keys() & {"failuremap", "implementations"}
        ):
            error = next((e for e in errors if e.line >= document.line), errors[0])
            id_ = str(document.spellings.get(("id",), data["id"]))
            yield Invalid(id_, path, document.line, str(data.get("failuremap") or ""), error)


def _written_ids(context: Context, path: Path) -> list[str]:
    try:
        with open_text(context.tree, path) as stream:
            text = stream.read(DOCUMENT_BYTES)
    except (OSError, EOFError, UnicodeError, zlib.error):
        return []
    ids = _WRITTEN_ID.findall(text) if may_hold_a_contract(text) else []
    return [id_.strip() for id_ in ids]
