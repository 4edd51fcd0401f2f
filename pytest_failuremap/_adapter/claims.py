"""Whose file it is, when another plugin collects it too."""

from __future__ import annotations

import re
import zlib
from pathlib import Path

from .._contracts.catalog import Kinds
from .._documents.reading import has_known_suffix, open_text
from .._files.access import Disk
from .._files.limits import DOCUMENT_BYTES
from .._model.errors import InputError

_DOCTEST_SUFFIXES = (".txt", ".rst")
_EXAMPLE_LINE = re.compile(r"^[ \t]*>>>", re.M)
_KIND_LINE = re.compile(r"^(?:- +)?(?:failuremap|implementations):", re.M)


def belongs_to_others(path: Path, kinds: Kinds) -> bool:
    """The doctest plugin claims any text file that is named."""
    if has_known_suffix(path):
        return False
    if path.suffix not in _DOCTEST_SUFFIXES:
        return True
    try:
        with open_text(Disk(), path) as stream:
            text = stream.read(DOCUMENT_BYTES)
        # The code in a contract may have examples of its own.
        is_ours = _KIND_LINE.search(text) or any(kind.parse_text(text, "") for kind in kinds)
    except (OSError, EOFError, UnicodeError, zlib.error, InputError):
        return False
    return not is_ours and _EXAMPLE_LINE.search(text) is not None
