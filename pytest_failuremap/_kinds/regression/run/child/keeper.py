"""Runs a command, and ends it with all that it started as soon as the parent asks or dies.

The child pytest cannot do this itself: the code under test may have left it in an endless loop.
"""

import os
import subprocess
import sys
import threading

from ....._isolation.child.process_tree import kill_group, kill_orphans


def main() -> None:
    """The arguments are a descriptor to hand on, or an empty word, and then the command."""
    descriptors = [int(sys.argv[1])] if sys.argv[1] else []
    if sys.platform == "linux":
        from ....._isolation.child.linux import adopt_orphans

        adopt_orphans()
    process = subprocess.Popen(
        sys.argv[2:], stdin=subprocess.DEVNULL, pass_fds=descriptors, start_new_session=True
    )
    for descriptor in descriptors:
        os.close(descriptor)
    threading.Thread(target=_kill_when_told, args=[process.pid], daemon=True).start()
    code = _wait_for(process)
    kill_group(process.pid)
    kill_orphans()
    os._exit(code if code >= 0 else 128 - code)


def _kill_when_told(pid: int) -> None:
    os.read(0, 1)  # returns when the parent writes, and also when it is gone
    kill_group(pid)


def _wait_for(process: "subprocess.Popen[bytes]") -> int:
    if sys.platform != "linux":
        return process.wait()
    # Orphans are handed to us, and would linger as zombies if we waited only for our own child.
    while True:
        pid, status = os.wait()
        if pid == process.pid:
            return os.waitstatus_to_exitcode(status)
