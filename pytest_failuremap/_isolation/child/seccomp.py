"""The sandbox's system call filter: an allow-list, assembled as classic BPF.

Bindings need libseccomp on the machine, and a child must run on the standard library alone.
"""

import errno
import os
import struct
import sys

# System call numbers are given as (x86-64, AArch64), with None where a processor has no such call.
# fmt: off
# Calls that reach nothing outside the process, or only files, which Landlock governs. Landlock
# does not govern modes, owners, times or attributes, so the calls that change those are absent.
ALLOWED: dict[str, tuple[int, int | None]] = {
    "read": (0, 63), "write": (1, 64), "readv": (19, 65), "writev": (20, 66), "pread64": (17, 67),
    "pwrite64": (18, 68), "preadv": (295, 69), "pwritev": (296, 70), "lseek": (8, 62),
    "open": (2, None), "openat": (257, 56), "creat": (85, None), "close": (3, 57),
    "close_range": (436, 436), "dup": (32, 23), "dup2": (33, None), "dup3": (292, 24),
    "pipe": (22, None), "pipe2": (293, 59), "sendfile": (40, 71), "flock": (73, 32),
    "fsync": (74, 82), "fdatasync": (75, 83), "ftruncate": (77, 46), "fadvise64": (221, 223),
    "stat": (4, None), "fstat": (5, 80), "lstat": (6, None), "newfstatat": (262, 79),
    "statx": (332, 291), "statfs": (137, 43), "fstatfs": (138, 44), "access": (21, None),
    "faccessat": (269, 48), "faccessat2": (439, 439), "readlink": (89, None),
    "readlinkat": (267, 78), "getdents": (78, None), "getdents64": (217, 61), "getcwd": (79, 17),
    "chdir": (80, 49), "fchdir": (81, 50), "umask": (95, 166), "mkdir": (83, None),
    "mkdirat": (258, 34), "rmdir": (84, None), "unlink": (87, None), "unlinkat": (263, 35),
    "rename": (82, None), "renameat": (264, 38), "renameat2": (316, 276), "link": (86, None),
    "linkat": (265, 37), "symlink": (88, None), "symlinkat": (266, 36), "brk": (12, 214),
    "mmap": (9, 222), "munmap": (11, 215), "mremap": (25, 216), "mprotect": (10, 226),
    "madvise": (28, 233), "msync": (26, 227), "mincore": (27, 232), "membarrier": (324, 283),
    "rt_sigaction": (13, 134), "rt_sigprocmask": (14, 135), "rt_sigreturn": (15, 139),
    "rt_sigpending": (127, 136), "rt_sigsuspend": (130, 133), "rt_sigtimedwait": (128, 137),
    "sigaltstack": (131, 132), "restart_syscall": (219, 128), "pause": (34, None),
    "alarm": (37, None), "getitimer": (36, 102), "setitimer": (38, 103), "poll": (7, None),
    "ppoll": (271, 73), "select": (23, None), "pselect6": (270, 72), "epoll_create": (213, None),
    "epoll_create1": (291, 20), "epoll_ctl": (233, 21), "epoll_wait": (232, None),
    "epoll_pwait": (281, 22), "eventfd2": (290, 19), "sendto": (44, 206), "recvfrom": (45, 207),
    "getsockname": (51, 204), "getsockopt": (55, 209), "shutdown": (48, 210), "futex": (202, 98),
    "set_robust_list": (273, 99), "set_tid_address": (218, 96), "rseq": (334, 293),
    "sched_yield": (24, 124), "sched_getaffinity": (204, 123), "getcpu": (309, 168),
    "exit": (60, 93), "exit_group": (231, 94), "nanosleep": (35, 101),
    "clock_nanosleep": (230, 115), "clock_gettime": (228, 113), "clock_getres": (229, 114),
    "gettimeofday": (96, 169), "time": (201, None), "times": (100, 153), "getrusage": (98, 165),
    "getpid": (39, 172), "getppid": (110, 173), "gettid": (186, 178), "getpgrp": (111, None),
    "getuid": (102, 174), "geteuid": (107, 175), "getgid": (104, 176), "getegid": (108, 177),
    "getgroups": (115, 158), "getresuid": (118, 148), "getresgid": (120, 150),
    "recvmsg": (47, 212),
    "getrlimit": (97, 163), "getrandom": (318, 278), "uname": (63, 160), "sysinfo": (99, 179),
}

