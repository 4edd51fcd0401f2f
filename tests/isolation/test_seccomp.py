"""The assembled filter, run by a small interpreter, so that both processors' tables are checked."""

import errno
import os
import struct
from types import SimpleNamespace

import pytest

from pytest_failuremap._isolation.child import seccomp
from pytest_failuremap._isolation.child.seccomp import ALLOWED, SPECIAL

ALLOW, KILL = 0x7FFF0000, 0x80000000
DENY, MISSING = 0x50000 | errno.EPERM, 0x50000 | errno.ENOSYS
PID = 4321
X32_CALLS = 0x40000000


@pytest.fixture(params=[("x86_64", 0, 0xC000003E), ("aarch64", 1, 0xC00000B7)], ids=lambda p: p[0])
def processor(request, monkeypatch):
    machine, column, own_architecture = request.param
    with monkeypatch.context() as patch:
        patch.setattr(os, "uname", lambda: SimpleNamespace(machine=machine), raising=False)
        program = bytearray(seccomp.assemble())
    for position in seccomp.pid_words(program):
        struct.pack_into("=I", program, 4 * position, PID)
    steps = list(struct.iter_unpack("=HBBI", program))

    def verdict(number, first=7, second=999, architecture=own_architecture):
        words = {0: number, 4: architecture, 16: first, 24: second, 32: 9}
        at = value = spare = 0
        while True:
            code, then, otherwise, operand = steps[at]
            at += 1
            tests = {0x15: value == operand, 0x35: value >= operand, 0x45: value & operand}
            if code == 0x06:
                return operand
            if code in tests:
                at += then if tests[code] else otherwise
            elif code == 0x05:
                at += operand
            elif code == 0x07:
                spare = value
            elif code == 0x20:
                value = words[operand]
            elif code == 0x6C:
                value <<= spare
            elif code == 0x74:
                value >>= operand
            else:
                value = {0x00: operand, 0x54: value & operand, 0x87: spare}[code]

    return SimpleNamespace(verdict=verdict, column=column)


def test_only_the_listed_calls_are_allowed(processor):
    listed = {row[processor.column] for row in ALLOWED.values()} - {None}
    clone3 = SPECIAL["clone3"][processor.column]
    for number in [*range(1024), X32_CALLS, X32_CALLS + 1, 2**32 - 1]:
        wanted = ALLOW if number in listed else MISSING if number == clone3 else DENY
        assert processor.verdict(number) == wanted, number


def test_a_call_through_another_architecture_kills(processor):
    assert processor.verdict(ALLOWED["read"][processor.column], architecture=0x40000003) == KILL


@pytest.mark.parametrize(
    ("name", "allowed", "denied"),
    [
        ("clone", (0x3D0F00, 0), (0x1200011, 0)),  # a thread; a fork
        ("kill", (PID, 9), (PID + 1, 9)),
        ("kill", (PID, 18), (PID, 19)),  # SIGCONT; SIGSTOP
        ("kill", (PID, 23), (PID, 22)),  # SIGURG; SIGTTOU
        ("tgkill", (PID, PID), (1, PID)),
        ("prlimit64", (0, 7), (PID + 1, 7)),
        ("fcntl", (3, 1030), (3, 8)),  # F_DUPFD_CLOEXEC; F_SETOWN
        ("ioctl", (0, 0x5401), (0, 0x5412)),  # TCGETS; TIOCSTI
        ("socketpair", (1, 0x80001), (1, 0x80002)),  # a stream; datagrams
    ],
)
def test_some_calls_are_allowed_by_their_arguments(processor, name, allowed, denied):
    number = SPECIAL[name][processor.column]
    assert processor.verdict(number, *allowed) == ALLOW
    assert processor.verdict(number, *denied) == DENY
