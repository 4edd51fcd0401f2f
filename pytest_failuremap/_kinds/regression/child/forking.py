"""Forks a child for each of the parent's requests, and tells whether that is safe. Linux only."""

from __future__ import annotations

import gc
import os
import signal
import sys
from contextlib import suppress

# The orders that the parent writes to the socket.
RUN = b"r"
LEAVE = b"l"


def fork_for_each_request(socket: int, *, has_request: bool = False) -> None:
    """Fork a child each time that the parent orders a run, and return only in that child.

    This process waits for the child, and writes its exit code to the socket. It exits on any other
    order.

    A child may call this in its turn, with `has_request` for its own request that is still to do.
    It then serves the socket until it is told to leave, while its parent waits for it.
    """
    if sys.platform == "win32":
        raise NotImplementedError
    gc.freeze()  # or each child's collector would touch, and so copy, all of this process's memory
    sys.stdout.flush()
    order = RUN if has_request else os.read(socket, 1)
    while order == RUN:
        child = os.fork()
        if child == 0:
            os.setpgid(0, 0)
            return
        _, status = os.waitpid(child, 0)
        code = os.waitstatus_to_exitcode(status)
        if code < 0:
            code = 128 - code  # signal N is 128 + N, as in a shell
        with suppress(OSError):
            os.killpg(child, signal.SIGKILL)  # whatever the tests left running
        os.write(socket, bytes([code]))
        order = os.read(socket, 1)
    os._exit(0)


def held_resources() -> set[str]:
    """Name this process's threads, open files and sockets. A fork would lose or share them."""
    resources = {f"thread {number}" for number in os.listdir("/proc/self/task")}
    for descriptor in os.listdir("/proc/self/fd"):
        with suppress(FileNotFoundError):  # the one that the listing itself used
            resources.add(os.readlink(f"/proc/self/fd/{descriptor}"))
    return resources - {os.devnull}
