"""What a sealed repair may read: what any repair may, less everything that holds answers."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from .._core.errors import InputError
from .._core.readable import Access, access_for
from .._kinds.case.repairs import REPAIRS_FOLDER


def sealed_access(
    import_roots: Iterable[str], case_files: Iterable[str], hidden: Iterable[str]
) -> Access:
    """`hidden` names more files and folders. Raises InputError if a case file would be open."""
    access = access_for(import_roots)
    readable = dict.fromkeys(map(os.path.realpath, access.readable))
    for file in case_files:
        path = Path(os.path.realpath(file))
        if folder := next((p for p in (path, *path.parents) if str(p) in readable), None):
            raise InputError(
                f"cannot be sealed: it lies in {folder}, which a repair must read for its imports",
                "Move the cases out of that folder, or judge them the ordinary way with --no-seal.",
                place=file,
            )
    secrets = set(map(os.path.realpath, hidden))
    around = {str(folder) for secret in secrets for folder in Path(secret).parents}
    listable = list(access.listable)

    def without_secrets(path: str) -> Iterator[str]:
        """A rule opens a whole folder, so one that holds a secret is opened entry by entry."""
        if path in around:
            listable.append(path)
            for entry in _entries(path):
                if not (entry.name.startswith((".", "__pycache__")) or entry.is_symlink()):
                    yield from without_secrets(entry.path)
        elif path not in secrets:
            yield path

    outside = (path for path in readable if not _is_within(Path(path), secrets))
    kept = tuple(part for path in outside for part in without_secrets(path))
    return Access(kept, tuple(listable))


def _is_within(path: Path, secrets: set[str]) -> bool:
    """Other corpora's repairs count too: they may answer the same cases."""
    is_repair = REPAIRS_FOLDER in (path.name, path.parent.name) and not path.is_dir()
    return is_repair or any(str(folder) in secrets for folder in path.parents)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []
