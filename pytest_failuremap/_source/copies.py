"""Compares a project's module with a copy of it: an installed one, or its cached bytecode."""

from __future__ import annotations

import marshal
import os
import struct
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import MAGIC_NUMBER, cache_from_source
from pathlib import Path

from .script import compile_unrun

_WRITTEN_BY_THE_BUILD = "_version.py"
"""The one module that may differ in a copy."""
_CODE_SUFFIXES = (".py", ".pyc", *EXTENSION_SUFFIXES)

_Copy = Path | zipfile.Path


def is_same_file(one: Path, other: Path) -> bool:
    """Whether two paths lead to one place, through any links."""
    return one == other or os.path.realpath(one) == os.path.realpath(other)


def first_difference(own: Path, loaded: Path) -> Path | None:
    """Compare the project's module `own` with the copy that was `loaded`.

    Return the project's first file that differs: the module itself, or for a package one of its
    data files. None if there is no difference.
    """
    name = loaded.name
    with _opened_folder(loaded.parent) as folder:
        if name.endswith(tuple(EXTENSION_SUFFIXES)):
            # Machine code cannot be compared, but its source may have been installed beside it.
            name = name.partition(".")[0] + ".py"
            if not (folder / name).is_file():
                return None
        if own.name != _WRITTEN_BY_THE_BUILD and not _has_same_lines(own, folder / name):
            return own
        if own.name == "__init__.py":
            return _first_different_data(own.parent, folder)
        return None


@contextmanager
def _opened_folder(folder: Path) -> Iterator[_Copy]:
    """Open a folder for reading, though it may be inside a zip file or an egg."""
    archive = _file_on_the_way_to(folder)
    if archive is None or not zipfile.is_zipfile(archive):
        yield folder
        return
    with zipfile.ZipFile(archive) as opened:
        inside = "".join(f"{part}/" for part in folder.relative_to(archive).parts)
        yield zipfile.Path(opened, inside)


def _file_on_the_way_to(folder: Path) -> Path | None:
    """Return the file that a path leads into, such as the `a.zip` of `a.zip/shop`, or None."""
    for path in (folder, *folder.parents):
        if os.path.isfile(path):
            return path
    return None


def _first_different_data(own: Path, copy: _Copy) -> Path | None:
    """Return the first data file under `own` that differs in the copy, or None.

    A file that only one side has is no difference, as a build adds some and drops others.
    """
    entries: list[_Copy] = list(copy.iterdir())
    for entry in sorted(entries, key=str):
        ours = own / entry.name
        is_data = ours.is_file() and not entry.name.endswith(_CODE_SUFFIXES)
        if is_data and not _has_same_lines(ours, entry):
            return ours
        if entry.is_dir() and ours.is_dir():
            differing = _first_different_data(ours, entry)
            if differing:
                return differing
    return None


def _has_same_lines(own: Path, copy: _Copy) -> bool:
    """Whether both files exist, and are the same but for their line ends."""
    if not (os.path.isfile(own) and copy.is_file()):
        return False
    return own.read_bytes().splitlines() == copy.read_bytes().splitlines()


def stale_bytecode(source: Path) -> Path | None:
    """Return the `.pyc` file of `source`, if an import runs it and it holds other code. Else None.

    Python trusts it if the source's size and time of change, in whole seconds, are as it recorded.
    A quick edit can leave both the same.
    """
    cache = Path(cache_from_source(str(source), optimization=""))
    try:
        status = source.stat()
        if cache.stat().st_mtime_ns > status.st_ctime_ns:  # it was written after the last change
            return None
        cached = cache.read_bytes()
        text = source.read_bytes()
    except OSError:
        return None
    # Python uses a cache only if its header has the source's time and size.
    header = MAGIC_NUMBER + struct.pack("<III", 0, int(status.st_mtime) % 2**32, status.st_size)
    if not cached.startswith(header):
        return None
    cached_code = marshal.loads(cached.removeprefix(header))
    return None if cached_code == compile_unrun(text) else cache
