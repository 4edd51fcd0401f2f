"""Documents that were meant for us but are no contracts. To pass over one is a false green."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .contract import Contract
from .document import Document
from .errors import InputError
from .ledger import LEDGER_NAMES, LEDGER_SCHEMA
from .text import suggestion


def refuse_near_miss(document: Document, kinds: Sequence[type[Contract]]) -> None:
    """For a mapping that no kind has taken."""
    _refuse_misspelt_kind_key(document, kinds)
    _refuse_misnamed_ledger(document)
    _refuse_wrapped_contracts(document, kinds)


def _refuse_misspelt_kind_key(document: Document, kinds: Sequence[type[Contract]]) -> None:
    data = document.data
    for kind in kinds if "id" in data else ():
        required = kind.schema.get("required", ())
        slips = [
            k for k, v in data.items() if v == kind.kind and suggestion(k.lower(), ["failuremap"])
        ]
        if slips or "failuremap" in data or (len(required) > 1 and data.keys() >= set(required)):
            raise not_a_contract(document)


def _refuse_misnamed_ledger(document: Document) -> None:
    """To pass over it would make a draft of every repair that it marks."""
    keys = document.data.keys()
    is_ledger = "expect_pass" in keys and keys <= LEDGER_SCHEMA["properties"].keys()
    if is_ledger and document.path.name not in LEDGER_NAMES:
        problem = "this looks like a ledger, but is not named as one, so its marks do not hold"
        raise document.error(problem, f"Rename it to {LEDGER_NAMES[0]}.")


def _refuse_wrapped_contracts(document: Document, kinds: Sequence[type[Contract]]) -> None:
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


def not_a_contract(document: Document) -> InputError:
    remedy = "A contract has a line `failuremap: <kind>`, and a published record `implementations`."
    return document.error("this is not a contract", remedy)
