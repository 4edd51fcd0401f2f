"""Ledgers under another name. To pass over one would make a draft of every repair that it marks."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .._documents.reading import read_documents
from .._ledger.model import LEDGER_NAMES, LEDGER_SCHEMA
from .._model.document import Document
from .._model.errors import InputError
from .._project.context import Context

# Not a backup such as `.yaml.orig`, but `.yaml.txt`, which is how Notepad saves.
_LIKE_A_LEDGER = re.compile(r".*f[ailures]+[-_. ]?m[ap]{2}([^.]*|.*\.(y[aml]+|json|txt))", re.I)
_MARKS_KEY = re.compile(r"""^[ \t{"']*expect_pass["' ]*:""", re.M)


def refuse_misnamed_ledger(document: Document) -> None:
    if _is_misnamed_ledger(document):
        raise _misnamed(document)


def misnamed_ledgers(folder: Path, context: Context) -> Iterator[tuple[Path, InputError]]:
    """For a folder that may not be collected. To read all of its files would take too long."""
    for name in sorted(filter(_LIKE_A_LEDGER.fullmatch, _names_in(folder))):
        path, place = folder / name, context.show(folder / name)
        if name in LEDGER_NAMES or not path.is_file():
            continue
        first = next(read_documents(context.tree, path, place), None)
        if isinstance(first, Document) and _is_misnamed_ledger(first):
            yield path, _misnamed(first)
        elif isinstance(first, InputError) and _has_marks_key(path, context):
            yield path, _misnamed(Document(None, path, place))


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _is_misnamed_ledger(document: Document) -> bool:
    data, name = document.data, document.path.name
    if not isinstance(data, dict) or name in LEDGER_NAMES:
        return False
    keys = data.keys() - {"version"}
    has_only_ledger_keys = bool(keys) and keys <= LEDGER_SCHEMA["properties"].keys()
    signs = (has_only_ledger_keys, "expect_pass" in keys, _LIKE_A_LEDGER.fullmatch(name))
    return sum(map(bool, signs)) >= 2  # other tools' files may have any one of them


def _has_marks_key(path: Path, context: Context) -> bool:
    with suppress(InputError):
        return _MARKS_KEY.search(context.read_text(path) or "") is not None
    return False


def _misnamed(ledger: Document) -> InputError:
    problem = "this looks like a ledger, but is not named as one, so its entries do not hold"
    return ledger.error(problem, f"Move them to {LEDGER_NAMES[0]}, or leave it out with --ignore.")
