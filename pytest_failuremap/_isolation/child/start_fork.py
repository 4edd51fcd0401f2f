"""Starts each child by forking the server, and confines it. Linux only."""

import _signal  # type: ignore[import-not-found]
import gc
import json
import os
import select
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

from . import companion_socket
from .channel import Channel
from .companion_socket import COMPANION_DESCRIPTOR
from .confinement import Confinement
from .lifecycle import find_task, perform
from .process_tree import has_exited, kill_group
from .watch import Abandoned, Watch

if TYPE_CHECKING:
    from .messages import JobHeader, ServerSettings

# The descriptors at which a child has its two pipes.
_EVENTS = 3
_OUTPUT = 4
_REQUESTS = 0  # the server's stdin, which closes when the client goes
_CHUNK = 1 << 16  # as much as a pipe holds
# Most children are done within this time. Not waking for each of their writes is much cheaper.
_QUIET_MILLISECONDS = 5
_RULESETS_KEPT = 64
# The server has no deadline or memory cap, so it looks only into payloads that are small.
_PREPARED_BYTES = 20_000


class Forking:
    """The `Starter` that forks. It keeps what children share: imported tasks and file rules."""

    def __init__(self, config: "ServerSettings") -> None:
        self._confinement = Confinement(config)
        self._client = config["client"]
        self._base = config["base"]
        self._rulesets: dict[str, int] = {}
        self._tasks: dict[str, ModuleType] = {}
        self._null = os.open(os.devnull, os.O_RDONLY)
        self._descriptor_limit = min(os.sysconf("SC_OPEN_MAX"), 4 * _RULESETS_KEPT)
        self._companion: int | None = None
        self._companion_pid = config["companion_pid"] or 0
        if config["companion"] is not None:
            self._companion = companion_socket.move_clear(config["companion"])

    def prepare(self, job: "JobHeader", payload: bytes) -> Any:
        """Parse a payload, let the task's `prepare` see it before the fork, and return it parsed.

        A large payload, or one for a task with no `prepare`, is returned as the bytes that came.
        """
        task = self._task(job["task"])
        if not hasattr(task, "prepare") or len(payload) > _PREPARED_BYTES:
            return payload
        arguments = json.loads(payload)
        task.prepare(arguments)
        return arguments

    def run(self, job: "JobHeader", payload: Any, scratch: str, watch: Watch) -> int:
        """Fork a child for the job, follow it to its end, and return its exit code."""
        task = self._task(job["task"])
        ruleset = self._ruleset(job["access"])
        companion = self._companion if job["uses_companion"] else None
        events, child_events = os.pipe()
        output, child_output = os.pipe()
        try:
            pid = os.fork()
            if pid == 0:
                self._confine(child_events, child_output, scratch, ruleset, companion)
                perform(task, payload, job["import_roots"], Channel(_EVENTS, _OUTPUT))
            watch.clock.pids.append(pid)
            os.close(child_events)
            os.close(child_output)
            try:
                self._follow(pid, events, output, watch)
            finally:
                kill_group(pid)
                _, status = os.waitpid(pid, 0)
            _drain(events, output, watch)
            if companion is not None:
                companion_socket.reset(companion, self._companion_pid)
            return os.waitstatus_to_exitcode(status)
        finally:
            os.close(events)
            os.close(output)

    def _task(self, name: str) -> ModuleType:
        """Import a task on first need."""
        if name not in self._tasks:
            self._tasks[name] = find_task(name)
            gc.freeze()  # a collection in a child would otherwise copy all of our pages
        return self._tasks[name]

    def _ruleset(self, access: str) -> int | None:
        """Return the descriptor of the file rules for `JobHeader.access`. None without Landlock."""
        if access in self._rulesets:
            return self._rulesets[access]
        if len(self._rulesets) >= _RULESETS_KEPT:
            oldest = next(iter(self._rulesets))
            os.close(self._rulesets.pop(oldest))
        readable, listable = access.split("\0\0")
        # Children run one at a time and the base is emptied after each, so one rule serves all.
        ruleset = self._confinement.ruleset(readable.split("\0"), listable.split("\0"), self._base)
        if ruleset is not None:
            self._rulesets[access] = ruleset
        return ruleset

    def _confine(
        self, events: int, output: int, scratch: str, ruleset: int | None, companion: int | None
    ) -> None:
        """In a new child: enter the sandbox, and keep only the descriptors that the job may use."""
        try:
            os.dup2(self._null, 0)
            os.dup2(output, 1)
            os.dup2(output, 2)
            _signal.signal(_signal.SIGTERM, _signal.SIG_DFL)  # `signal` would touch many pages
            self._confinement.confine(scratch, ruleset)
            os.dup2(events, _EVENTS, inheritable=False)
            os.dup2(1, _OUTPUT, inheritable=False)
            if companion is not None:
                os.dup2(companion, COMPANION_DESCRIPTOR, inheritable=False)
            last_kept = _OUTPUT if companion is None else COMPANION_DESCRIPTOR
            os.closerange(last_kept + 1, self._descriptor_limit)
        except BaseException as error:
            _give_up(error)

    def _follow(self, pid: int, events: int, output: int, watch: Watch) -> None:
        """Collect what the child sends until it exits or must be stopped."""
        # A descriptor that is registered for no event wakes its poller only by closing.
        until_closed = select.poll()
        until_closed.register(events, 0)
        if until_closed.poll(_QUIET_MILLISECONDS) and _exits_soon(pid):
            return

        open_pipes = {events: watch.take_events, output: watch.take_output}
        poller = select.poll()
        poller.register(events, select.POLLIN)
        poller.register(output, select.POLLIN)
        poller.register(_REQUESTS, 0)
        while True:
            milliseconds = watch.clock.interval * 1000 if open_pipes else 1
            bytes_read = 0
            for descriptor, _ in poller.poll(milliseconds):
                if descriptor == _REQUESTS:
                    raise Abandoned
                chunk = os.read(descriptor, _CHUNK)
                if chunk:
                    take = open_pipes[descriptor]
                    take(chunk)
                    bytes_read += len(chunk)
                else:
                    poller.unregister(descriptor)
                    del open_pipes[descriptor]
            if watch.must_stop():
                return
            if 0 < bytes_read < _CHUNK // 4:  # neither pipe is near to filling, so let more gather
                until_closed.poll(_QUIET_MILLISECONDS)
            if has_exited(pid) or (not open_pipes and _exits_soon(pid)):
                return
            if os.getppid() != self._client:  # the client has died, and another process adopted us
                raise Abandoned


def _exits_soon(pid: int) -> bool:
    """Whether a child exits within a moment. Its pipes close just before it can be waited for."""
    for _ in range(20):
        if has_exited(pid):
            return True
        os.sched_yield()
    return False


def _drain(events: int, output: int, watch: Watch) -> None:
    """Collect what is left in the pipes of a child that has ended.

    One read empties a pipe, and cannot be kept going by a descendant that still writes.
    """
    for descriptor, take in ((events, watch.take_events), (output, watch.take_output)):
        os.set_blocking(descriptor, False)
        try:
            take(os.read(descriptor, _CHUNK))
        except BlockingIOError:
            continue


def _give_up(error: BaseException) -> NoReturn:
    """End a child that could not be confined, and say why."""
    try:
        os.write(2, f"could not confine the process: {error}".encode(errors="replace"))
    finally:
        os._exit(1)
