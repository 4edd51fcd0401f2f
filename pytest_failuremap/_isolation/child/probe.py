"""A task that is known to be good. If it fails, the machine is at fault, not a repair."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from .channel import Channel

if TYPE_CHECKING:
    from .messages import RunnerSettings


def run(payload: "RunnerSettings", channel: Channel) -> None:
    """Import, allocate and write as any job may. Then try what the sandbox should refuse.

    Sends one event: how many bytes were written, and the `leaks`, which were not refused.
    """
    import colorsys  # noqa: F401 (a module that has to be read from disk)

    with open("probe", "w+b") as stream:
        stream.write(bytearray(4 << 20)[:2])
    leaks = []
    if payload["landlock"] and _succeeds(lambda: os.listdir("/proc/self")):
        leaks.append("files")
    if payload["seccomp"] and _succeeds(lambda: os.kill(os.getppid(), 0)):
        leaks.append("signals")
    channel.send({"written": os.path.getsize("probe"), "leaks": leaks})


def _succeeds(action: Callable[[], object]) -> bool:
    try:
        action()
    except OSError:
        return False
    return True
