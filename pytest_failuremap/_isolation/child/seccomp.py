"""The sandbox's system call filter: an allow-list, assembled as classic BPF.

Bindings need libseccomp on the machine, and a child must run on the standard library alone.
"""

import errno
import os
import struct
import sys
from collections.abc import Iterable

from .syscalls import ALLOWED, SPECIAL

# Each processor's column in the tables, and its AUDIT_ARCH value.
_PROCESSORS = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_LOAD_CONSTANT, _SHIFT_LEFT_BY_SPARE, _SHIFT_RIGHT = 0x00, 0x6C, 0x74
_TO_SPARE, _FROM_SPARE, _IF_ANY_BIT, _JUMP = 0x07, 0x87, 0x45, 0x05
_ALLOW, _KILL, _ERRNO = 0x7FFF0000, 0x80000000, 0x00050000
_DENY = _ERRNO | errno.EPERM
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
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
    return os.uname().machine in _PROCESSORS and sys.maxsize > 2**32


def syscall_number(name: str) -> int:
    return SPECIAL[name][_PROCESSORS[os.uname().machine][0]]


def assemble() -> bytes:
    """The filter, to be finished by writing the process's id at each of `pid_words`."""
    column, architecture = _PROCESSORS[os.uname().machine]
    special = {
        # Its flags are out of a filter's sight; on ENOSYS the C library falls back to clone.
        "clone3": [_step(_RETURN, _ERRNO | errno.ENOSYS)],
        "clone": _only_with(0, (_CLONE_THREAD,), mask=_CLONE_THREAD),
        # A process that stopped itself would look like one that was stopped from outside.
        "kill": [*_never_with(1, _STOP_SIGNALS), *_only_with(0, (_OWN_PID,))],
        "tgkill": [*_never_with(2, _STOP_SIGNALS), *_only_with(0, (_OWN_PID,))],
        "prlimit64": _only_with(0, (0,)),
        "fcntl": _only_with(1, _FCNTL_COMMANDS),
        "ioctl": _only_with(1, _IOCTL_REQUESTS),
        # asyncio wakes itself through a pair. A datagram pair could address other sockets.
        "socketpair": _only_with(1, (_SOCK_STREAM,), mask=0xF),
    }
    steps = [
        _step(_LOAD, _ARCHITECTURE),
        _step(_IF_EQUAL, architecture, then=1),
        _step(_RETURN, _KILL),
    ]
    # The kernel tries a new filter out on every call, as far as the first use of the spare
    # register. So installing it is quickest with these steps first.
    numbers = (row[column] for row in ALLOWED.values())
    steps += _always_allowed(number for number in numbers if number is not None)
    steps.append(_step(_LOAD, _NUMBER))
    for name, rule in special.items():
        steps += [_step(_IF_EQUAL, syscall_number(name), otherwise=len(rule)), *rule]
    return b"".join([*steps, _step(_RETURN, _DENY)])


def pid_words(program: bytes) -> list[int]:
    """Positions in the filter, counted in words of four bytes."""
    return [at for at, word in enumerate(memoryview(program).cast("I")) if word == _OWN_PID]


def _step(code: int, value: int, *, then: int = 0, otherwise: int = 0) -> bytes:
    """One instruction. For a test, `then` and `otherwise` say how many to jump over."""
    return struct.pack("=HBBI", code, then, otherwise, value)


def _only_with(index: int, values: tuple[int, ...], mask: int = _ALL_BITS) -> list[bytes]:
    """Allow a call only if the low half of one argument, masked, is among `values`."""
    return [
        _step(_LOAD, _FIRST_ARGUMENT + 8 * index),
        _step(_AND, mask),
        *(_step(_IF_EQUAL, value, then=len(values) - i) for i, value in enumerate(values)),
        _step(_RETURN, _DENY),
        _step(_RETURN, _ALLOW),
    ]


def _never_with(index: int, values: range) -> list[bytes]:
    """Deny a call if the low half of one argument is in `values`, or else go on."""
    return [
        _step(_LOAD, _FIRST_ARGUMENT + 8 * index),
        _step(_IF_AT_LEAST, values.stop, then=2),
        _step(_IF_AT_LEAST, values.start, otherwise=1),
        _step(_RETURN, _DENY),
    ]


def _always_allowed(numbers: Iterable[int]) -> list[bytes]:
    """Allow a call if its number is among these, or else go on.

    They are kept as masks of 32 calls each, since every child pays for compiling every step.
    """
    masks: dict[int, int] = {}
    for number in numbers:
        group, bit = divmod(number, 32)
        masks[group] = masks.get(group, 0) | 1 << bit
    # Leave the call's bit in the spare register, and its group in the main one.
    steps = [
        _step(_LOAD, _NUMBER),
        _step(_AND, 31),
        _step(_TO_SPARE, 0),
        _step(_LOAD_CONSTANT, 1),
        _step(_SHIFT_LEFT_BY_SPARE, 0),
        _step(_TO_SPARE, 0),
        _step(_LOAD, _NUMBER),
        _step(_SHIFT_RIGHT, 5),
    ]
    for position, (group, mask) in enumerate(masks.items(), 1):
        to_end = 3 * (len(masks) - position)
        steps += [
            _step(_IF_EQUAL, group, otherwise=2),
            _step(_FROM_SPARE, 0),
            _step(_IF_ANY_BIT, mask, then=to_end + 1, otherwise=to_end),
        ]
    return [*steps, _step(_JUMP, 1), _step(_RETURN, _ALLOW)]
