"""Runs one script's checks against several samples, each in a fresh process of its own.

This process may leave after any sample, and whoever asked then sends the rest again.
"""

import sys
from contextlib import suppress
from types import ModuleType
from typing import Any

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._kinds.case.child.observer import Observer
from pytest_failuremap._kinds.case.child.tracebacks import describe_syntax_error
from pytest_failuremap._source.parsing import PARSE_ERRORS
from pytest_failuremap._values.codec import encode
from pytest_failuremap._values.plain import NotPlain, reduce

from .event_buffer import EventBuffer
from .exceptions import SAMPLE_FILE
from .lacks import Lack, lack_under_seal, missing_package
from .payloads import ScriptPayload
from .repair_process import OUR_FRAMES
from .repair_proxy import RepairConnection, RepairProxy
from .sample_processes import SampleProcesses
from .sample_run import SampleRun
from .sealed_script import SealedScript, sealed_script
from .wire_fast_path import parts_of

# Past this, what a sample left on our heap might count against the next one's memory.
_BYTES_RECEIVED = 1 << 20
_CALLS_RECORDED = 100
_LONGEST_CALL_RECORDED = 3000  # which also keeps out an integer that is too long to print


def prepare(payload: ScriptPayload) -> None:
    """Compile and study the script in the server, where that is several times quicker."""
    with suppress(*PARSE_ERRORS, IndexError):  # the child meets the same, and reports it
        payload["prepared"] = sealed_script(payload)


def run(payload: ScriptPayload, channel: Channel) -> None:
    sys.setrecursionlimit(sys.getrecursionlimit() + 2 * OUR_FRAMES)
    sys.modules["__main__"] = ModuleType("__main__")
    sealed: SealedScript = payload["prepared"] or sealed_script(payload)
    findings = sealed.findings
    if payload["findings"] is None:
        channel.send({"findings": findings}, beat=True)
    processes = SampleProcesses(payload, channel, findings["prelude"], findings["class_names"])
    received = 0
    for sample in payload["samples"]:
        events = EventBuffer(channel, payload, sample)
        try:
            connection, load_request = processes.start(sample, events.halt)
        except PARSE_ERRORS as error:
            events.send(["fault", describe_syntax_error(error, SAMPLE_FILE)])
        else:
            _SealedRun(payload, events, sealed, connection, load_request).run()
            received += connection.received
        events.end("finished")
        if received > _BYTES_RECEIVED or not findings["keeps_no_state"]:
            return


class _SealedRun(SampleRun):
    """The run of a script, statement by statement, with a proxy in the place of `solve`."""

    def __init__(
        self,
        payload: ScriptPayload,
        events: EventBuffer,
        sealed: SealedScript,
        connection: RepairConnection,
        load_request: bytes,
    ) -> None:
        super().__init__(payload, "", events)  # the source is in the other process
        self._withheld = sealed.findings["withheld"]
        self._script, self._codes = sealed.script, sealed.script.codes
        self._observer = _QuickObserver(events, self._namespace, is_repair=True)
        class_names = sealed.findings["class_names"]
        self._proxy = RepairProxy(connection, self._namespace, class_names, events.halt)
        self._load_request = load_request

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

    def _lack_shown_by(self, error: BaseException) -> Lack | None:
        if error is self._proxy.raised[0]:
            return lack_under_seal(error, self._withheld)
        return missing_package(error)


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
