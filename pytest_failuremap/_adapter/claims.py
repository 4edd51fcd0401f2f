"""Decides whether we collect a file that another plugin also collects."""

from __future__ import annotations

import re
import zlib
from pathlib import Path

from pytest_failuremap._contracts.catalog import Kinds
from pytest_failuremap._documents.discovery import has_known_suffix
from pytest_failuremap._documents.reading import open_text, starts_a_yaml_contract
from pytest_failuremap._files.access import Disk
from pytest_failuremap._files.limits import DOCUMENT_BYTES
from pytest_failuremap._model.errors import InputError

_DOCTEST_SUFFIXES = (".txt", ".rst")
_EXAMPLE_LINE = re.compile(r"^[ \t]*>>>", re.M)


def belongs_to_others(path: Path, kinds: Kinds) -> bool:
    """Whether to leave a file on the command line to another plugin that also collects it.

    The doctest plugin takes every text file that is named, so its claim holds only for a file
    that has examples and no contract.
    """
    if has_known_suffix(path):
        return False
    if path.suffix not in _DOCTEST_SUFFIXES:
        return True
    try:
        with open_text(Disk(), path) as stream:
            text = stream.read(DOCUMENT_BYTES)
        # The code in a contract may have examples of its own.
        if starts_a_yaml_contract(text) or any(kind.parse_text(text, "") for kind in kinds):
            return False
    except (OSError, EOFError, UnicodeError, zlib.error, InputError):
        return False
    return _EXAMPLE_LINE.search(text) is not None