# Calls that the filter treats one by one, or that confinement itself needs.
SPECIAL: dict[str, tuple[int, int]] = {
    "clone": (56, 220), "clone3": (435, 435), "kill": (62, 129), "tgkill": (234, 131),
    "fcntl": (72, 25), "ioctl": (16, 29), "prlimit64": (302, 261), "socketpair": (53, 199),
    "capset": (126, 91),
}
# fmt: on

# Each processor's column in the tables, and its AUDIT_ARCH value.
_COLUMNS = {"x86_64": 0, "aarch64": 1}
_ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}

STEP_BYTES = 8
"""The size of one instruction."""

# The codes of instructions. They work on the main register, which `_LOAD` fills, and a spare one.
_LOAD = 0x20
_LOAD_CONSTANT = 0x00
_TO_SPARE = 0x07
_FROM_SPARE = 0x87
_AND = 0x54
_SHIFT_LEFT_BY_SPARE = 0x6C
_SHIFT_RIGHT = 0x74
_IF_ANY_BIT = 0x45
_IF_EQUAL = 0x15
_IF_AT_LEAST = 0x35
_JUMP = 0x05
_RETURN = 0x06

# What a filter may return.
_ALLOW = 0x7FFF0000
_KILL = 0x80000000
_ERRNO = 0x00050000
_DENY = _ERRNO | errno.EPERM

# Where `_LOAD` finds the facts of a system call.
_NUMBER = 0
_ARCHITECTURE = 4
_FIRST_ARGUMENT = 16

_ALL_BITS = 0xFFFFFFFF
_OWN_PID = 0x7EADBEEF  # stands in until the child knows its id

_CLONE_THREAD = 0x10000
_SOCK_STREAM = 1
_STOP_SIGNALS = range(19, 23)  # SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU
# Descriptor flags and locks, but not F_SETOWN, which would send signals to another process.
_FCNTL_COMMANDS = (0, 1, 2, 3, 4, 5, 6, 7, 1030)
# TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
_IOCTL_REQUESTS = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)


def is_supported_processor() -> bool:
    return os.uname().machine in _COLUMNS and sys.maxsize > 2**32


def syscall_number(name: str) -> int:
    """Return the number that a call in `SPECIAL` has on this processor."""
    column = _COLUMNS[os.uname().machine]
    return SPECIAL[name][column]


def assemble() -> bytes:
    """Build the filter. A child finishes it by writing its own id at each of `pid_words`."""
    machine = os.uname().machine
    steps = [
        _step(_LOAD, _ARCHITECTURE),
        _step(_IF_EQUAL, _ARCHITECTURES[machine], then=1),
        _step(_RETURN, _KILL),
    ]
    # The kernel tries a new filter out on every call, as far as the first use of the spare
    # register. So installing it is quickest with these steps first.
    numbers = [row[_COLUMNS[machine]] for row in ALLOWED.values()]
    steps += _always_allowed([number for number in numbers if number is not None])
    steps.append(_step(_LOAD, _NUMBER))
    for name, rule in _special_rules().items():
        steps.append(_step(_IF_EQUAL, syscall_number(name), otherwise=len(rule)))
        steps += rule
    steps.append(_step(_RETURN, _DENY))
    return b"".join(steps)


