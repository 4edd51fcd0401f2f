"""Runs a task's inputs against several samples, each in a fresh process of its own.

The events are those of a script with a statement for each input.
"""

import marshal
import sys
from typing import Any

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._kinds.case.child.tracebacks import describe, describe_syntax_error
from pytest_failuremap._kinds.case.formats.child.agreement import agrees
from pytest_failuremap._kinds.case.scoring.child.digests import digest_of, marshalled
from pytest_failuremap._kinds.case.scoring.child.event_buffer import EventBuffer, FirstFailure
from pytest_failuremap._kinds.case.scoring.child.exceptions import SAMPLE_FILE
from pytest_failuremap._kinds.case.scoring.child.lacks import lack_under_seal
from pytest_failuremap._kinds.case.scoring.child.payloads import InputsPayload
from pytest_failuremap._kinds.case.scoring.child.repair_process import OUR_FRAMES
from pytest_failuremap._kinds.case.scoring.child.repair_proxy import RepairProxy
from pytest_failuremap._kinds.case.scoring.child.sample_processes import SampleProcesses
from pytest_failuremap._source.parsing import PARSE_ERRORS
from pytest_failuremap._values.plain import NotPlain, reduce

from .canonical import Canonical
from .packing import packed_calls

_PASSED = {"status": "passed", "label": ""}
# Passing on a large result is our work, so it does not count against the limit for the call.
_SECONDS_TO_PASS_ON = 15.0


def run(payload: InputsPayload, channel: Channel) -> None:
    sys.setrecursionlimit(sys.getrecursionlimit() + OUR_FRAMES)
    processes = SampleProcesses(payload, channel, payload["prelude"])
    checks = _InputChecks(payload)
    for sample in payload["samples"]:
        events = EventBuffer(channel, payload, sample)
        events.allow(payload["loading_limit"])
        try:
            connection, load_request = processes.start(sample, events.halt)
        except PARSE_ERRORS as error:
            events.send(["fault", describe_syntax_error(error, SAMPLE_FILE)])
        else:
            checks.run(RepairProxy(connection, {}, [], events.halt), load_request, events)
        events.end("finished")


class _InputChecks:
    """Compares a sample's results with the canonical ones: by digest, and then by value."""

    def __init__(self, payload: InputsPayload) -> None:
        self._payload = payload
        self._calls = packed_calls(payload["inputs"]["calls"])
        self._rule = payload["inputs"]["rule"]
        self._atol = payload["inputs"]["atol"]
        self._canonical: Canonical | None = None

    def run(self, sample: RepairProxy, load_request: bytes, events: EventBuffer) -> None:
        """Load one sample, and send a check or a fault for each input."""
        try:
            sample.load(load_request)
        except BaseException as error:
            _send_fault(error, sample, events)
            return
        events.send(["loaded"])
        # No input needs those before it, so after a death the run goes on with the next.
        first = max(self._payload["skip"], default=-1) + 1
        for position in range(first, len(self._payload["digests"])):
            events.allow(self._payload["limits"][position])
            events.send(["statement", position])
            try:
                events.send(["check", self._check(position, sample, events)])
            except FirstFailure:
                return
            except BaseException as error:
                _send_fault(error, sample, events)
            if events.has_stopped:
                return

    def _check(self, position: int, sample: RepairProxy, events: EventBuffer) -> dict[str, Any]:
        """Call the sample on one input, and return the check's event. Raises what it raised."""
        call = self._calls[position]
        wanted = self._payload["digests"][position]
        digest = sample.digest_of_call(call, self._rule)
        if wanted is not None and digest == wanted:
            return _PASSED
        events.allow(_SECONDS_TO_PASS_ON)
        try:
            actual = sample.last_result()
        except NotPlain as error:
            return {"status": "not-plain-data", "message": f"gave {error}, which is not plain data"}
        expected = self._expected(position, events)
        if agrees(actual, expected, marshal.loads(call), self._rule, self._atol):
            return _PASSED
        shown = "a root" if self._rule == "root" else expected
        return {"status": "mismatch", **events.values_to_show(actual, shown)}

    def _expected(self, position: int, events: EventBuffer) -> Any:
        """Work the canonical answer out again. Only its digest was kept, as some are large.

        If the canonical solution fails or answers otherwise, this process ends with no verdict.
        """
        wanted = self._payload["digests"][position]
        events.allow(None)
        try:
            if self._canonical is None:
                self._canonical = Canonical(self._payload["inputs"], self._payload["entry"])
            answer = self._canonical.answer(self._calls[position])
            if wanted is None:
                return reduce(answer)
        except BaseException as error:
            events.halt("no-verdict", f"the canonical solution {describe(error, {})['message']}")
        if digest_of(marshalled(answer)) != wanted:
            events.halt("no-verdict", "the canonical solution gives different answers to one input")
        return answer


def _send_fault(error: BaseException, sample: RepairProxy, events: EventBuffer) -> None:
    """Report an exception. If the sample raised it, add its line and anything that it lacked."""
    if error is sample.raised.error:
        events.error_line = sample.raised.line
        lack = lack_under_seal(error)
        if lack:
            events.note_lack(lack)
    events.send(["fault", describe(error, {})])
