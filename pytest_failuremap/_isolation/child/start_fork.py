"""Starts each child by forking the server, and confines it. Linux only."""

import _signal  # type: ignore[import-not-found]
import gc
import json
import os
import select
from types import ModuleType
from typing import Any, NoReturn

from . import companion_socket
from .channel import Channel
from .companion_socket import COMPANION_DESCRIPTOR
from .confinement import Confinement
from .lifecycle import find_task, perform
from .process_tree import has_exited, kill_group
from .watch import Abandoned, Watch

_EVENTS, _OUTPUT = 3, 4
_CHUNK = 1 << 16
# Most children are done within this time. Not waking for each of their writes is much cheaper.
_QUIET_MILLISECONDS = 5
_RULESETS_KEPT = 64
# The server has no deadline or memory cap, so it looks only into payloads that are small.
_PREPARED_BYTES = 20_000


class Forking:
    def __init__(self, config: dict[str, Any]) -> None:
        self._confinement = Confinement(config)
        self._client = config["client"]
        self._base = config["base"]
        self._rulesets: dict[str, int] = {}
        self._tasks: dict[str, ModuleType] = {}
        self._null = os.open(os.devnull, os.O_RDONLY)
        self._descriptor_limit = min(os.sysconf("SC_OPEN_MAX"), 4 * _RULESETS_KEPT)
        self._companion: int | None = None
        self._companion_pid = config.get("companion_pid", 0)
        if "companion" in config:
            self._companion = companion_socket.move_clear(config["companion"])

    def prepare(self, job: dict[str, Any], payload: bytes) -> Any:
        task = self._task(job["task"])
        if not hasattr(task, "prepare") or len(payload) > _PREPARED_BYTES:
            return payload
        task.prepare(arguments := json.loads(payload))
        return arguments

    def run(self, job: dict[str, Any], payload: Any, scratch: str, watch: Watch) -> int:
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
                status = os.waitpid(pid, 0)[1]
            _drain(events, output, watch)
            if companion is not None:
                companion_socket.reset(companion, self._companion_pid)
            return os.waitstatus_to_exitcode(status)
        finally:
            os.close(events)
            os.close(output)

    def _task(self, name: str) -> ModuleType:
        if name not in self._tasks:
            self._tasks[name] = find_task(name)
            gc.freeze()  # a collection in a child would otherwise copy all of our pages
        return self._tasks[name]

    def _ruleset(self, access: str) -> int | None:
        if access in self._rulesets:
            return self._rulesets[access]
        if len(self._rulesets) >= _RULESETS_KEPT:
            os.close(self._rulesets.pop(next(iter(self._rulesets))))
        readable, listable = (part.split("\0") for part in access.split("\0\0"))
        # Children run one at a time and the base is emptied after each, so one rule serves all.
        ruleset = self._confinement.ruleset(readable, listable, self._base)
        if ruleset is not None:
            self._rulesets[access] = ruleset
        return ruleset

    def _confine(
        self, events: int, output: int, scratch: str, ruleset: int | None, companion: int | None
    ) -> None:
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
        quiet, poller = select.poll(), select.poll()
        quiet.register(events, 0)  # only its closing wakes us
        readers = {events: watch.take_events, output: watch.take_output}
        if quiet.poll(_QUIET_MILLISECONDS) and _exits_soon(pid):
            return
        poller.register(events, select.POLLIN)
        poller.register(output, select.POLLIN)
        poller.register(0, 0)
        while True:
            ready = poller.poll(watch.clock.interval * 1000 if readers else 1)
            size = 0
            for descriptor, _ in ready:
                if descriptor == 0:
                    raise Abandoned
                if chunk := os.read(descriptor, _CHUNK):
                    readers[descriptor](chunk)
                    size += len(chunk)
                else:
                    poller.unregister(descriptor)
                    del readers[descriptor]
            if watch.must_stop():
                return
            if 0 < size < _CHUNK // 4:  # neither pipe is near to filling
                quiet.poll(_QUIET_MILLISECONDS)
            if has_exited(pid) or (not readers and _exits_soon(pid)):
                return
            if os.getppid() != self._client:
                raise Abandoned


def _exits_soon(pid: int) -> bool:
    """A dying process closes its pipes a moment before it can be waited for."""
    for _ in range(20):
        if has_exited(pid):
            return True
        os.sched_yield()
    return False


def _drain(events: int, output: int, watch: Watch) -> None:
    """One read empties a pipe, and cannot be kept going by a descendant that still writes."""
    for descriptor, take in ((events, watch.take_events), (output, watch.take_output)):
        os.set_blocking(descriptor, False)
        try:
            take(os.read(descriptor, _CHUNK))
        except BlockingIOError:
            continue


def _give_up(error: BaseException) -> NoReturn:
    try:
        os.write(2, f"could not confine the process: {error}".encode(errors="replace"))
    finally:
        os._exit(1)
