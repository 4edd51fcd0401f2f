"""Documents that were meant for us but are no contracts. To pass over one is a false green."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from .context import Context
from .contract import Contract
from .document import Document, FieldPath
from .errors import InputError
from .ledger import LEDGER_NAMES, LEDGER_SCHEMA
from .reading import read_documents
from .text import suggestion

# Not a backup such as `.yaml.orig`, but `.yaml.txt`, which is how Notepad saves.
_LIKE_A_LEDGER = re.compile(r"[._]?f[ailures]+[-_. ]?m[ap]{2}[^.]*(\.(ya?ml|json|txt))*", re.I)
_UNSPACED_KIND_LINE = re.compile(r"(?<!\S)failuremap\xa0*:(?:\xa0\s*)?([\w-]+)")
_NESTED_VALUES_SEARCHED = 10_000
_ENTRIES_SEARCHED = 100


def refuse_near_miss(document: Document, kinds: Sequence[type[Contract]]) -> None:
    """For a document that no kind has taken."""
    _refuse_unspaced_kind_line(document, kinds)
    if isinstance(document.data, dict):
        _refuse_misspelt_kind_key(document, kinds)
        _refuse_misnamed_ledger(document)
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
    for kind in kinds if "id" in data else ():
        required = kind.schema.get("required", ())
        slips = [
            k for k, v in data.items() if v == kind.kind and suggestion(k.lower(), ["failuremap"])
        ]
        if slips or "failuremap" in data or (len(required) > 1 and data.keys() >= set(required)):
            raise not_a_contract(document)


def misnamed_ledgers(folder: Path, context: Context) -> Iterator[tuple[Path, InputError]]:
    """For a folder that may not be collected. To read all of its files would take too long."""
    for name in sorted(filter(_LIKE_A_LEDGER.fullmatch, _names_in(folder))):
        path = folder / name
        if name not in LEDGER_NAMES and path.is_file():
            first = next(read_documents(context.tree, path, context.show(path)), None)
            if isinstance(first, Document) and _has_only_ledger_keys(first.data):
                yield path, _misnamed(first)


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _refuse_misnamed_ledger(document: Document) -> None:
    name = document.path.name
    is_meant_as_one = "expect_pass" in document.data or _LIKE_A_LEDGER.fullmatch(name)
    if is_meant_as_one and _has_only_ledger_keys(document.data) and name not in LEDGER_NAMES:
        raise _misnamed(document)


def _has_only_ledger_keys(data: Any) -> bool:
    keys = data.keys() - {"version"} if isinstance(data, dict) else set()
    return bool(keys) and keys <= LEDGER_SCHEMA["properties"].keys()


def _misnamed(ledger: Document) -> InputError:
    """To pass over it would make a draft of every repair that it marks."""
    problem = "this looks like a ledger, but is not named as one, so its entries do not hold"
    return ledger.error(problem, f"Rename it to {LEDGER_NAMES[0]}.")


def _refuse_wrapped_contracts(document: Document, kinds: Sequence[type[Contract]]) -> None:
    """As in `{"data": {"records": [...]}}`, which would be a whole archive passed over."""
    for at, value in islice(_nested(document.data), _NESTED_VALUES_SEARCHED):
        if isinstance(value, dict):
            inner = replace(document, data={"id": str(at[-1]), **value}, defect=None)
            if any(_is_of_kind(inner, kind) for kind in kinds):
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
