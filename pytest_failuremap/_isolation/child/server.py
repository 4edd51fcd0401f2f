"""The server: takes jobs on stdin, gives each a fresh process, and answers on stdout.

A request is a JSON line that lists jobs, and then a payload line for each, for its task. The answer
to a job is a JSON line that says how the child ended and gives the sizes of the two blocks after
it: the child's events and its output. Answers are sent together, but none waits for a slow job.
"""

import json
import os
import signal
import sys
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, Protocol

from . import scratch
from .process_tree import kill_orphans
from .watch import Abandoned, Watch

if TYPE_CHECKING:
    from .messages import JobHeader, ServerSettings

# How much of its answers the server may hold back, which counts against a child's memory cap.
_UNSENT_BYTES = 1 << 16
_PREPARED_TOGETHER = 12
_HOME_VARIABLES = ("HOME", "TMPDIR", "TEMP", "TMP", "USERPROFILE")


class Starter(Protocol):
    """A way of starting children: by forking, or as new interpreters."""

    def prepare(self, job: "JobHeader", payload: bytes) -> Any:
        """Turn a payload line into what `run` takes."""

    def run(self, job: "JobHeader", payload: Any, scratch: str, watch: Watch) -> int:
        """Run one child in the folder `scratch`. Return its exit code, negative for a signal."""


class JobServer:
    """Runs jobs one at a time, and clears up after each."""

    def __init__(self, config: "ServerSettings", starter: Starter) -> None:
        self._config = config
        self._starter = starter
        self._unsent = bytearray()
        self._use_scratch("scratch")

    def serve(self, lines: Iterator[bytes]) -> None:
        """Answer requests until their lines end."""
        for line in lines:
            jobs: list[JobHeader] = json.loads(line)
            payloads = list(islice(lines, len(jobs)))
            if len(payloads) < len(jobs):  # the client left in the middle of a request
                return
            for start in range(0, len(jobs), _PREPARED_TOGETHER):
                part = slice(start, start + _PREPARED_TOGETHER)
                self._answer_all(jobs[part], payloads[part])
            self._send_held()

    def _answer_all(self, jobs: "list[JobHeader]", payloads: list[bytes]) -> None:
        """Prepare the payloads of several jobs, and then run each job."""
        # Prepare all before any fork: after one, each page that we write costs a page fault again.
        prepared = []
        for job, payload in zip(jobs, payloads, strict=True):
            prepared.append(self._starter.prepare(job, payload))
        for job, arguments in zip(jobs, prepared, strict=True):
            self._answer(job, arguments)

    def _answer(self, job: "JobHeader", payload: Any) -> None:
        """Run one job and clear up after it. Send its answer, or hold it back if it is small.

        What is held is sent at the end of the request, or as soon as a later job proves slow.
        """
        watch = Watch(job["timeout"], when_slow=self._send_held)
        companion_pid = self._config["companion_pid"]
        if job["uses_companion"] and companion_pid is not None:
            watch.clock.pids.append(companion_pid)
        code = self._starter.run(job, payload, self._scratch, watch)
        kill_orphans()
        self._renew_scratch()

        events = watch.events
        output = watch.output
        header = [code, watch.stopped, watch.has_sent_signal, len(events), len(output)]
        self._unsent += json.dumps(header).encode() + b"\n"
        if len(self._unsent) + len(events) + len(output) <= _UNSENT_BYTES:
            self._unsent += events + output
        else:  # whole, so that the client never waits in the middle of an answer
            for block in (self._unsent, events, output):
                _send(block)

    def _send_held(self) -> None:
        """Send the answers that have been held back."""
        _send(self._unsent)

    def _renew_scratch(self) -> None:
        """See that the next child gets an empty folder."""
        try:
            scratch.renew(self._config["base"], self._scratch)
        except OSError:
            if self._config["fork"]:  # the next child must not find what this one left
                raise
            # Windows keeps a folder while a process that outlived the child still uses it.
            self._use_scratch(os.urandom(8).hex())

    def _use_scratch(self, name: str) -> None:
        """Make a folder of this name, for children to run in from now on."""
        self._scratch = os.path.join(self._config["base"], name)
        os.mkdir(self._scratch, 0o700)
        if self._config["own_home"]:
            os.environ.update(dict.fromkeys(_HOME_VARIABLES, self._scratch))


def main() -> None:
    """Serve until stdin closes or SIGTERM comes. The one argument is the settings, as JSON."""
    config: ServerSettings = json.loads(sys.argv.pop(1))
    signal.signal(signal.SIGTERM, _abandon)
    os.mkdir(config["base"], 0o700)
    try:
        if sys.platform == "linux":
            from . import linux

            linux.adopt_orphans()
        if config["fork"]:
            starter, lines = _forking(config)
        else:
            starter, lines = _spawning(config)
        JobServer(config, starter).serve(lines)
    except (Abandoned, BrokenPipeError):
        pass
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        kill_orphans()
        scratch.remove(config["base"])
    os._exit(0)


def _send(data: bytearray) -> None:
    """Write `data` to stdout, and leave it empty."""
    while data:
        written = os.write(1, data)
        del data[:written]


def _forking(config: "ServerSettings") -> tuple[Starter, Iterator[bytes]]:
    """Return the starter that forks, and the lines of the requests."""
    from .start_fork import Forking

    # A reader of our own leaves `sys.stdin` untouched and empty for the children.
    requests = open(0, "rb", closefd=False)  # noqa: SIM115
    return Forking(config), requests


def _spawning(config: "ServerSettings") -> tuple[Starter, Iterator[bytes]]:
    """Return the starter that spawns, and the lines of the requests.

    A thread reads the requests, to notice if they end while a job runs.
    """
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
    """Handle SIGTERM as if the client had gone."""
    raise Abandoned
