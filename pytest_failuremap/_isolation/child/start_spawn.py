"""Starts each child as a new interpreter, where fork is missing or unsafe."""

import contextlib
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import IO, TYPE_CHECKING

from .process_tree import has_exited, kill_group
from .watch import Abandoned, Watch

if TYPE_CHECKING:
    from .messages import JobHeader, ServerSettings, SpawnedJob

_TICK_SECONDS = 0.01


class Spawning:
    """The `Starter` that spawns. The event `abandoned` is set when the client has gone."""

    def __init__(self, config: "ServerSettings", abandoned: threading.Event) -> None:
        self._memory = config["memory"]
        self._abandoned = abandoned
        self._command = [*config["launch"], f"{__package__}.lifecycle"]

    def prepare(self, job: "JobHeader", payload: bytes) -> bytes:
        return payload

    def run(self, job: "JobHeader", payload: bytes, scratch: str, watch: Watch) -> int:
        """Start an interpreter for the job, follow it to its end, and return its exit code."""
        pipe = subprocess.PIPE
        child = subprocess.Popen(
            self._command,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            cwd=scratch,
            start_new_session=sys.platform != "win32",
        )
        watch.clock.pids.append(child.pid)
        header: SpawnedJob = {**job, "memory": self._memory}
        request = json.dumps(header).encode() + b"\n" + payload
        is_over = threading.Event()
        # Windows cannot poll pipes, so each one gets a thread.
        threads = [
            _thread(_feed, child.stdin, request),
            _thread(_pump, child.stdout, watch.take_events, is_over),
            _thread(_pump, child.stderr, watch.take_output, is_over),
        ]
        try:
            for thread in threads:
                thread.start()
            while not _has_ended(child) and not watch.must_stop():
                if self._abandoned.wait(_TICK_SECONDS):
                    raise Abandoned
        finally:
            if child.returncode is None or sys.platform != "win32":
                kill_group(child.pid)
            child.kill()  # on Windows, `kill_group` can fail
            code = child.wait()
        for thread in threads:
            thread.join(timeout=1)  # an orphan may still hold a pipe open
        is_over.set()
        return code


def _thread(work: Callable[..., None], *arguments: object) -> threading.Thread:
    return threading.Thread(target=work, args=arguments, daemon=True)


def _has_ended(child: subprocess.Popen[bytes]) -> bool:
    if hasattr(os, "waitid"):
        return has_exited(child.pid)
    return child.poll() is not None


def _feed(stream: IO[bytes], data: bytes) -> None:
    """Write to a child's stdin and close it. The child may have ended already."""
    with contextlib.suppress(OSError), stream:
        stream.write(data)


def _pump(stream: IO[bytes], take: Callable[[bytes], None], is_over: threading.Event) -> None:
    """Pass on what comes until the job is over. After that it would spoil the answer."""
    with stream:
        while True:
            chunk = os.read(stream.fileno(), 1 << 16)
            if not chunk or is_over.is_set():
                return
            take(chunk)
