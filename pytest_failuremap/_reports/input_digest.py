"""Digests a run's contract files, so that a merge can tell that all shards had the same ones.

It is taken from the files, since under xdist the process that reports collects nothing.
"""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pytest_failuremap._documents.discovery import has_known_suffix, may_hold_a_contract
from pytest_failuremap._documents.reading import open_text
from pytest_failuremap._files.access import Disk, relative
from pytest_failuremap._files.limits import MB
from pytest_failuremap._ledger.model import LEDGER_NAMES
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._project.settings import Settings

from .json_report import is_report


def corpus_digest(paths: Iterable[Path], settings: Settings) -> str:
    """Digest the names and texts of the contract files and ledgers under `paths`."""
    digests = {}
    for path in paths:
        for file in _files(path, settings):
            digests[relative(file, settings.root)] = _digest(file)
    known = sorted((name, digest) for name, digest in digests.items() if digest)
    return hashlib.sha256(ascii(known).encode()).hexdigest()[:16]


def _files(path: Path, settings: Settings) -> Iterator[Path]:
    """Yield a file, or the files under a folder in which contracts are looked for."""
    with suppress(InputError):  # the run reports what cannot be read
        if path.is_dir():
            yield from settings.finder.files_under(path)
        elif path.is_file():
            yield path


def _digest(file: Path) -> str | None:
    """Digest a file's text, whatever its line ends and encoding. None if it is no input."""
    with suppress(OSError, EOFError, UnicodeError, zlib.error), open_text(Disk(), file) as stream:
        part = stream.read(MB)
        # A file of an unknown suffix is here only because it was named on the command line.
        is_ours = file.name in LEDGER_NAMES or not has_known_suffix(file)
        # Other JSON and YAML, such as what another tool wrote, may well differ between machines.
        if is_ours or (may_hold_a_contract(part) and not is_report(file)):
            digest = hashlib.sha256()
            while part:
                digest.update(part.encode("utf-8", "backslashreplace"))
                part = stream.read(MB)
            return digest.hexdigest()
    return None
