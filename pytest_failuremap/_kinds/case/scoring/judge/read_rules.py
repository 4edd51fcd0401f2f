"""What a sealed repair may read: what any repair may, less everything that holds answers."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

from ....._isolation.installed import SITE_FOLDERS
from ....._isolation.read_rules import Access, access_for
from ....._model.errors import InputError
from ...repairs import REPAIRS_FOLDER


def sealed_access(
    import_roots: Iterable[str], case_files: Iterable[str], hidden: Iterable[str]
) -> Access:
    """`hidden` names more files and folders. Raises InputError if a case file would be open."""
    access = access_for(import_roots, exact=True)
    readable = dict.fromkeys(map(os.path.realpath, access.readable))
    for file in case_files:
        path = Path(os.path.realpath(file))
        if folder := next((p for p in (path, *path.parents) if str(p) in readable), None):
            raise InputError(
                f"cannot be sealed: it lies in {folder}, which a repair must read for its imports",
                "Move the cases out of that folder, or judge them the ordinary way with --no-seal.",
                place=file,
            )
    repairs = _repairs_among(access)
    secrets = set(map(os.path.realpath, (*hidden, *repairs)))
    secrets |= {os.path.realpath(e) for path in secrets for e in _entries(path) if e.is_symlink()}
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

    outside = (path for path in readable if secrets.isdisjoint(map(str, Path(path).parents)))
    kept = tuple(part for path in outside for part in without_secrets(path))
    return Access(kept, tuple(listable))


def _repairs_among(access: Access) -> Iterator[str]:
    """Every `repairs/` in the project's code: another corpus's may answer the same cases."""
    roots = set(map(Path, access.listable))
    for path in map(Path, access.readable):
        inside = list(takewhile(lambda folder: folder not in roots, (path, *path.parents)))
        if len(inside) > len(path.parents) or not SITE_FOLDERS.isdisjoint(path.parts):
            continue  # a library, which is none of the project's
        yield from (str(folder) for folder in inside if folder.name == REPAIRS_FOLDER)
        for folder, names, _ in os.walk(path):
            if REPAIRS_FOLDER in names:
                yield os.path.join(folder, REPAIRS_FOLDER)
    # One on the import path may be the project itself, so only its own files are closed.
    yield from (path for path in access.readable if _is_repair(Path(path)))


def _is_repair(path: Path) -> bool:
    return path.parent.name == REPAIRS_FOLDER and path.is_file()


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []
