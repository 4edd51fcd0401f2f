"""Compares a project's module with a copy of it: an installed one, or its cached bytecode."""

from __future__ import annotations

import marshal
import os
import struct
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import MAGIC_NUMBER, cache_from_source
from pathlib import Path

from .script import compile_unrun

_WRITTEN_BY_THE_BUILD = "_version.py"
_CODE_SUFFIXES = (".py", ".pyc", *EXTENSION_SUFFIXES)


def is_same_file(one: Path, other: Path) -> bool:
    """Whether two paths lead to one place, through any links."""
    return one == other or os.path.realpath(one) == os.path.realpath(other)


def first_difference(own: Path, copy: Path) -> Path | None:
    """The project's file that a loaded module is out of step with: its source, or package data."""
    if copy.name.endswith(tuple(EXTENSION_SUFFIXES)):
        # Machine code cannot be compared, but its source may have been installed beside it.
        copy = copy.with_name(copy.name.partition(".")[0] + ".py")
        if not copy.is_file():
            return None
    if own.name != _WRITTEN_BY_THE_BUILD and not _has_same_lines(own, copy):
        return own
    if own.name == "__init__.py":
        return _first_different_data(own.parent, copy.parent)
    return None


def _first_different_data(own: Path, copy: Path) -> Path | None:
    """A file that only one side has is no difference, as a build adds some and drops others."""
    for file in sorted(copy.rglob("*")):
        ours = own / file.relative_to(copy)
        is_data = not file.name.endswith(_CODE_SUFFIXES) and ours.is_file()
        if is_data and not _has_same_lines(ours, file):
            return ours
    return None


def _has_same_lines(one: Path, other: Path) -> bool:
    if not (os.path.isfile(one) and os.path.isfile(other)):
        return False
    return one.read_bytes().splitlines() == other.read_bytes().splitlines()


def stale_bytecode(source: Path) -> Path | None:
    """The cache of `source`, if an import runs it and it holds other code.

    Python compares only the size and the second of the last change, which a quick edit can keep.
    """
    cache = Path(cache_from_source(str(source), optimization=""))
    try:
        status = source.stat()
        if cache.stat().st_mtime_ns > status.st_ctime_ns:  # it was written after the last change
            return None
        cached, text = cache.read_bytes(), source.read_bytes()
    except OSError:
        return None
    header = MAGIC_NUMBER + struct.pack("<III", 0, int(status.st_mtime) % 2**32, status.st_size)
    if not cached.startswith(header):
        return None
    return None if marshal.loads(cached[len(header) :]) == compile_unrun(text) else cache
