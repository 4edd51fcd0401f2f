"""Refuses documents that were meant as contracts, but have a slip such as `failurmap: case`.

If one were ignored like any other YAML file, the run would pass without its checks.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from pytest_failuremap._files.limits import NESTING
from pytest_failuremap._model.document import Document, FieldPath
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import suggestion

from .contract import Contract

_UNSPACED_KIND_LINE = re.compile(r"(?<!\S)failuremap\xa0*:(?:\xa0\s*)?([\w-]+)")


def refuse_near_miss(document: Document, kinds: Sequence[type[Contract]]) -> None:
    """Raise InputError if a document that no kind has taken was meant for one."""
    _refuse_unspaced_kind_line(document, kinds)
    if isinstance(document.data, dict):
        _refuse_misspelt_kind_key(document, kinds)
    if isinstance(document.data, dict | list):
        _refuse_wrapped_contracts(document, kinds)


def _refuse_unspaced_kind_line(document: Document, kinds: Sequence[type[Contract]]) -> None:
    """Refuse `failuremap:case`, or the same with a no-break space.

    YAML finds no key in such a line, and reads a file of such lines as one text.
    """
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
    """Refuse a mapping that has an `id` and looks like a contract, but names no kind properly."""
    data = document.data
    if "id" not in data:
        return
    if "failuremap" in data or any(_resembles(data, kind) for kind in kinds):
        raise not_a_contract(document)


def _resembles(data: dict[str, Any], kind: type[Contract]) -> bool:
    """Whether a mapping has a line like `failurmap: case`, or all the keys that the kind needs."""
    for key, value in data.items():
        if value == kind.kind and suggestion(key.lower(), ["failuremap"]):
            return True
    required = kind.schema.get("required", ())
    return len(required) > 1 and all(key in data for key in required)


def _refuse_wrapped_contracts(document: Document, kinds: Sequence[type[Contract]]) -> None:
    """Refuse a document with a contract anywhere inside it, such as `{"records": [...]}`."""
    for at, mapping in _mappings_inside(document.data, ()):
        # In `{"PG-001": {...}}`, the key may stand for an `id` that the contract itself lacks.
        inner = Document({"id": str(at[-1]), **mapping}, document.path, document.shown_path)
        has_id = isinstance(mapping.get("id"), str | int)
        for kind in kinds:
            if _is_of_kind(inner, kind) or (has_id and _resembles(mapping, kind)):
                problem = "a contract is not read from inside another document"
                remedy = "Make the file a list of contracts, or leave it out with --ignore."
                raise document.error(problem, remedy, at=at)


def _mappings_inside(outer: Any, at: FieldPath) -> Iterator[tuple[FieldPath, dict[str, Any]]]:
    """Yield each mapping at any depth within a list or a mapping, with its field's path."""
    entries = outer.items() if isinstance(outer, dict) else enumerate(outer)
    for key, value in entries:
        if isinstance(value, dict):
            yield (*at, key), value
        if isinstance(value, dict | list) and len(at) < NESTING:
            yield from _mappings_inside(value, (*at, key))


def _is_of_kind(document: Document, kind: type[Contract]) -> bool:
    """Whether a document names this kind, or the kind would adopt it."""
    try:
        return document.data.get("failuremap") == kind.kind or kind.adopt(document) is not None
    except InputError:
        return False


def not_a_contract(document: Document) -> InputError:
    """Make the error for a document that is no contract, where one was expected."""
    remedy = "A contract has a line `failuremap: <kind>`, and a published record `implementations`."
    return document.error("this is not a contract", remedy)
