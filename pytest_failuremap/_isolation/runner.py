"""Runs jobs in isolated processes, through a pool of servers. pytest itself never forks."""

from __future__ import annotations

import json
import os
import sys
import threading
from collections.abc import Generator, Mapping, Sequence
from contextlib import nullcontext

from pytest_failuremap._model.errors import HarnessError

from .companion import Companion
from .job import Answer, Job, JobOutput, last_line, read_job_output
from .levels import Isolation
from .read_rules import access_for
from .server_client import Server

# A server holds all of an exchange's payloads, which so count against each child's memory cap.
_EXCHANGE_BYTES = 1 << 16


def spare_cores() -> int:
    """How many cores this process may use besides its own."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0)) - 1
    return (os.cpu_count() or 1) - 1


class JobRunner:
    """Runs each job in a fresh process. Get one from `JobRunnerFactory`.

    It is safe to call from several threads: each call has a server to itself.
    """

    def __init__(
        self,
        isolation: Isolation,
        environment: Mapping[str, str],
        timeout: float,
        memory: int | None = None,
        *,
        has_own_home: bool = False,
        companion: Companion | None = None,
        jobs: int | None = None,
    ) -> None:
        """With `has_own_home`, a job's home and temporary folder are its scratch folder. Past
        `jobs` calls at once, a call waits its turn."""
        self._turn = threading.Semaphore(jobs) if jobs else nullcontext()
        self._companion = companion if isolation.fork else None
        self._isolation = isolation
        self._environment = environment
        self._timeout = timeout
        self._config = {
            "fork": isolation.fork,
            "landlock": isolation.landlock,
            "seccomp": isolation.seccomp,
            "timeout": timeout,
            "memory": memory,
            "own_home": has_own_home,
        }
        self._headers: dict[tuple[str, tuple[str, ...], float | None, bool], bytes] = {}
        self._idle: dict[Server, int] = {}
        """Each with the thread that last used it."""
        self._servers: set[Server] = set()
        self._lock = threading.Lock()
        self._probe_lock = threading.Lock()
        self._probe_fault: str | None = None
        self._closed = False

    def run(self, job: Job) -> JobOutput:
        self.probe(job.import_roots)
        return self._run(job)

    def run_each(self, jobs: Sequence[Job]) -> Generator[list[JobOutput]]:
        """Run jobs in turn, each in a process of its own, with few exchanges with a server.

        Yields their outputs in order, as many at a time as have come. No output waits for a slow
        job after it. Close the generator to give up the rest.
        """
        self.probe(jobs[0].import_roots)
        group: list[tuple[Job, bytes]] = []
        size = 0
        for job in jobs:
            payload = json.dumps(job.payload).encode()
            if group and size + len(payload) > _EXCHANGE_BYTES:
                yield from self._exchange(group)
                group, size = [], 0
            group.append((job, payload))
            size += len(payload)
        yield from self._exchange(group)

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
            server.ask_to_stop()  # so that they all clear up at the same time
        for server in servers:
            server.stop()

    def _probe(self, import_roots: tuple[str, ...]) -> str:
        try:
            trace = self._run(Job(f"{__package__}.child.probe", self._config, import_roots))
        except HarnessError as error:
            fault = str(error)
        else:
            if trace.events == [{"written": 2, "leaks": []}]:
                return ""
            how = trace.detail or f"reported {trace.events}"
            fault = f"it {how} {last_line(trace.output)}".strip()
        return (
            f"a known-good probe failed at isolation {self._isolation.level} ({fault}). "
            "Raise the time or memory limit, or try another isolation level."
        )

    def _run(self, job: Job) -> JobOutput:
        [[output]] = self._exchange([(job, json.dumps(job.payload).encode())])
        return output

    def _exchange(self, group: Sequence[tuple[Job, bytes]]) -> Generator[list[JobOutput]]:
        jobs, payloads = zip(*group, strict=True)
        headers = b"[" + b",".join(map(self._header, jobs)) + b"]"
        with self._turn:
            server = self._take_server()
            try:
                server.send(b"\n".join([headers, *payloads, b""]))
                answers = server.receive()
                while len(answers) < len(jobs):
                    yield self._outputs(jobs, answers)
                    jobs, answers = jobs[len(answers) :], server.receive()
            except BaseException:
                self._retire(server)
                raise
            self._give_back(server)
        yield self._outputs(jobs, answers)

    def _outputs(self, jobs: Sequence[Job], answers: Sequence[Answer]) -> list[JobOutput]:
        pairs = zip(jobs, answers, strict=False)
        return [read_job_output(answer, job.timeout or self._timeout) for job, answer in pairs]

    def _give_back(self, server: Server) -> None:
        if server.is_sound:
            with self._lock:
                self._idle[server] = threading.get_ident()
        else:
            self._retire(server)

    def _retire(self, server: Server) -> None:
        with self._lock:
            self._servers.discard(server)
        server.stop()

    def _header(self, job: Job) -> bytes:
        """What the server needs to know of a job, apart from its payload."""
        key = (job.task, job.import_roots, job.timeout, job.uses_companion)
        if key not in self._headers:
            access = access_for(job.import_roots) if self._isolation.landlock else None
            groups = (access.readable, access.listable) if access else ((), ())
            # One string, so that the server can look its ruleset up without taking it apart.
            paths = "\0\0".join("\0".join(group) for group in groups)
            header = {
                "task": job.task,
                "import_roots": job.import_roots,
                "access": paths,
                "timeout": job.timeout or self._timeout,
                "uses_companion": job.uses_companion,
            }
            self._headers[key] = json.dumps(header).encode()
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
            server = Server(self._config, self._environment, self._companion)
            self._servers.add(server)
            return server
