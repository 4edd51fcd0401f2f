"""Copies and deletes single files, as cheaply as the file system allows."""

from __future__ import annotations

import glob
import os
import shutil
import sys
from contextlib import suppress

from pytest_failuremap._isolation.child.scratch import remove

_BLOCK_BYTES = 512
_SMALL_BYTES = 1 << 20
_CHUNK_BYTES = 1 << 20
_FICLONE = 0x40049409  # Linux's `ioctl` that clones a file


def bytes_stored(status: os.stat_result) -> int:
    """Return how much of a file is on disk, which for a sparse one is less than its size."""
    if sys.platform == "win32":
        return status.st_size
    return min(status.st_size, status.st_blocks * _BLOCK_BYTES)


def copy_file(source: str, target: str) -> None:
    """Copy a file with its mode and times. A large one is cloned, or else keeps its holes."""
    status = os.stat(source)
    if status.st_size < _SMALL_BYTES:
        shutil.copyfile(source, target)
    elif not _clone(source, target):
        if bytes_stored(status) < status.st_size:
            _copy_with_holes(source, target, status.st_size)
        else:
            shutil.copyfile(source, target)
    os.chmod(target, status.st_mode)
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def _clone(source: str, target: str) -> bool:
    """Make a copy that shares its blocks until either is written. False if that cannot be done."""
    if sys.platform == "darwin":
        import ctypes

        return not ctypes.CDLL(None).clonefile(os.fsencode(source), os.fsencode(target), 0)
    if sys.platform == "linux":
        import fcntl

        with open(source, "rb") as original, open(target, "wb") as clone, suppress(OSError):
            fcntl.ioctl(clone, _FICLONE, original.fileno())
            return True
    return False


def _copy_with_holes(source: str, target: str, size: int) -> None:
    """Copy only the parts of a sparse file that hold data."""
    with open(source, "rb", buffering=0) as original, open(target, "wb") as copy:
        copy.truncate(size)
        position = 0
        while True:
            try:
                position = original.seek(position, os.SEEK_DATA)
            except OSError:  # only a hole is left
                return
            chunk = original.read(_CHUNK_BYTES)
            copy.seek(position)
            position += copy.write(chunk)


def delete(path: str) -> None:
    """Delete a folder, or a file with its bytecode, if it exists.

    Python would trust the bytecode for a new source of the same size, written in the same second.
    """
    if os.path.isdir(path) and not os.path.islink(path):
        remove(path)
        return
    folder, name = os.path.split(path)
    files = [path]
    if name.endswith(".py"):
        stem = os.path.join(folder, "__pycache__", name.removesuffix(".py"))
        files += glob.glob(f"{glob.escape(stem)}.*.pyc")
    for file in files:
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(file)
