"""Documents that were meant for us but are no contracts. To pass over one is a false green."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from .._model.document import Document, FieldPath
from .._model.errors import InputError
from .._model.text import suggestion
from .contract import Contract
from .misnamed_ledgers import refuse_misnamed_ledger

_UNSPACED_KIND_LINE = re.compile(r"(?<!\S)failuremap\xa0*:(?:\xa0\s*)?([\w-]+)")
_NESTED_VALUES_SEARCHED = 10_000
_ENTRIES_SEARCHED = 100


def refuse_near_miss(document: Document, kinds: Sequence[type[Contract]]) -> None:
    """For a document that no kind has taken."""
    _refuse_unspaced_kind_line(document, kinds)
    if isinstance(document.data, dict):
        _refuse_misspelt_kind_key(document, kinds)
        refuse_misnamed_ledger(document)
    if isinstance(document.data, dict | list):
        _refuse_wrapped_contracts(document, kinds)


def _refuse_unspaced_kind_line(document: Document, kinds: Sequence[type[Contract]]) -> None:
    """YAML takes such a line for text, and so a whole file of them for one text."""
    data = document.data
    if isinstance(data, str):
        names = _UNSPACED_KIND_LINE.findall(data)
    elif isinstance(data, dict):
        names = [data.get("failuremap\xa0")]
    else:
        return
    if any(kind.kind in names for kind in kinds):
        problem = "`failuremap` is not read as a key, because of a missing or no-break space"
        raise document.error(problem, "Write each key, then a colon and a plain space.")


def _refuse_misspelt_kind_key(document: Document, kinds: Sequence[type[Contract]]) -> None:
    data = document.data
    if "id" in data and ("failuremap" in data or any(_resembles(data, kind) for kind in kinds)):
        raise not_a_contract(document)


def _resembles(data: dict[str, Any], kind: type[Contract]) -> bool:
    """It misspells the key that names the kind, or has all else that the kind requires."""
    required = kind.schema.get("required", ())
    slips = (suggestion(k.lower(), ["failuremap"]) for k, v in data.items() if v == kind.kind)
    return any(slips) or (len(required) > 1 and data.keys() >= set(required))


def _refuse_wrapped_contracts(document: Document, kinds: Sequence[type[Contract]]) -> None:
    """As in `{"data": {"records": [...]}}`, which would be a whole archive passed over."""
    for at, value in islice(_nested(document.data), _NESTED_VALUES_SEARCHED):
        if isinstance(value, dict):
            inner = replace(document, data={"id": str(at[-1]), **value}, defect=None)
            has_id = isinstance(value.get("id"), str | int)
            if any(_is_of_kind(inner, k) or (has_id and _resembles(value, k)) for k in kinds):
                problem = "a contract is not read from inside another document"
                remedy = "Make the file a list of contracts, or leave it out with --ignore."
                raise document.error(problem, remedy, at=at)


def _nested(data: Any) -> Iterator[tuple[FieldPath, Any]]:
    """The mappings and lists inside, outermost first. A long list is known by its beginning."""
    waiting: deque[tuple[FieldPath, Any]] = deque([((), data)])
    while waiting:
        at, outer = waiting.popleft()
        entries = outer.items() if isinstance(outer, dict) else enumerate(outer)
        inner = (((*at, key), value) for key, value in entries if isinstance(value, dict | list))
        for found in islice(inner, _ENTRIES_SEARCHED):
            waiting.append(found)
            yield found


def _is_of_kind(document: Document, kind: type[Contract]) -> bool:
    try:
        return document.data.get("failuremap") == kind.kind or kind.adopt(document) is not None
    except InputError:
        return False


def not_a_contract(document: Document) -> InputError:
    remedy = "A contract has a line `failuremap: <kind>`, and a published record `implementations`."
    return document.error("this is not a contract", remedy)
