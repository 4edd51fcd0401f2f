"""The ledger, `failuremap.yaml`: marks, repairs that live elsewhere, and waivers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from pytest_failuremap._documents.validation import Validator, load_schema, refuse_newer_version
from pytest_failuremap._model.document import Document, FieldPath
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug

LEDGER_NAMES = ("failuremap.yaml", "failuremap.yml", "failuremap.YAML", "failuremap.YML")
LEDGER_SCHEMA = load_schema(Path(__file__).with_name("ledger.schema.json"))


class Waiver(NamedTuple):
    """Lets one change to a contract pass the gate.

    `before` and `after` are digests of the contract's terms at the merge base and after the change,
    so it holds for no other change.
    """

    id: str
    reason: str
    before: str
    after: str


@dataclass(frozen=True)
class Ledger:
    """A ledger that has been read.

    `marks` and `repairs` hold each id as its slug, since `PG 001` and `PG-001` are the same id.
    """

    document: Document
    marks: frozenset[str]
    repairs: Mapping[str, str]
    """Where each repair lives, as written: `shop.paging:page_count`."""
    waivers: Sequence[Waiver]

    @property
    def path(self) -> Path:
        return self.document.path

    def entries(self) -> Iterator[tuple[str, FieldPath]]:
        """Yield the id and the field of each mark and each repair, whose contracts must exist.

        Waivers are left out, since one may outlive its contract.
        """
        data = self.document.data
        for index, contract_id in enumerate(data.get("expect_pass") or ()):
            yield contract_id, ("expect_pass", index)
        for contract_id in data.get("repairs") or ():
            yield contract_id, ("repairs", contract_id)


def parse_ledger(text: str, path: Path, place: str) -> Ledger:
    """Read and validate a ledger. An empty file is an empty ledger."""
    from pytest_failuremap._documents.yaml_reader import read_yaml

    documents = []
    for document in read_yaml(text, path, place):
        if isinstance(document, InputError):
            raise document
        documents.append(document)
    if len(documents) > 1:
        raise documents[1].error("a ledger is one mapping", "Keep each key once, at the top level.")
    document = documents[0] if documents else Document({}, path, place)
    refuse_newer_version(document)
    document = Validator(LEDGER_SCHEMA).validate(_with_marks_as_written(document))
    repairs: dict[str, str] = {}
    written_repairs = document.data.get("repairs") or {}
    for contract_id, reference in written_repairs.items():
        first_reference = repairs.setdefault(slug(contract_id), reference)
        if first_reference != reference:
            at = ("repairs", contract_id)
            raise document.error("this id has two repairs", "Remove one.", at=at)
    marks = frozenset(slug(mark) for mark in document.data.get("expect_pass") or ())
    waivers = [Waiver(**waiver) for waiver in document.data.get("waivers") or ()]
    return Ledger(document, marks, repairs, waivers)


def _with_marks_as_written(document: Document) -> Document:
    """Turn marks that YAML took for numbers back into text.

    Validation would do this too, but one by one, and a ledger may hold many numeric ids.
    """
    marks = document.data.get("expect_pass") if isinstance(document.data, dict) else None
    if not isinstance(marks, list):
        return document
    written = [document.spellings.get(("expect_pass", i), mark) for i, mark in enumerate(marks)]
    return replace(document, data={**document.data, "expect_pass": written})
