"""Starts and ends our helper processes, each of which has a temporary folder of its own."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from .child import scratch

LAUNCH = (sys.executable, "-u", "-B", str(Path(__file__).parent / "child" / "launch.py"))
"""Followed by a module's full name, this command calls the module's `main`."""

_SECONDS_TO_STOP = 10


@contextlib.contextmanager
def exit_codes_kept() -> Iterator[None]:
    """Within this block, see that a subprocess's exit code is not lost.

    Where the host ignores SIGCHLD, the kernel discards exit codes and `subprocess` reports 0 for
    every one. Only the main thread can change that.
    """
    is_ignored = sys.platform != "win32" and signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN
    if not is_ignored or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)


def new_folder_name() -> str:
    """Choose a path for a helper's temporary folder. The helper makes it, and later removes it."""
    return os.path.join(tempfile.gettempdir(), f"failuremap-{os.urandom(8).hex()}")


def wait_and_clear(process: subprocess.Popen[bytes], folder: str) -> None:
    """Wait for a helper that was told to leave. If it will not, kill it and clear up for it."""
    if sys.platform != "win32":
        process.send_signal(signal.SIGCONT)  # a stopped process cannot leave
    try:
        process.wait(timeout=_SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    scratch.remove(folder)
