"""Runs jobs in isolated processes, through a pool of servers. pytest itself never forks."""

from __future__ import annotations

import json
import os
import site
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

from .._model.errors import HarnessError
from .job import Job, JobOutput, read_job_output
from .levels import Isolation
from .read_rules import access_for
from .server_client import Answer, Server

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
        nursery: Mapping[str, Any] | None = None,
        jobs: int | None = None,
    ) -> None:
        """`nursery` is for sealed judging: a repair's `import_roots`, `readable` and `listable`.
        Past `jobs` at once, a call waits its turn."""
        self._has_cores_to_spare = jobs is not None and 2 * jobs <= spare_cores() + 1
        self._turn = threading.Semaphore(jobs) if jobs else nullcontext()
        self._nursery = nursery if isolation.fork else None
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
        self._headers: dict[tuple[str, tuple[str, ...], bool], bytes] = {}
        self._idle: dict[Server, int] = {}
        """Each with the thread that last used it."""
        self._servers: set[Server] = set()
        self._lock = threading.Lock()
        self._probe_lock = threading.Lock()
        self._probe_fault: str | None = None
        self._closed = False

    def run(self, job: Job) -> JobOutput:
        return self.run_all([job])[0]

    def run_all(self, jobs: Sequence[Job]) -> list[JobOutput]:
        """In turn, each in a process of its own, but for the cost of one exchange with a server."""
        self.probe(jobs[0].import_roots)
        return self._run(jobs)

    def probe(self, import_roots: tuple[str, ...]) -> None:
        """Raises HarnessError if the machine cannot run a job that is known to be good."""
        with self._probe_lock:
            if self._probe_fault is None:
                self._probe_fault = self._probe(import_roots)
        if self._probe_fault:
            raise HarnessError(self._probe_fault)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            servers, self._servers, self._idle = self._servers, set(), {}
        for server in servers:
            server.stop()

    def _probe(self, import_roots: tuple[str, ...]) -> str:
        try:
            [trace] = self._run([Job(f"{__package__}.child.probe", self._config, import_roots)])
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

    def _run(self, jobs: Sequence[Job]) -> list[JobOutput]:
        headers = b"[" + b",".join(map(self._header, jobs)) + b"]"
        payloads = (json.dumps(job.payload).encode() for job in jobs)
        with self._turn:
            answers = self._ask(b"\n".join([headers, *payloads, b""]), len(jobs))
        return [read_job_output(*answer, self._timeout) for answer in answers]

    def _ask(self, request: bytes, count: int) -> list[Answer]:
        server = self._take_server()
        try:
            answers = server.ask(request, count)
        except BaseException:
            self._retire(server)
            raise
        if server.is_sound:
            with self._lock:
                self._idle[server] = threading.get_ident()
        else:
            self._retire(server)
        return answers

    def _retire(self, server: Server) -> None:
        with self._lock:
            self._servers.discard(server)
        server.stop()

    def _header(self, job: Job) -> bytes:
        settles = job.settles and self._has_cores_to_spare
        key = (job.task, job.import_roots, settles)
        if key not in self._headers:
            access = access_for(job.import_roots) if self._isolation.landlock else None
            groups = (access.readable, access.listable) if access else ((), ())
            # One string, so that the server can look its ruleset up without taking it apart.
            paths = "\0\0".join("\0".join(group) for group in groups)
            header = {"task": job.task, "import_roots": job.import_roots, "access": paths}
            self._headers[key] = json.dumps({**header, "settles": settles}).encode()
        return self._headers[key]

    def _take_server(self) -> Server:
        with self._lock:
            if self._closed:
                raise HarnessError("the run has been stopped")
            if self._idle:
                # Our last one may still have this case's script compiled.
                ours = (s for s, thread in self._idle.items() if thread == threading.get_ident())
                server = next(ours, next(reversed(self._idle)))
                del self._idle[server]
                return server
            server = Server(self._config, self._environment, self._nursery)
            self._servers.add(server)
            return server


def _clean_environment() -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    user_site = {"PYTHONUSERBASE": site.getuserbase()} if site.ENABLE_USER_SITE else {}
    return {**_CLEAN, **inherited, **(user_site or {"PYTHONNOUSERSITE": "1"})}
