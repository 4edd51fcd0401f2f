"""A temporary folder that the next run removes if this one is killed."""

from __future__ import annotations

import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from .child.scratch import remove

PREFIX = "failuremap-scratch-"


class ScratchFolder:
    """A new temporary folder, at `path`. Making one also removes those that killed runs left.

    It holds a lock for as long as it is in use. The system frees the lock if the process dies.
    """

    def __init__(self) -> None:
        temporary = Path(tempfile.gettempdir()).resolve()
        for folder in temporary.glob(f"{PREFIX}*"):
            with suppress(OSError):  # it is in use, or is another user's
                _remove_if_abandoned(folder)
        while True:
            self.path = Path(tempfile.mkdtemp(prefix=PREFIX, dir=temporary))
            # Until it is locked, another run may take it for abandoned. Then make a new one.
            with suppress(BlockingIOError, FileNotFoundError):
                self._lock = _lock(self.path)
                if self.path.exists():
                    # In case the temporary folder lies within the checkout.
                    (self.path / ".gitignore").write_text("*\n", encoding="ascii")
                    return
                os.close(self._lock)

    def close(self) -> None:
        """Remove the folder."""
        os.close(self._lock)
        with suppress(OSError):  # the next run tries again
            _remove_if_abandoned(self.path)


def _remove_if_abandoned(folder: Path) -> None:
    """Remove a scratch folder. Raises OSError instead if a process holds its lock."""
    if folder.is_symlink():
        return
    lock = _lock(folder)
    if sys.platform == "win32":  # its lock is an open file, which would keep the folder in place
        os.close(lock)
        remove(str(folder))
        return
    try:
        remove(str(folder))
    finally:
        os.close(lock)


def _lock(folder: Path) -> int:
    """Lock a folder, and return the descriptor that holds the lock. Raises OSError if taken."""
    if sys.platform == "win32":
        # Windows deletes this file when its last descriptor is closed.
        return os.open(folder / "lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
