"""Looks into the user's folders, to decide what to copy: their size, their links, their kind."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .file_copies import bytes_stored


class Bulk(NamedTuple):
    """An amount of things to copy."""

    size: int
    """In bytes."""
    files: int

    def exceeds(self, limit: Bulk) -> bool:
        return self.size > limit.size or self.files > limit.files


def repository_top(root: Path) -> Path:
    """Return the top of the checkout that holds the rootdir, or else the rootdir."""
    for folder in [root, *root.parents]:
        if (folder / ".git").exists():
            return folder
    return root


def is_within(path: str, folder: str) -> bool:
    """Whether the path is the folder or lies below it, going by its text alone."""
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def is_environment(folder: str) -> bool:
    """Whether it is a virtual environment, or one of conda's."""
    return any(os.path.exists(os.path.join(folder, name)) for name in ("pyvenv.cfg", "conda-meta"))


def measure(path: str, limit: Bulk) -> Bulk:
    """Count the bytes and files that a copy would take. Counting stops once past the limit."""
    size = files = 0
    waiting = [path]
    while waiting and size <= limit.size and files <= limit.files:
        path = waiting.pop()
        files += 1
        try:
            status = os.lstat(path)
            if not stat.S_ISDIR(status.st_mode):
                size += bytes_stored(status)
            elif not is_environment(path):
                waiting += [os.path.join(path, name) for name in os.listdir(path)]
        except OSError:
            continue
    return Bulk(size, files)


def reached_through(source: str) -> list[str]:
    """List a file or folder, and each one outside it that its links lead to, however indirectly."""
    reached = [source]
    waiting = [source]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as listing:
            for entry in listing:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                elif entry.is_symlink():
                    real = os.path.realpath(entry.path)
                    is_known = any(is_within(real, path) for path in reached)
                    if not is_known and not real.startswith("/dev/"):
                        reached.append(real)
                        waiting.append(real)
    return reached
