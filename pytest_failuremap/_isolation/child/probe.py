"""A task that is known to be good. If it fails, the machine is at fault, not a repair."""

import os
from typing import Any

from .channel import Channel


def run(payload: dict[str, Any], channel: Channel) -> None:
    import colorsys  # noqa: F401 (a module that has to be read from disk)

    with open("probe", "w+b") as stream:
        stream.write(bytearray(4 << 20)[:2])
    leaks = []
    if payload["landlock"] and _succeeds(lambda: os.listdir("/proc/self")):
        leaks.append("files")
    if payload["seccomp"] and _succeeds(lambda: os.kill(os.getppid(), 0)):
        leaks.append("signals")
    channel.send({"written": os.path.getsize("probe"), "leaks": leaks})


def _succeeds(action: Any) -> bool:
    try:
        action()
    except OSError:
        return False
    return True
