"""Runs a command, and ends it with all that it started as soon as the parent asks or dies.

The child pytest cannot do this itself: the code under test may have left it in an endless loop.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from pytest_failuremap._isolation.child.process_tree import kill_group, kill_orphans

from .write_guard import refuse_writes


def main() -> None:
    """The first argument is JSON: the descriptors to hand on, and the paths to keep from writes.

    The others are the command.
    """
    order = json.loads(sys.argv[1])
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
    os._exit(code if code >= 0 else 128 - code)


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


def _wait_for(process: "subprocess.Popen[bytes]") -> int:
    if sys.platform != "linux":
        return process.wait()
    # Orphans are handed to us, and would linger as zombies if we waited only for our own child.
    while True:
        pid, status = os.wait()
        if pid == process.pid:
            return os.waitstatus_to_exitcode(status)
