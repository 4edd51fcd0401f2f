"""Landlock, seccomp and process controls, called through ctypes. Import this only on Linux."""

import ctypes
import errno
import os
import stat
import struct
from collections.abc import Callable
from functools import partial

from . import seccomp

# Landlock's system calls, and their options.
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_ASK_FOR_VERSION = 1
_RULE_PATH_BENEATH = 1

# Options of `prctl`, and their arguments.
_SET_PDEATHSIG = 1
_SET_SECCOMP = 22
_SET_CHILD_SUBREAPER = 36
_SET_NO_NEW_PRIVS = 38
_FILTER_MODE = 2
_SIGKILL = 9

# The arguments of `capset`: version 3 of its layout for this process, and sets that are all empty.
_CAPABILITY_HEADER = struct.pack("=Ii", 0x20080522, 0)
_NO_CAPABILITIES = bytes(24)

# Landlock's rights in the file system.
_WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
_READ_DIR = 1 << 3
_REMOVE_DIR = 1 << 4
_REMOVE_FILE = 1 << 5
_MAKE_DIR = 1 << 7
_MAKE_FILE = 1 << 8
_MAKE_SYMLINK = 1 << 12
_REFER = 1 << 13
_TRUNCATE = 1 << 14
_FILE_RIGHTS = _WRITE_FILE | _READ_FILE | _TRUNCATE
_SCRATCH_RIGHTS = (
    _FILE_RIGHTS | _READ_DIR | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _MAKE_SYMLINK
) | _REFER
# How many file system rights each Landlock version knows. Later ones add none that seccomp misses.
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15}

_libc = ctypes.CDLL(None, use_errno=True)
_syscall = _libc.syscall
_prctl = _libc.prctl
_syscall.argtypes = [ctypes.c_long, *[ctypes.c_void_p] * 4]
_prctl.argtypes = [ctypes.c_int, *[ctypes.c_void_p] * 4]
# Each child makes these calls. Without declared types, they touch far fewer of its pages.
_bare = ctypes.PyDLL(None, use_errno=True)
_bare_syscall = _bare.syscall
_bare_prctl = _bare.prctl

die_with_parent: Callable[[], object] = partial(_bare_prctl, _SET_PDEATHSIG, _SIGKILL)
"""Has the kernel kill this process when its parent ends."""


class _Program(ctypes.Structure):
    """The kernel's `sock_fprog`: a filter's number of instructions, and their address."""

    _fields_ = (("length", ctypes.c_ushort), ("steps", ctypes.c_void_p))


def landlock_version() -> int:
    """Return the kernel's version of Landlock, or 0 if it has none or has it turned off."""
    return max(int(_syscall(_CREATE_RULESET, 0, 0, _ASK_FOR_VERSION, 0)), 0)


def has_seccomp() -> bool:
    """Whether the kernel takes system call filters, and we have one for this processor."""
    # Offer a filter at address 0. A kernel that takes filters tries to read it, and says EFAULT.
    _prctl(_SET_SECCOMP, _FILTER_MODE, 0, 0, 0)
    return ctypes.get_errno() == errno.EFAULT and seccomp.is_supported_processor()


def adopt_orphans() -> None:
    """Become the parent of any descendant whose own parent ends, so that we can end it too."""
    _prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


class Sandbox:
    """Limits a process's files with Landlock, and its system calls with seccomp.

    It is built once in the server, so that a child needs only a few system calls to enter it.
    """

    def __init__(self, landlock: int, use_seccomp: bool) -> None:
        self._landlock = landlock
        steps = seccomp.assemble() if use_seccomp else b""
        self._steps = ctypes.create_string_buffer(steps, len(steps))
        step_count = len(steps) // seccomp.STEP_BYTES
        self._program = bytes(_Program(step_count, ctypes.addressof(self._steps)))
        self._words: memoryview | None = None
        """The filter as words of four bytes, in which a child fills in its id. None without one."""
        self._pid_words: list[int] = []
        if steps:
            self._words = memoryview(self._steps).cast("B").cast("I")
            self._pid_words = seccomp.pid_words(steps)
        self._capset = 0
        """The number of that system call, or 0 on a processor that we do not know."""
        if seccomp.is_supported_processor():
            self._capset = seccomp.syscall_number("capset")
        # Landlock and seccomp need this. It stays set on the server, and each child inherits it.
        _checked("no_new_privs", _prctl(_SET_NO_NEW_PRIVS, 1, 0, 0, 0))

    def ruleset(self, readable: list[str], listable: list[str], writable: list[str]) -> int | None:
        """Make the file rules for `enter`, and return their descriptor. None without Landlock.

        Paths that do not exist are left out.
        """
        if not self._landlock:
            return None
        right_count = _RIGHTS_BY_VERSION[min(self._landlock, 3)]
        handled = (1 << right_count) - 1  # every right is denied unless a rule grants it
        attributes = struct.pack("=Q", handled)
        ruleset = _checked("Landlock", _syscall(_CREATE_RULESET, attributes, len(attributes), 0, 0))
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
    """Add a rule that gives these rights to a file, or to a folder and all that is in it."""
    try:
        target = os.open(path, os.O_PATH)
    except OSError:
        return
    try:
        if not stat.S_ISDIR(os.fstat(target).st_mode):
            rights &= _FILE_RIGHTS
        if rights:
            rule = struct.pack("=Qi", rights, target)
            _checked("Landlock", _syscall(_ADD_RULE, ruleset, _RULE_PATH_BENEATH, rule, 0))
    finally:
        os.close(target)


def _checked(what: str, result: int) -> int:
    """Return the result of a C call, or raise OSError if that is negative."""
    if result < 0:
        raise OSError(f"{what} failed: {os.strerror(ctypes.get_errno())}")
    return result