def _special_rules() -> dict[str, list[bytes]]:
    """Return the instructions for each call that the filter treats one by one, by its name."""
    return {
        # Its flags are out of a filter's sight; on ENOSYS the C library falls back to clone.
        "clone3": [_step(_RETURN, _ERRNO | errno.ENOSYS)],
        # New threads, but no new processes.
        "clone": _only_with(0, (_CLONE_THREAD,), mask=_CLONE_THREAD),
        # Signals only to itself, and none that stops it: that would look like a stop from outside.
        "kill": [*_never_with(1, _STOP_SIGNALS), *_only_with(0, (_OWN_PID,))],
        "tgkill": [*_never_with(2, _STOP_SIGNALS), *_only_with(0, (_OWN_PID,))],
        # Only its own limits: a process id of 0 stands for the caller.
        "prlimit64": _only_with(0, (0,)),
        "fcntl": _only_with(1, _FCNTL_COMMANDS),
        "ioctl": _only_with(1, _IOCTL_REQUESTS),
        # asyncio wakes itself through a pair. A datagram pair could address other sockets.
        "socketpair": _only_with(1, (_SOCK_STREAM,), mask=0xF),
    }


def pid_words(program: bytes) -> list[int]:
    """List where the filter needs the process's id, counting in words of four bytes."""
    return [at for at, word in enumerate(memoryview(program).cast("I")) if word == _OWN_PID]


def _step(code: int, value: int, *, then: int = 0, otherwise: int = 0) -> bytes:
    """Encode one instruction. For a test, `then` and `otherwise` say how many to jump over."""
    return struct.pack("=HBBI", code, then, otherwise, value)


def _only_with(index: int, values: tuple[int, ...], mask: int = _ALL_BITS) -> list[bytes]:
    """Allow a call if the low half of one argument, masked, is among `values`, or else deny it."""
    steps = [_step(_LOAD, _FIRST_ARGUMENT + 8 * index), _step(_AND, mask)]
    for position, value in enumerate(values):
        # A match jumps over the other tests and the denial.
        steps.append(_step(_IF_EQUAL, value, then=len(values) - position))
    return [*steps, _step(_RETURN, _DENY), _step(_RETURN, _ALLOW)]


def _never_with(index: int, values: range) -> list[bytes]:
    """Deny a call if the low half of one argument is in `values`, or else go on."""
    return [
        _step(_LOAD, _FIRST_ARGUMENT + 8 * index),
        _step(_IF_AT_LEAST, values.stop, then=2),
        _step(_IF_AT_LEAST, values.start, otherwise=1),
        _step(_RETURN, _DENY),
    ]


def _always_allowed(numbers: list[int]) -> list[bytes]:
    """Allow a call if its number is among these, or else go on.

    The numbers are kept as bit masks of 32 calls each, since the kernel compiles every step again
    for each child. A plain list makes a run of many small cases about 5% slower.
    """
    masks: dict[int, int] = {}
    for number in numbers:
        group, bit = divmod(number, 32)
        masks[group] = masks.get(group, 0) | (1 << bit)
    steps = [
        # Put the call's own bit in the spare register: 1 << (number % 32).
        _step(_LOAD, _NUMBER),
        _step(_AND, 31),
        _step(_TO_SPARE, 0),
        _step(_LOAD_CONSTANT, 1),
        _step(_SHIFT_LEFT_BY_SPARE, 0),
        _step(_TO_SPARE, 0),
        # Put its group in the main register: number // 32.
        _step(_LOAD, _NUMBER),
        _step(_SHIFT_RIGHT, 5),
    ]
    for position, (group, mask) in enumerate(masks.items(), 1):
        over_other_groups = 3 * (len(masks) - position)
        steps += [
            _step(_IF_EQUAL, group, otherwise=2),
            _step(_FROM_SPARE, 0),
            _step(_IF_ANY_BIT, mask, then=over_other_groups + 1, otherwise=over_other_groups),
        ]
    # A call that is not allowed lands on the jump, and so passes over the allowing.
    return [*steps, _step(_JUMP, 1), _step(_RETURN, _ALLOW)]
