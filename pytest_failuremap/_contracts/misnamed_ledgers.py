"""Finds ledgers with a wrong file name, such as `failure-map.yaml`.

If one were ignored, the repairs that it marks would be drafts again, free to fail. A file counts
as one if it lists a collected contract's id under `expect_pass` or `repairs`.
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
# Names with "failuremap" in them, however misspelt. A backup such as `.yaml.orig` does not match,
# but `.yaml.txt` does, since that is how Notepad saves.
_LIKE_A_LEDGER = re.compile(r".*f[ailures]+[-_. ]?m[ap]{2}([^.]*|.*\.(y[aml]+|json|txt))", re.I)


def listed_ids(document: Document) -> list[str]:
    """Return the ids that a document would mark, or name a repair for, if it were a ledger."""
    if not isinstance(document.data, dict):
        return []
    ids = []
    for key in _KEYS_WITH_IDS:
        entries = document.data.get(key)
        if isinstance(entries, list | dict):
            for index, entry in enumerate(entries):
                ids.append(document.spellings.get((key, index)) or str(entry))
        elif isinstance(entries, str):
            ids.append(entries)
    return ids


def is_misnamed_ledger(document: Document, collected: Container[str]) -> bool:
    """Whether a file that is not named as a ledger lists one of the `collected` ids (slugs)."""
    if document.path.name in LEDGER_NAMES:
        return False
    return any(slug(contract_id) in collected for contract_id in listed_ids(document))


def documents_named_like_a_ledger(folder: Path, context: Context) -> Iterator[Document]:
    """Yield the first document of each file in the folder whose name is near a ledger's.

    This goes by names because the folder may be one that pytest did not collect, and to read all of
    its files would take too long.
    """
    names: list[str] = []
    with suppress(OSError):
        names = sorted(os.listdir(folder))
    for name in names:
        path = folder / name
        if name in LEDGER_NAMES or not _LIKE_A_LEDGER.fullmatch(name) or not path.is_file():
            continue
        for document in read_documents(context.tree, path, context.show(path)):
            if isinstance(document, Document):
                yield document
            else:
                yield _guess_marks(path, context)
            break


def misnamed_ledger_error(document: Document) -> InputError:
    problem = "this looks like a ledger, but is not named as one, so its entries do not hold"
    remedy = f"Move them to {LEDGER_NAMES[0]}, or leave it out with --ignore."
    return document.error(problem, remedy)


def _guess_marks(path: Path, context: Context) -> Document:
    """Make a document for a file that does not parse, with each word after `expect_pass` a mark."""
    text = ""
    with suppress(InputError):
        text = context.read_text(path) or ""
    words = re.findall(r"[\w./-]+", text.partition("expect_pass")[2])
    return Document({"expect_pass": words}, path, context.show(path))
