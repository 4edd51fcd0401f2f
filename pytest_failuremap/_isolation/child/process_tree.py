"""Looks at the processes that run a job, and ends them. Looking needs Linux's /proc."""

import os
import sys
from collections.abc import Iterable

_SIGKILL = 9
_TASKKILL_SECONDS = 10
# Places in /proc/PID/stat, counted from the field after the process's name.
_STATE, _TIMES = 0, slice(11, 15)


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
    """Where there is no /proc, the processes seem to be asleep."""
    activity = Activity()
    pending = list(pids)
    while pending and sys.platform == "linux":
        folder = f"/proc/{pending.pop()}"
        try:
            ticks = sum(map(int, _status(folder)[_TIMES]))
            activity.processor_seconds += ticks / os.sysconf("SC_CLK_TCK")
            threads = os.listdir(f"{folder}/task")
        except OSError:  # it has just ended
            continue
        for thread in threads:
            try:
                state = _status(f"{folder}/task/{thread}")[_STATE]
                activity.wants_to_run |= state in (b"R", b"D")
                activity.is_stopped |= state in (b"T", b"t")
                pending += map(int, _read(f"{folder}/task/{thread}/children").split())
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
    """Look without reaping the child, so that its id stays ours until its group is killed."""
    return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None


def kill_group(pid: int) -> None:
    """End a child that has not been waited for, and whatever it started."""
    if not is_our_child(pid):
        return
    if sys.platform == "win32":
        _taskkill(pid)
        return
    for target in (-pid, pid):
        try:  # noqa: SIM105 (contextlib would be one more import in every child)
            os.kill(target, _SIGKILL)
        except (ProcessLookupError, PermissionError):
            pass


def _taskkill(pid: int) -> None:
    """This can fail or be missing, so the caller must also end the child itself."""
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
    pids = map(int, filter(str.isdigit, os.listdir("/proc")))
    return list(filter(is_our_child, pids))


def _status(folder: str) -> list[bytes]:
    """The fields of `stat` that follow the name, which may itself hold spaces and brackets."""
    fields = _read(f"{folder}/stat").rpartition(b")")[2].split()
    if not fields:
        raise ProcessLookupError(folder)
    return fields


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as stream:
        return stream.read()
