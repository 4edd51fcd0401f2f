"""The job that runs one script's checks against several samples, each in a process of its own.

This process may leave after any sample, and whoever asked then sends the rest again.
"""

import sys
from contextlib import suppress
from types import ModuleType
from typing import Any

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._kinds.case.child.executor import CompiledRun, ScriptExecutor
from pytest_failuremap._kinds.case.child.observer import CheckArguments, Observer
from pytest_failuremap._kinds.case.child.tracebacks import describe_syntax_error
from pytest_failuremap._source.parsing import PARSE_ERRORS
from pytest_failuremap._values.codec import encode
from pytest_failuremap._values.plain import NotPlain, reduce

from .event_buffer import EventBuffer
from .exceptions import SAMPLE_FILE
from .lacks import lack_under_seal, missing_package
from .payloads import ScriptPayload
from .repair_process import OUR_FRAMES
from .repair_proxy import RepairProxy
from .sample_processes import SampleProcesses
from .sample_run import stage_payload
from .sealed_script import SealedScript, sealed_script
from .study.findings import Findings
from .wire_fast_path import parts_of

# Once samples have sent this many bytes, the process leaves. What they left on its heap might
# otherwise count against the next one's memory.
_BYTES_RECEIVED = 1 << 20
_CALLS_RECORDED = 100
_LONGEST_CALL_RECORDED = 3000  # which also keeps out an integer that is too long to print


def prepare(payload: ScriptPayload) -> None:
    """Compile and study the script in the server, where that is several times quicker."""
    with suppress(*PARSE_ERRORS, IndexError):  # the child meets the same, and reports it
        payload["prepared"] = sealed_script(payload)


def run(payload: ScriptPayload, channel: Channel) -> None:
    """Run the checks against each sample in turn, for as long as none can affect the next."""
    sys.setrecursionlimit(sys.getrecursionlimit() + 2 * OUR_FRAMES)
    sys.modules["__main__"] = ModuleType("__main__")
    sealed: SealedScript = payload["prepared"] or sealed_script(payload)
    findings = sealed.findings
    if payload["findings"] is None:
        channel.send({"findings": findings}, beat=True)
    stage = stage_payload(payload)
    compiled = CompiledRun(sealed.script, sealed.script.codes)
    processes = SampleProcesses(payload, channel, findings["prelude"], findings["class_names"])
    received = 0
    for sample in payload["samples"]:
        events = EventBuffer(channel, payload, sample)
        try:
            connection, load_request = processes.start(sample, events.halt)
        except PARSE_ERRORS as error:
            events.send(["fault", describe_syntax_error(error, SAMPLE_FILE)])
        else:
            observer = _QuickObserver(events, {"__name__": "__main__"}, is_repair=True)
            proxy = RepairProxy(
                connection, observer.namespace, findings["class_names"], events.halt
            )
            candidate = _SealedSample(
                proxy, load_request, events, findings, records_calls=payload["records_calls"]
            )
            ScriptExecutor(stage, compiled, observer, candidate).run()
            received += connection.received
        events.end("finished")
        if received > _BYTES_RECEIVED or not findings["keeps_no_state"]:
            return


class _SealedSample:
    """The `Candidate` for a sample in another process, which the checks call through a proxy."""

    def __init__(
        self,
        proxy: RepairProxy,
        load_request: bytes,
        events: EventBuffer,
        findings: Findings,
        *,
        records_calls: bool,
    ) -> None:
        self._proxy = proxy
        self._load_request = load_request
        self._events = events
        self._withheld = findings["withheld"]
        self._records_calls = records_calls

    def load(self) -> Any:
        """Have the other process load the sample, and return a function that calls it there."""
        self._proxy.load(self._load_request)
        call = self._record_and_call if self._records_calls else self._proxy.call
        # A script may set attributes on `solve`, which a bound method would refuse.
        return lambda *args, **kwargs: call(*args, **kwargs)

    def on_fault(self, error: BaseException) -> None:
        """Note which line of the sample raised the exception, and anything that it lacked."""
        raised_by_sample, line = self._proxy.raised
        if error is raised_by_sample:
            self._events.error_line = line
            lack = lack_under_seal(error, self._withheld)
        else:
            self._events.error_line = 0
            lack = missing_package(error)
        if lack:
            self._events.note_lack(lack)

    def should_stop(self) -> bool:
        return self._events.has_stopped

    def _record_and_call(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call the sample. Note the arguments first, if they are plain data and short enough."""
        calls = self._events.notes.setdefault("calls", [])
        arguments = [args, kwargs]
        with suppress(NotPlain):
            if len(calls) < _CALLS_RECORDED and reduce(arguments) is arguments:
                encoded = encode(arguments)
                if len(repr(encoded)) < _LONGEST_CALL_RECORDED:
                    calls.append(encoded)
        return self._proxy.call(*args, **kwargs)


class _QuickObserver(Observer):
    """An observer with a short cut for a check whose arguments are all small, plain values.

    They need no reducing. If the check passes they are not sent either, as a score omits them.
    """

    def judge(self, check: Any, arguments: CheckArguments) -> Any:
        values = tuple(arguments.values())
        are_plain = parts_of(list(values)) is not None
        if not are_plain:
            return super().judge(check, arguments)
        returned, entries = self.call_check(check, arguments)
        actual = arguments.get(1)
        for entry in entries:
            if entry["passed"] is True and entry.get("actual") is actual:
                self.send_check({"status": "passed"}, entry["check"])
            else:
                self.send_entry(entry, values)
        return returned
