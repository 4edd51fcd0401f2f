"""The server: takes jobs on stdin, gives each a fresh process, and answers on stdout.

A request is a JSON line and then a payload line, for the task. An answer is a JSON
line that gives the sizes of the two blocks after it: the child's events and its output.
"""

import json
import os
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Any

from . import scratch
from .watch import Abandoned, Watch, kill_orphans

Start = Callable[[dict[str, Any], bytes, str, Watch], int]


def main() -> None:
    config = json.loads(sys.argv.pop(1))
    base = config["base"]
    signal.signal(signal.SIGTERM, _abandon)
    os.mkdir(base, 0o700)
    try:
        _serve(config, base)
    except (Abandoned, BrokenPipeError):
        pass
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        kill_orphans()
        scratch.remove(base)
    os._exit(0)


def _serve(config: dict[str, Any], base: str) -> None:
    if sys.platform == "linux":
        from . import linux

        linux.adopt_orphans()
    start, lines = _forking(config, base) if config["fork"] else _spawning(config)
    folder = os.path.join(base, "scratch")
    os.mkdir(folder, 0o700)
    if config["clean"]:
        os.environ.update(dict.fromkeys(("HOME", "TMPDIR", "TEMP", "TMP", "USERPROFILE"), folder))
    for line in lines:
        job, payload = json.loads(line), next(lines, None)
        if payload is None:
            return
        watch = Watch(config["timeout"])
        code = start(job, payload, folder, watch)
        kill_orphans()
        scratch.renew(base, folder)
        events, output = bytes(watch.events), bytes(watch.output)
        header = json.dumps([code, watch.stopped, len(events), len(output)]).encode()
        answer = memoryview(b"".join((header, b"\n", events, output)))
        while answer:
            answer = answer[os.write(1, answer) :]


def _forking(config: dict[str, Any], base: str) -> tuple[Start, Iterator[bytes]]:
    from .forking import Forking

    # A reader of our own leaves `sys.stdin` untouched and empty for the children.
    requests = open(0, "rb", closefd=False)  # noqa: SIM115
    return Forking(config, base).run, requests


def _spawning(config: dict[str, Any]) -> tuple[Start, Iterator[bytes]]:
    import queue
    import threading

    from .spawning import Spawning

    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    abandoned = threading.Event()

    def listen() -> None:
        for line in sys.stdin.buffer:
            lines.put(line)
        abandoned.set()
        lines.put(b"")

    threading.Thread(target=listen, daemon=True).start()
    return Spawning(config, abandoned).run, iter(lines.get, b"")


def _abandon(*_: object) -> None:
    raise Abandoned
