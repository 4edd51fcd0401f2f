"""The parent's view of one child: its deadline, what it has sent, and how it ended."""

import os
import sys
import time

from .channel import BEAT, OUTPUT_BREAK

OUTPUT_BYTES = 1 << 20
EVENT_BYTES = 256 << 20
_START_SECONDS = 60.0


class Abandoned(BaseException):
    """Whoever asked for this run has gone."""


class Watch:
    def __init__(self, timeout: float) -> None:
        self.events = bytearray()
        self.output = bytearray()
        self.stopped = ""
        """Why the parent ended the child, if it did: `timeout` or `flood`."""
        self._timeout = timeout
        # A slow start is the machine's doing, so the child's own time starts at its first beat.
        self._deadline = time.monotonic() + max(timeout, _START_SECONDS)

    def take_events(self, chunk: bytes) -> None:
        if len(self.events) > EVENT_BYTES:
            self.stopped = "flood"
            return
        self.events += chunk
        if BEAT in chunk:
            self._deadline = time.monotonic() + self._timeout

    def take_output(self, chunk: bytes) -> None:
        room = OUTPUT_BYTES - len(self.output)
        if room > 0:
            self.output += chunk[:room]
        elif room > -OUTPUT_BYTES:  # later breaks still tell which check printed what was kept
            self.output += OUTPUT_BREAK * chunk.count(OUTPUT_BREAK)

    def seconds_left(self) -> float:
        """0 once the child must be stopped."""
        left = self._deadline - time.monotonic()
        if left <= 0 and not self.stopped:
            self.stopped = "timeout"
        return 0 if self.stopped else left


def kill_group(pid: int) -> None:
    """End a child that has not been waited for, and whatever it started."""
    if sys.platform == "win32":
        import subprocess

        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
        return
    for target in (-pid, pid):
        try:  # noqa: SIM105 (contextlib would be one more import in every child)
            os.kill(target, 9)
        except (ProcessLookupError, PermissionError):
            pass


def kill_orphans() -> None:
    """End descendants that left the child's group. Linux hands them to us."""
    while sys.platform == "linux":
        try:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
        except ChildProcessError:
            return
        orphans = _children()
        if not orphans:
            return
        for pid in orphans:
            kill_group(pid)
        os.waitpid(orphans[0], 0)


def _children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as stream:
                if int(stream.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(name))
        except (OSError, IndexError):
            continue
    return found
