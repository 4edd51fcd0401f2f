"""Sorts the files that git ignores, of which the base can have no copy."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from functools import cache, cached_property, partial
from pathlib import Path

from pytest_failuremap._git.commands import is_ignored, working_files
from pytest_failuremap._node.lookup import needs_node

_BUILD_FOLDERS = frozenset({"build", "dist"})
_BUILD_ENDINGS = (".egg-info", ".dist-info", "_version.py", "_pb2.py")
_TYPESCRIPT = (".ts", ".mts", ".cts")


class IgnoredFiles:
    """Tells whether an ignored file is build output, was written by this run, or is neither."""

    def __init__(self, top: Path, started: float) -> None:
        """`started` is when the checks began to run, by `time.time`."""
        self._top = top
        self._started = started
        # Many contracts may read one file, and each question starts git.
        self.holds = cache(partial(is_ignored, top))
        """Tells whether git ignores a path."""

    def is_build_output(self, file: Path) -> bool:
        """Whether a file is in an ignored `build` or `dist`, or is named like `_version.py`."""
        real = Path(os.path.realpath(file))
        for path in (real, *real.parents):
            if path == self._top:
                break
            if path.name.endswith(_BUILD_ENDINGS):
                return True
            if path.name in _BUILD_FOLDERS and self.holds(path):
                return True
        return False

    def was_written_by_the_run(self, file: Path) -> bool:
        return file.exists() and self._started < file.stat().st_mtime <= time.time()

    def source_of(self, file: Path) -> Path | None:
        """Find the TypeScript file that an ignored JavaScript file was compiled from, if any.

        Of several with its name, that is the one whose folders are most like its own.
        """
        if not needs_node(file):
            return None
        namesakes = [source for source in self.versioned if source.stem == file.stem]
        sources = [source for source in namesakes if source.suffix in _TYPESCRIPT]
        return max(sources, key=partial(_likeness, file), default=None)

    @cached_property
    def versioned(self) -> list[Path]:
        """The working tree's files that git tracks, or that are new and not ignored."""
        return working_files(self._top)


def _likeness(one: Path, other: Path) -> tuple[int, int]:
    """Count the folders that two paths share at their ends, and then at their starts."""
    at_ends = _shared_start(one.parent.parts[::-1], other.parent.parts[::-1])
    return at_ends, _shared_start(one.parts, other.parts)


def _shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    """Count how many items two sequences begin with in common."""
    count = 0
    for item, other_item in zip(one, other, strict=False):
        if item != other_item:
            break
        count += 1
    return count
