"""Runs one script's checks against several samples, each in a fresh process of its own.

The payload is that of `run_script`, with these in place of `repair`:

    samples            their code
    preamble           code to run before each
    findings           what `study` found. If null, it is found from `public` and `attempts`
    labels             those of the checks, if they are known yet
    careful            send each event at once
    first_failure      stop a sample at its first failed check
    records_calls      note the arguments of the calls
    spawn              how to start a process, where there is no fork server

This process may leave after any sample, and whoever asked then sends the rest again.
"""

import sys
from contextlib import suppress
from types import ModuleType
from typing import Any

from ....._isolation.child.channel import Channel
from ....._source.parsing import PARSE_ERRORS
from ....._values.codec import encode
from ....._values.plain import NotPlain, reduce
from ...child.compile_repair import compile_repair
from ...child.observer import Observer
from ...child.tracebacks import describe_syntax_error
from .event_buffer import EventBuffer
from .exceptions import SAMPLE_FILE
from .forkserver_client import ProcessSource, process_source
from .repair_process import OUR_FRAMES
from .repair_proxy import RepairConnection, RepairProxy
from .sample_run import SampleRun
from .sealed_script import SealedScript
from .wire_fast_path import parts_of

# Past this, what a sample left on our heap might count against the next one's memory.
_BYTES_RECEIVED = 1 << 20
_CALLS_RECORDED = 100
_LONGEST_CALL_RECORDED = 10_000


def prepare(payload: dict[str, Any]) -> None:
    """Compile and study the script in the server, where that is several times quicker."""
    with suppress(*PARSE_ERRORS, IndexError):  # the child meets the same, and reports it
        payload["sealed"] = SealedScript(payload)


def run(payload: dict[str, Any], channel: Channel) -> None:
    sys.setrecursionlimit(sys.getrecursionlimit() + 2 * OUR_FRAMES)
    sys.modules["__main__"] = ModuleType("__main__")
    sealed = payload.get("sealed") or SealedScript(payload)
    if payload["findings"] is None:
        channel.send({"findings": sealed.findings}, beat=True)
    checker = _Checker(payload, sealed, process_source(payload["spawn"]))
    for source in payload["samples"]:
        checker.check(source, EventBuffer(channel, payload))
        if checker.received > _BYTES_RECEIVED or not sealed.findings["keeps_no_state"]:
            return


class _Checker:
    """Takes each sample through loading and the checks."""

    def __init__(
        self, payload: dict[str, Any], sealed: SealedScript, processes: ProcessSource
    ) -> None:
        self.received = 0
        """Bytes, from all the samples so far."""
        self._payload = payload
        self._sealed = sealed
        self._processes = processes

    def check(self, source: str, events: EventBuffer) -> None:
        """Judge one sample, and close its events."""
        self._processes.order()
        try:
            # Compiling runs none of the sample, and costs far less here than in a new process.
            code = compile_repair(source, SAMPLE_FILE, self._sealed.script.entry)
        except PARSE_ERRORS as error:
            events.send(["fault", describe_syntax_error(error, SAMPLE_FILE)])
            events.end("finished")
            return
        connection = RepairConnection(self._processes, events.halt)
        run = _SealedRun(self._payload, source, events)
        run.connect(self._sealed, connection, self._sealed.load_request(code))
        run.run()
        events.end("finished")
        self.received += connection.received


class _SealedRun(SampleRun):
    """The full run of a script, statement by statement, with a proxy in the place of `solve`."""

    def connect(self, sealed: SealedScript, connection: RepairConnection, load: bytes) -> None:
        """Take the process in which the request `load` is to load the sample."""
        self.withheld = sealed.findings["withheld"]
        self._script, self._codes = sealed.script, sealed.script.codes
        self._observer = _QuickObserver(self._events, self._namespace, is_repair=True)
        class_names = sealed.findings["class_names"]
        self._proxy = RepairProxy(connection, self._namespace, class_names, self._events.halt)
        self._load_request = load

    def _compile(self) -> None:
        self._sources[self._script.filename] = self._script.lines

    def _load_repair(self, repair: dict[str, Any]) -> Any:
        self._proxy.load(self._load_request)
        call = self._record_and_call if self._payload["records_calls"] else self._proxy.call
        return lambda *args, **kwargs: call(*args, **kwargs)  # a script may set its attributes

    def _record_and_call(self, /, *args: Any, **kwargs: Any) -> Any:
        calls = self._events.notes.setdefault("calls", [])
        with suppress(NotPlain):
            if len(calls) < _CALLS_RECORDED and reduce(call := [args, kwargs]) is call:
                encoded = encode(call)
                if len(repr(encoded)) < _LONGEST_CALL_RECORDED:
                    calls.append(encoded)
        return self._proxy.call(*args, **kwargs)

    def _fail(self, position: int, error: BaseException) -> bool:
        raised, line = self._proxy.raised
        self._events.error_line = line if error is raised else 0
        return super()._fail(position, error)


class _QuickObserver(Observer):
    """Skips work for plain values: they need no reducing, and a score keeps none that passed."""

    def _check(self, check: Any, given: dict[int | str, Any]) -> Any:
        plain = tuple(given.values())
        if parts_of([*plain]) is None:
            return super()._check(check, given)
        returned, entries = self._ask(check, given)
        for entry in entries:
            if entry["passed"] is True and entry.get("actual") is given.get(1):
                self._send({"status": "passed"}, entry["check"])
            else:
                self._send_entry(entry, plain)
        return returned
