"""The socket that joins a server to its companion process, and that a job may borrow.

A companion is a second process that runs beside the server: see `_isolation/companion.py`.
"""

import os
import select
import signal

COMPANION_DESCRIPTOR = 5
"""Where a job with `uses_companion` finds the socket."""

RESET = b"r"
"""Tells the companion that the job has gone. It clears up, and answers with this same byte."""

_SECONDS_BEFORE_WAKING = 1


def move_clear(socket: int) -> int:
    """Give the socket a number above those that a child's own descriptors will take."""
    import fcntl  # not on Windows, where the names above are still imported

    moved = fcntl.fcntl(socket, fcntl.F_DUPFD, COMPANION_DESCRIPTOR + 1)
    os.close(socket)
    return moved


def reset(socket: int, pid: int) -> None:
    """Wait until the companion has cleared up after a job, and drop answers that were not read."""
    try:
        os.write(socket, RESET)
        while True:
            readable, _, _ = select.select([socket], [], [], _SECONDS_BEFORE_WAKING)
            if not readable:
                _wake(pid)
            elif os.read(socket, 16) in (RESET, b""):
                return
    except OSError:  # the next job will find that the companion has gone, and say so
        return


def _wake(pid: int) -> None:
    """Let the companion go on if a signal has stopped it, or we would wait for ever."""
    if pid > 1:  # to `kill`, 0 and -1 stand for whole sets of processes
        os.kill(pid, signal.SIGCONT)
