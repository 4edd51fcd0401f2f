"""Looks at the processes that run a job, and ends them. Looking needs Linux's /proc."""

import os
import sys
from collections.abc import Iterable

_SIGKILL = 9
_TASKKILL_SECONDS = 10
# Places in /proc/PID/stat, counted from the field after the process's name.
_STATE = 0
_TIMES = slice(11, 15)  # in user and kernel mode, for the process and for its ended children
_RUNNING_STATES = (b"R", b"D")
_STOPPED_STATES = (b"T", b"t")


class Activity:
    """What some processes and all their descendants are doing at one moment."""

    def __init__(self) -> None:
        self.processor_seconds = 0.0
        """The total so far, with that of the descendants that they have waited for."""
        self.wants_to_run = False
        """A thread is running, or is waiting for a core or for the disk."""
        self.is_stopped = False
        """A signal or a debugger has stopped one of them."""


def activity_of(pids: Iterable[int]) -> Activity:
    """Look at these processes and their descendants. Without /proc, they seem to be asleep."""
    activity = Activity()
    pending = list(pids)
    while pending and sys.platform == "linux":
        folder = f"/proc/{pending.pop()}"
        try:
            ticks = sum(int(field) for field in _status(folder)[_TIMES])
            activity.processor_seconds += ticks / os.sysconf("SC_CLK_TCK")
            threads = os.listdir(f"{folder}/task")
        except OSError:  # it has just ended
            continue
        for thread in threads:
            try:
                state = _status(f"{folder}/task/{thread}")[_STATE]
                activity.wants_to_run |= state in _RUNNING_STATES
                activity.is_stopped |= state in _STOPPED_STATES
                children = _read(f"{folder}/task/{thread}/children").split()
                pending += [int(child) for child in children]
            except OSError:
                continue
    return activity


def is_our_child(pid: int) -> bool:
    """Whether we started or adopted this process, and have not yet waited for it.

    Ask before sending a signal. Any other id may be another process's by now, and to `kill`, 0 and
    -1 stand for whole sets of processes.
    """
    if pid <= 1:
        return False
    if not hasattr(os, "waitid"):  # Windows, and macOS before Python 3.13, cannot tell
        return True
    try:
        has_exited(pid)
    except ChildProcessError:
        return False
    return True


def has_exited(pid: int) -> bool:
    """Whether a child has ended. We do not reap it, so that its id stays ours to signal."""
    return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None


def kill_group(pid: int) -> None:
    """End a child that has not been waited for, and whatever it started."""
    if not is_our_child(pid):
        return
    if sys.platform == "win32":
        _taskkill(pid)
        return
    for target in (-pid, pid):  # its group, and then itself in case it is not in that
        try:  # noqa: SIM105 (contextlib would be one more import in every child)
            os.kill(target, _SIGKILL)
        except (ProcessLookupError, PermissionError):
            pass


def _taskkill(pid: int) -> None:
    """End a tree of processes on Windows. This can fail, so the caller must also end the child."""
    import contextlib
    import subprocess

    command = ["taskkill", "/F", "/T", "/PID", str(pid)]
    nowhere = subprocess.DEVNULL
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(
            command, stdin=nowhere, stdout=nowhere, stderr=nowhere, timeout=_TASKKILL_SECONDS
        )


def kill_orphans() -> None:
    """End descendants that left the child's group. Linux hands them to us."""
    while sys.platform == "linux":
        try:
            reaped, _ = os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:  # we have no child left
            return
        if reaped:
            continue
        orphans = _children()
        if not orphans:
            return
        for pid in orphans:
            kill_group(pid)
        os.waitpid(orphans[0], 0)


def _children() -> list[int]:
    """List the processes that we started or adopted, and have not yet waited for."""
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    return [pid for pid in pids if is_our_child(pid)]


def _status(folder: str) -> list[bytes]:
    """Return the fields of `stat` after the name, which may itself hold spaces and brackets."""
    fields = _read(f"{folder}/stat").rpartition(b")")[2].split()
    if not fields:
        raise ProcessLookupError(folder)
    return fields


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as stream:
        return stream.read()
