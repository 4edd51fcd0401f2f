"""Runs a command, and ends it with all that it started as soon as the parent asks or dies.

The child pytest cannot do this itself: the code under test may have left it in an endless loop.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from pytest_failuremap._isolation.child.process_tree import kill_group, kill_orphans

from .write_guard import refuse_writes

TYPE_CHECKING = False  # this process starts before each child pytest, so it spares itself `typing`
if TYPE_CHECKING:
    from typing import TypedDict

    class KeeperOrder(TypedDict):
        """The keeper's first argument, as JSON."""

        descriptors: list[int]
        """The open descriptors to hand on to the command."""
        read_only: list[str]
        """The paths that the operating system is to keep from writes."""
        writable: list[str]
        """The paths within those that stay writable."""


def main() -> None:
    """Run the command that follows the `KeeperOrder` in the arguments, and exit with its code."""
    order: KeeperOrder = json.loads(sys.argv[1])
    if sys.platform == "linux":
        from pytest_failuremap._isolation.child.linux import adopt_orphans

        adopt_orphans()
    if order["read_only"]:
        refuse_writes(order["read_only"], order["writable"])
    descriptors = order["descriptors"]
    process = subprocess.Popen(
        sys.argv[2:], stdin=subprocess.DEVNULL, pass_fds=descriptors, start_new_session=True
    )
    for descriptor in descriptors:
        os.close(descriptor)
    threading.Thread(target=_kill_when_told, args=[process.pid], daemon=True).start()
    code = _wait_for(process)
    _kill_what_is_left(process.pid)
    if code < 0:
        code = 128 - code  # signal N is 128 + N, as in a shell
    os._exit(code)


def _kill_when_told(pid: int) -> None:
    os.read(0, 1)  # returns when the parent writes, and also when it is gone
    kill_group(pid)


def _kill_what_is_left(group: int) -> None:
    """End what the tests left running. A group keeps its id for as long as it has a member."""
    if sys.platform == "win32":
        kill_group(group)
        return
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
    kill_orphans()


def _wait_for(process: subprocess.Popen[bytes]) -> int:
    """Wait until the process ends, and return its exit code."""
    if sys.platform != "linux":
        return process.wait()
    # Orphans are handed to us, and would linger as zombies if we waited only for our own child.
    while True:
        pid, status = os.wait()
        if pid == process.pid:
            return os.waitstatus_to_exitcode(status)
