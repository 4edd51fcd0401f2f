"""Has Linux refuse every write to some folders, by this process and by all that it starts."""

from __future__ import annotations

import ctypes
import os
import stat
import struct
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_SET_NO_NEW_PRIVS = 38
_FIRST_VERSION_WITH_TRUNCATE = 3
_FILE_RIGHTS = 1 << 1 | 1 << 14  # to write and to truncate
_FOLDER_RIGHTS = _FILE_RIGHTS | sum(1 << bit for bit in range(4, 14))  # to make, remove and move


def can_refuse_writes() -> bool:
    if sys.platform != "linux":
        return False
    return _system_call(_CREATE_RULESET, None, 0, 1) >= _FIRST_VERSION_WITH_TRUNCATE


def refuse_writes(protected: Sequence[str], writable: Sequence[str]) -> None:
    """Make the `protected` paths read-only for good, but for the `writable` ones within them.

    Landlock can only allow. So each neighbour of the way down to a protected path is allowed, and
    as a side effect nothing new can be made directly in the folders on that way.
    """
    if sys.platform != "linux":
        raise NotImplementedError
    ruleset = _checked(_system_call(_CREATE_RULESET, struct.pack("=Q", _FOLDER_RIGHTS), 8, 0))
    for path in [*_all_but(protected), *writable]:
        try:
            descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        except OSError:
            continue
        is_folder = stat.S_ISDIR(os.fstat(descriptor).st_mode)
        rule = struct.pack("=Qi", _FOLDER_RIGHTS if is_folder else _FILE_RIGHTS, descriptor)
        _system_call(_ADD_RULE, ruleset, 1, rule, 0)  # if this fails, the path stays read-only
        os.close(descriptor)
    _checked(ctypes.CDLL(None, use_errno=True).prctl(_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    _checked(_system_call(_RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)


def _all_but(protected: Sequence[str]) -> Iterator[str]:
    """The largest files and folders that neither hold a protected path nor lie in one."""
    paths = {Path(path) for path in protected}
    above: set[Path] = set()
    for path in paths:
        above.update(path.parents)
    for folder in above:
        if not paths.isdisjoint([folder, *folder.parents]) or not os.access(folder, os.R_OK):
            continue
        for entry in folder.iterdir():
            if entry not in above and entry not in paths:
                yield str(entry)


def _system_call(*arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    return int(ctypes.CDLL(None, use_errno=True).syscall(*words))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(f"Landlock failed: {os.strerror(ctypes.get_errno())}")
    return result
