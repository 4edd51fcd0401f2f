"""The server: takes jobs on stdin, gives each a fresh process, and answers on stdout.

A request is a JSON line that lists jobs, and then a payload line for each, for its task. The answer
to a job is a JSON line that gives the sizes of the two blocks after it: the child's events and its
output.
"""

import json
import os
import signal
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any, Protocol

from . import scratch
from .process_tree import kill_orphans
from .watch import Abandoned, Watch

# Whatever the server holds counts against the next child's memory cap.
_UNSENT_BYTES = 1 << 16


class Starter(Protocol):
    def prepare(self, job: dict[str, Any], payload: bytes) -> Any:
        """What `run` takes as the payload."""

    def run(self, job: dict[str, Any], payload: Any, scratch: str, watch: Watch) -> int:
        """Returns the child's exit code, negative for a signal."""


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
    starter, lines = _forking(config, base) if config["fork"] else _spawning(config)
    folder = os.path.join(base, "scratch")
    os.mkdir(folder, 0o700)
    if config["own_home"]:
        os.environ.update(dict.fromkeys(("HOME", "TMPDIR", "TEMP", "TMP", "USERPROFILE"), folder))

    def answer(job: dict[str, Any], payload: Any) -> bytes:
        watch = Watch(job["timeout"])
        if job["uses_companion"] and "companion_pid" in config:
            watch.clock.pids.append(config["companion_pid"])
        code = starter.run(job, payload, folder, watch)
        kill_orphans()
        scratch.renew(base, folder)
        events, output = bytes(watch.events), bytes(watch.output)
        header = json.dumps(
            [code, watch.stopped, watch.has_sent_signal, len(events), len(output)]
        ).encode()
        return b"".join((header, b"\n", events, output))

    for line in lines:
        jobs = json.loads(line)
        # All at once, since after each fork the server faults again on every page that it writes.
        payloads = list(map(starter.prepare, jobs, islice(lines, len(jobs))))
        if len(payloads) < len(jobs):
            return
        unsent = bytearray()
        for job, payload in zip(jobs, payloads, strict=True):
            unsent += answer(job, payload)
            if len(unsent) > _UNSENT_BYTES:
                _send(unsent)
        _send(unsent)


def _send(unsent: bytearray) -> None:
    while unsent:
        del unsent[: os.write(1, unsent)]


def _forking(config: dict[str, Any], base: str) -> tuple[Starter, Iterator[bytes]]:
    from .start_fork import Forking

    # A reader of our own leaves `sys.stdin` untouched and empty for the children.
    requests = open(0, "rb", closefd=False)  # noqa: SIM115
    return Forking(config, base), requests


def _spawning(config: dict[str, Any]) -> tuple[Starter, Iterator[bytes]]:
    import queue
    import threading

    from .start_spawn import Spawning

    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    abandoned = threading.Event()

    def listen() -> None:
        for line in sys.stdin.buffer:
            lines.put(line)
        abandoned.set()
        lines.put(b"")

    threading.Thread(target=listen, daemon=True).start()
    return Spawning(config, abandoned), iter(lines.get, b"")


def _abandon(*_: object) -> None:
    raise Abandoned
