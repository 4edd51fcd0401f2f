"""Finds ledgers under another name. To pass over one would make a draft of each marked repair.

The rule: a file is a misnamed ledger if it lists a collected contract's id under `expect_pass` or
`repairs`.
"""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

from pytest_failuremap._documents.reading import read_documents
from pytest_failuremap._ledger.model import LEDGER_NAMES
from pytest_failuremap._model.document import Document
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug
from pytest_failuremap._project.context import Context

_KEYS_WITH_IDS = ("expect_pass", "repairs")
# Not a backup such as `.yaml.orig`, but `.yaml.txt`, which is how Notepad saves.
_LIKE_A_LEDGER = re.compile(r".*f[ailures]+[-_. ]?m[ap]{2}([^.]*|.*\.(y[aml]+|json|txt))", re.I)


def listed_ids(document: Document) -> list[str]:
    """The ids that a document would mark, or name a repair for, if it were a ledger."""
    ids = []
    for key in _KEYS_WITH_IDS:
        entries = document.data.get(key) if isinstance(document.data, dict) else None
        if isinstance(entries, list | dict):
            for index, entry in enumerate(entries):
                ids.append(document.spellings.get((key, index)) or str(entry))
        elif isinstance(entries, str):
            ids.append(entries)
    return ids


def is_misnamed_ledger(document: Document, collected: Container[str]) -> bool:
    """Apply the rule. `collected` holds the slugs of the contracts' ids."""
    if document.path.name in LEDGER_NAMES:
        return False
    return any(slug(contract_id) in collected for contract_id in listed_ids(document))


def documents_named_like_a_ledger(folder: Path, context: Context) -> Iterator[Document]:
    """Read the likely files of a folder that was not collected. All would take too long."""
    names: list[str] = []
    with suppress(OSError):
        names = sorted(os.listdir(folder))
    for name in names:
        path = folder / name
        if name in LEDGER_NAMES or not _LIKE_A_LEDGER.fullmatch(name) or not path.is_file():
            continue
        first = next(read_documents(context.tree, path, context.show(path)), None)
        if isinstance(first, Document):
            yield first
        elif first is not None:
            yield _as_if_parsed(path, context)


def misnamed_ledger_error(document: Document) -> InputError:
    problem = "this looks like a ledger, but is not named as one, so its entries do not hold"
    remedy = f"Move them to {LEDGER_NAMES[0]}, or leave it out with --ignore."
    return document.error(problem, remedy)


def _as_if_parsed(path: Path, context: Context) -> Document:
    """Stand in for a file that does not parse: any word after `expect_pass` may be a mark."""
    text = ""
    with suppress(InputError):
        text = context.read_text(path) or ""
    words = re.findall(r"[\w./-]+", text.partition("expect_pass")[2])
    return Document({"expect_pass": words}, path, context.show(path))
