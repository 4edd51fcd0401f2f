"""Has Linux refuse every write to some folders, by this process and by all that it starts."""

from __future__ import annotations

import ctypes
import os
import stat
import struct
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

# The numbers of Landlock's system calls.
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446

_ASK_FOR_VERSION = 1  # a flag of `_CREATE_RULESET`
_PATH_BENEATH = 1  # the type of a rule that covers a path with all below it
_SET_NO_NEW_PRIVS = 38  # an option of `prctl`, without which Landlock needs privileges
_FIRST_VERSION_WITH_TRUNCATE = 3
_FILE_RIGHTS = 1 << 1 | 1 << 14  # to write and to truncate
_FOLDER_RIGHTS = _FILE_RIGHTS | sum(1 << bit for bit in range(4, 14))  # to make, remove and move


def can_refuse_writes() -> bool:
    """Whether this is Linux, with a Landlock that is new enough to refuse every kind of write."""
    if sys.platform != "linux":
        return False
    version = _system_call(_CREATE_RULESET, None, 0, _ASK_FOR_VERSION)
    return version >= _FIRST_VERSION_WITH_TRUNCATE


def refuse_writes(protected: Sequence[str], writable: Sequence[str]) -> None:
    """Make the `protected` paths read-only for good, but for the `writable` ones within them.

    Landlock can only allow. So each neighbour of the way down to a protected path is allowed, and
    as a side effect nothing new can be made directly in the folders on that way.
    """
    if sys.platform != "linux":
        raise NotImplementedError
    handled_rights = struct.pack("=Q", _FOLDER_RIGHTS)
    ruleset = _checked(_system_call(_CREATE_RULESET, handled_rights, len(handled_rights), 0))
    for path in [*_all_but(protected), *writable]:
        try:
            descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        except OSError:
            continue
        is_folder = stat.S_ISDIR(os.fstat(descriptor).st_mode)
        rights = _FOLDER_RIGHTS if is_folder else _FILE_RIGHTS
        rule = struct.pack("=Qi", rights, descriptor)
        # If this fails, the path stays read-only.
        _system_call(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
        os.close(descriptor)
    _checked(ctypes.CDLL(None, use_errno=True).prctl(_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    _checked(_system_call(_RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)


def _all_but(protected: Sequence[str]) -> Iterator[str]:
    """Yield the largest files and folders that neither hold a protected path nor lie in one."""
    paths = {Path(path) for path in protected}
    above: set[Path] = set()
    for path in paths:
        above.update(path.parents)
    for folder in above:
        is_protected = not paths.isdisjoint([folder, *folder.parents])
        if is_protected or not os.access(folder, os.R_OK):
            continue
        for entry in folder.iterdir():
            if entry not in above and entry not in paths:
                yield str(entry)


def _system_call(*arguments: int | bytes | None) -> int:
    """Make the system call whose number comes first. The result is negative if it fails."""
    c_arguments: list[object] = []
    for argument in arguments:
        if isinstance(argument, int):
            c_arguments.append(ctypes.c_long(argument))
        else:
            c_arguments.append(argument)
    return int(ctypes.CDLL(None, use_errno=True).syscall(*c_arguments))


def _checked(result: int) -> int:
    """Return a system call's result, or raise OSError if it failed."""
    if result < 0:
        raise OSError(f"Landlock failed: {os.strerror(ctypes.get_errno())}")
    return result
