"""Runs jobs in isolated processes, through a pool of servers. pytest itself never forks."""

from __future__ import annotations

import json
import os
import sys
import threading
from collections.abc import Generator, Mapping, Sequence
from contextlib import nullcontext

from pytest_failuremap._model.errors import HarnessError

from .child.messages import JobHeader, RunnerSettings
from .companion import Companion
from .job import Answer, Job, JobOutput, last_line, read_job_output
from .levels import Isolation
from .read_rules import Access, access_for
from .server_client import Server

# A server holds all the payloads of a request, and they count against each child's memory cap.
# So jobs are sent in groups of about this many bytes. An exchange is one request and its answers.
_EXCHANGE_BYTES = 1 << 16


def spare_cores() -> int:
    """Return how many cores this process may use besides its own."""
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
        """`timeout` is in seconds, and `memory` in megabytes.

        With `has_own_home`, a job's home and temporary folder are its scratch folder. Past `jobs`
        calls at once, a call waits its turn.
        """
        self._turn = threading.Semaphore(jobs) if jobs else nullcontext()
        self._companion = companion if isolation.fork else None
        self._isolation = isolation
        self._environment = environment
        self._timeout = timeout
        self._config: RunnerSettings = {
            "fork": isolation.fork,
            "landlock": isolation.landlock,
            "seccomp": isolation.seccomp,
            "timeout": timeout,
            "memory": memory,
            "own_home": has_own_home,
        }
        self._headers: dict[tuple[str, tuple[str, ...], float | None, bool], bytes] = {}
        """Each `JobHeader` that has been written, by the fields of a job that decide it."""
        self._idle: dict[Server, int] = {}
        """The servers that are not in use, each with the thread that last used it."""
        self._servers: set[Server] = set()
        self._lock = threading.Lock()
        self._probe_lock = threading.Lock()
        self._probe_fault: str | None = None
        """What went wrong with the probe. Empty if nothing did, and None until it has run."""
        self._closed = False

    def run(self, job: Job) -> JobOutput:
        """Run one job and wait for it. Raises HarnessError if the machine is at fault."""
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
        """Test that this machine can run a job at all, so that its faults are not blamed on code.

        The probe runs only at the first call. If it failed, every call raises HarnessError.
        """
        with self._probe_lock:
            if self._probe_fault is None:
                self._probe_fault = self._run_probe(import_roots)
        if self._probe_fault:
            raise HarnessError(self._probe_fault)

    def close(self) -> None:
        """End every server. A job that is still running, or comes later, raises HarnessError."""
        with self._lock:
            self._closed = True
            servers = self._servers
            self._servers = set()
            self._idle = {}
        for server in servers:
            server.ask_to_stop()  # so that they all clear up at the same time
        for server in servers:
            server.stop()

    def _run_probe(self, import_roots: tuple[str, ...]) -> str:
        """Run `child/probe.py`, and return the message for its failure. Empty if it passed."""
        try:
            output = self._run(Job(f"{__package__}.child.probe", self._config, import_roots))
        except HarnessError as error:
            fault = str(error)
        else:
            if output.events == [{"written": 2, "leaks": []}]:
                return ""
            how = output.detail or f"reported {output.events}"
            fault = f"it {how} {last_line(output.output)}".strip()
        return (
            f"a known-good probe failed at isolation {self._isolation.level} ({fault}). "
            "Raise the time or memory limit, or try another isolation level."
        )

    def _run(self, job: Job) -> JobOutput:
        payload = json.dumps(job.payload).encode()
        [outputs] = self._exchange([(job, payload)])
        return outputs[0]

    def _exchange(self, group: Sequence[tuple[Job, bytes]]) -> Generator[list[JobOutput]]:
        """Send jobs with their payloads to one server, and yield their outputs as they come."""
        unanswered = [job for job, _ in group]
        payloads = [payload for _, payload in group]
        headers = b"[" + b",".join([self._header(job) for job in unanswered]) + b"]"
        with self._turn:
            server = self._take_server()
            try:
                server.send(b"\n".join([headers, *payloads, b""]))
                answers = server.receive()
                while len(answers) < len(unanswered):
                    yield self._outputs(unanswered, answers)
                    unanswered = unanswered[len(answers) :]
                    answers = server.receive()
            except BaseException:  # it may still have answers to send, so it cannot be used again
                self._retire(server)
                raise
            self._give_back(server)
        # The server is given back first, since the caller may never ask for more after these.
        yield self._outputs(unanswered, answers)

    def _outputs(self, jobs: Sequence[Job], answers: Sequence[Answer]) -> list[JobOutput]:
        """Read the answers to the first of these jobs, as many as there are answers."""
        pairs = zip(jobs, answers, strict=False)
        return [read_job_output(answer, job.timeout or self._timeout) for job, answer in pairs]

    def _give_back(self, server: Server) -> None:
        """Make a server available for the next job, or end it if it cannot take one."""
        if server.is_sound:
            with self._lock:
                self._idle[server] = threading.get_ident()
        else:
            self._retire(server)

    def _retire(self, server: Server) -> None:
        """End a server, and take it out of the pool."""
        with self._lock:
            self._servers.discard(server)
        server.stop()

    def _header(self, job: Job) -> bytes:
        """Return the job's `JobHeader` as JSON. Jobs that differ only in payload share one."""
        key = (job.task, job.import_roots, job.timeout, job.uses_companion)
        if key not in self._headers:
            access = Access(readable=(), listable=())
            if self._isolation.landlock:
                access = access_for(job.import_roots)
            header: JobHeader = {
                "task": job.task,
                "import_roots": job.import_roots,
                "access": "\0".join(access.readable) + "\0\0" + "\0".join(access.listable),
                "timeout": job.timeout or self._timeout,
                "uses_companion": job.uses_companion,
            }
            self._headers[key] = json.dumps(header).encode()
        return self._headers[key]

    def _take_server(self) -> Server:
        """Take an idle server for this thread alone, or start a new one."""
        with self._lock:
            if self._closed:
                raise HarnessError("the run has been stopped")
            if self._idle:
                server = self._best_idle_server()
                del self._idle[server]
                return server
            server = Server(self._config, self._environment, self._companion)
            self._servers.add(server)
            return server

    def _best_idle_server(self) -> Server:
        """Choose a server that this thread used last, or else the one that was last given back."""
        for server, thread in self._idle.items():
            if thread == threading.get_ident():  # it may still have this case's script compiled
                return server
        return next(reversed(self._idle))
