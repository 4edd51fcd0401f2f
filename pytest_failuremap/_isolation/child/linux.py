"""Landlock, seccomp and process controls, called through ctypes. Import this only on Linux."""

import ctypes
import errno
import os
import stat
import struct
from collections.abc import Callable
from functools import partial

from . import seccomp

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_SET_PDEATHSIG, _SET_SECCOMP, _SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 1, 22, 36, 38
_FILTER_MODE = 2
_SIGKILL = 9
_CAPABILITY_HEADER, _NO_CAPABILITIES = struct.pack("=Ii", 0x20080522, 0), bytes(24)

_WRITE_FILE, _READ_FILE, _READ_DIR = 1 << 1, 1 << 2, 1 << 3
_REMOVE_DIR, _REMOVE_FILE, _MAKE_DIR, _MAKE_FILE = 1 << 4, 1 << 5, 1 << 7, 1 << 8
_MAKE_SYMLINK, _REFER, _TRUNCATE = 1 << 12, 1 << 13, 1 << 14
_FILE_RIGHTS = _WRITE_FILE | _READ_FILE | _TRUNCATE
_SCRATCH_RIGHTS = (
    _FILE_RIGHTS | _READ_DIR | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _MAKE_SYMLINK
) | _REFER
# How many file system rights each Landlock version knows. Later ones add none that seccomp misses.
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15}

_libc = ctypes.CDLL(None, use_errno=True)
_syscall, _prctl = _libc.syscall, _libc.prctl
_syscall.argtypes = [ctypes.c_long, *[ctypes.c_void_p] * 4]
_prctl.argtypes = [ctypes.c_int, *[ctypes.c_void_p] * 4]
# Each child makes these calls. Without declared types, they touch far fewer of its pages.
_bare = ctypes.PyDLL(None, use_errno=True)
_bare_syscall, _bare_prctl = _bare.syscall, _bare.prctl

die_with_parent: Callable[[], object] = partial(_bare_prctl, _SET_PDEATHSIG, _SIGKILL)
"""Has the kernel kill this process when its parent ends."""


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("steps", ctypes.c_void_p))


def landlock_version() -> int:
    """0 where the kernel has no Landlock, or has it turned off."""
    return max(int(_syscall(_CREATE_RULESET, 0, 0, 1, 0)), 0)


def has_seccomp() -> bool:
    # A kernel that takes filters gets as far as finding that this one has no address.
    _prctl(_SET_SECCOMP, _FILTER_MODE, 0, 0, 0)
    return ctypes.get_errno() == errno.EFAULT and seccomp.is_supported_processor()


def adopt_orphans() -> None:
    _prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


class Sandbox:
    """Built once in the server, so that a child needs only a few system calls to enter it."""

    def __init__(self, landlock: int, use_seccomp: bool) -> None:
        self._landlock = landlock
        steps = seccomp.assemble() if use_seccomp else b""
        self._steps = ctypes.create_string_buffer(steps, len(steps))
        self._program = bytes(_Program(len(steps) // 8, ctypes.addressof(self._steps)))
        self._words = memoryview(self._steps).cast("B").cast("I") if steps else None
        self._pid_words = seccomp.pid_words(steps) if steps else []
        self._capset = seccomp.syscall_number("capset") if seccomp.is_supported_processor() else 0
        _checked("no_new_privs", _prctl(_SET_NO_NEW_PRIVS, 1, 0, 0, 0))

    def ruleset(self, readable: list[str], listable: list[str], writable: list[str]) -> int | None:
        """A descriptor for `enter`. Paths that do not exist are left out."""
        if not self._landlock:
            return None
        handled = (1 << _RIGHTS_BY_VERSION[min(self._landlock, 3)]) - 1
        ruleset = _checked(
            "Landlock", _syscall(_CREATE_RULESET, struct.pack("=Q", handled), 8, 0, 0)
        )
        grants = (
            (readable, _READ_FILE | _READ_DIR),
            (listable, _READ_DIR),
            (writable, _SCRATCH_RIGHTS),
        )
        for paths, rights in grants:
            for path in paths:
                _grant(ruleset, path, rights & handled)
        return ruleset

    def enter(self, ruleset: int | None) -> None:
        """Give up root's powers, and put this process under the file rules and the filter."""
        if self._capset:
            _checked("capset", _bare_syscall(self._capset, _CAPABILITY_HEADER, _NO_CAPABILITIES))
        if ruleset is not None:
            _checked("Landlock", _bare_syscall(_RESTRICT_SELF, ruleset, 0))
        if self._words is not None:
            for position in self._pid_words:
                self._words[position] = os.getpid()
            _checked("seccomp", _bare_prctl(_SET_SECCOMP, _FILTER_MODE, self._program))


def _grant(ruleset: int, path: str, rights: int) -> None:
    try:
        target = os.open(path, os.O_PATH)
    except OSError:
        return
    try:
        if not stat.S_ISDIR(os.fstat(target).st_mode):
            rights &= _FILE_RIGHTS
        if rights:
            rule = struct.pack("=Qi", rights, target)
            _checked("Landlock", _syscall(_ADD_RULE, ruleset, 1, rule, 0))
    finally:
        os.close(target)


def _checked(what: str, result: int) -> int:
    if result < 0:
        raise OSError(f"{what} failed: {os.strerror(ctypes.get_errno())}")
    return result
