"""Runs jobs in isolated processes, through a pool of servers. pytest itself never forks."""

from __future__ import annotations

import contextlib
import json
import os
import site
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._worker import scratch
from .errors import HarnessError
from .isolation import Isolation
from .readable import access_for
from .trace import Job, Trace, read_trace

_LAUNCH = str(Path(__file__).parent.parent / "_worker" / "launch.py")
# An interpreter may not start without these.
_INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME")
_CLEAN = {
    "PATH": os.defpath,
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "PYTHONUTF8": "1",
    # Pools of threads and arenas reserve address space by the core, which the memory cap counts.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "2",
}


def spare_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return cores - 1


class Runner:
    """Safe to call from several threads: each call has a server to itself."""

    def __init__(
        self,
        isolation: Isolation,
        timeout: float,
        memory: int | None,
        hash_seed: int = 0,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._isolation = isolation
        self._timeout = timeout
        self._config = {
            "fork": isolation.fork,
            "landlock": isolation.landlock,
            "seccomp": isolation.seccomp,
            "timeout": timeout,
            "memory": memory,
            "clean": environment is None,
        }
        self._environment = {
            **(_clean_environment() if environment is None else environment),
            "PYTHONHASHSEED": str(hash_seed),
        }
        self._requests: dict[tuple[str, tuple[str, ...]], bytes] = {}
        self._idle: list[_Server] = []
        self._servers: set[_Server] = set()
        self._lock = threading.Lock()
        self._probe_lock = threading.Lock()
        self._probe_fault: str | None = None
        self._closed = False

    def run(self, job: Job) -> Trace:
        """Raises HarnessError if the machine cannot run a job that is known to be good."""
        with self._probe_lock:
            if self._probe_fault is None:
                self._probe_fault = self._probe(job.import_roots)
        if self._probe_fault:
            raise HarnessError(self._probe_fault)
        return self._run(job)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            servers, self._servers, self._idle = self._servers, set(), []
        for server in servers:
            server.stop()

    def _probe(self, import_roots: tuple[str, ...]) -> str:
        try:
            trace = self._run(Job("probe", self._config, import_roots))
        except HarnessError as error:
            fault = str(error)
        else:
            if trace.events == [{"written": 2, "leaks": []}]:
                return ""
            last_line = trace.output.decode(errors="replace").strip().rpartition("\n")[2]
            fault = f"it {trace.detail or f'reported {trace.events}'} {last_line}".strip()
        return (
            f"a known-good probe failed at isolation {self._isolation.level} ({fault}). "
            "Raise the time or memory limit, or try another isolation level."
        )

    def _run(self, job: Job) -> Trace:
        request = self._request(job) + json.dumps(job.payload).encode() + b"\n"
        server = self._take_server()
        try:
            answer = server.ask(request)
        except BaseException:
            with self._lock:
                self._servers.discard(server)
            server.stop()
            raise
        with self._lock:
            self._idle.append(server)
        return read_trace(*answer, self._timeout)

    def _request(self, job: Job) -> bytes:
        key = (job.task, job.import_roots)
        if key not in self._requests:
            access = access_for(job.import_roots) if self._isolation.landlock else None
            groups = (access.readable, access.listable) if access else ((), ())
            # One string, so that the server can look its ruleset up without taking it apart.
            paths = "\0\0".join("\0".join(group) for group in groups)
            header = {"task": job.task, "import_roots": job.import_roots, "access": paths}
            self._requests[key] = json.dumps(header).encode() + b"\n"
        return self._requests[key]

    def _take_server(self) -> _Server:
        with self._lock:
            if self._closed:
                raise HarnessError("the run has been stopped")
            if self._idle:
                return self._idle.pop()
            server = _Server(self._config, self._environment)
            self._servers.add(server)
            return server


class _Server:
    def __init__(self, config: Mapping[str, Any], environment: Mapping[str, str]) -> None:
        launch = [sys.executable, "-u", "-B", _LAUNCH]
        try:
            self._base = os.path.join(tempfile.gettempdir(), f"failuremap-{os.urandom(8).hex()}")
            config = {**config, "base": self._base, "client": os.getpid(), "launch": launch}
            # In a session of its own, Ctrl-C misses it and it lives to clean up after us.
            self._process = subprocess.Popen(
                [*launch, "server", json.dumps(config)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            raise HarnessError(f"the fork server did not start: {error}") from None
        self._stopping = threading.Lock()

    def ask(self, request: bytes) -> tuple[int, str, bytes, bytes]:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests is not None
        assert answers is not None
        with contextlib.suppress(OSError, ValueError):
            requests.write(request)
            requests.flush()
            code, stopped, sent_size, output_size = json.loads(answers.readline())
            sent, output = answers.read(sent_size), answers.read(output_size)
            if (len(sent), len(output)) == (sent_size, output_size):
                return code, stopped, sent, output
        raise HarnessError(f"the fork server stopped: {self.stop()}")

    def stop(self) -> str:
        """Returns the server's last words. Closing its input makes it end its child and leave."""
        process = self._process
        assert process.stdin is not None
        assert process.stdout is not None
        assert process.stderr is not None
        with self._stopping:
            if process.stderr.closed:
                return "the run has been stopped"
            with contextlib.suppress(OSError):
                process.stdin.close()
            process.stdout.close()
            try:
                process.wait(timeout=10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            with process.stderr:
                words = process.stderr.read().decode(errors="replace").strip()
            with contextlib.suppress(OSError):
                scratch.remove(self._base)
            return words.rpartition("\n")[2] or f"exit code {process.returncode}"


def _clean_environment() -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    user_site = {"PYTHONUSERBASE": site.getuserbase()} if site.ENABLE_USER_SITE else {}
    return {**_CLEAN, **inherited, **(user_site or {"PYTHONNOUSERSITE": "1"})}
