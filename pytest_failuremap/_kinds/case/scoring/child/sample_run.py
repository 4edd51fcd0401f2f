"""The job that runs a case's checks against one sample unsealed: both in the same process."""

import sys
from types import ModuleType
from typing import Any

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._kinds.case.child.executor import ScriptExecutor
from pytest_failuremap._kinds.case.child.local_repair import LocalRepair
from pytest_failuremap._kinds.case.child.messages import RepairCode, StagePayload
from pytest_failuremap._kinds.case.child.observer import Observer
from pytest_failuremap._kinds.case.child.run_script import compile_or_report

from .event_buffer import EventBuffer
from .exceptions import PREAMBLE_FILE, SAMPLE_FILE
from .lacks import missing_package
from .payloads import ScriptPayload
from .repair_process import OUR_FRAMES


def run(payload: ScriptPayload, channel: Channel) -> None:
    """Run the checks against the payload's only sample."""
    sys.setrecursionlimit(sys.getrecursionlimit() + OUR_FRAMES)
    sys.modules["__main__"] = ModuleType("__main__")
    [sample] = payload["samples"]
    events = EventBuffer(channel, payload, sample)
    observer = Observer(events, {"__name__": "__main__"}, is_repair=True)
    code = RepairCode(name=payload["entry"], source=sample["code"], filename=SAMPLE_FILE)
    stage = stage_payload(payload)
    stage["repair"] = code
    compiled = compile_or_report(stage, observer)
    if compiled is not None:
        repair = LocalRepair(code, compiled, observer)
        candidate = _UnsealedSample(repair, payload["preamble"], observer.namespace, events)
        ScriptExecutor(stage, compiled, observer, candidate).run()
    events.end("finished")


def stage_payload(payload: ScriptPayload) -> StagePayload:
    """Return the part of a scoring job's payload that says which script to run, and how."""
    return StagePayload(
        script=payload["script"],
        filename=payload["filename"],
        entry=payload["entry"],
        code_lines=payload["code_lines"],
        skip=payload["skip"],
        labels_only=payload["labels_only"],
    )


class _UnsealedSample:
    """The `Candidate` for a sample that is loaded here, as a repair is, but after a preamble."""

    def __init__(
        self, repair: LocalRepair, preamble: str, namespace: dict[str, Any], events: EventBuffer
    ) -> None:
        self._repair = repair
        self._preamble = preamble
        self._namespace = namespace
        self._events = events

    def load(self) -> Any:
        """Load the sample with the preamble's names in sight. The checks do not get them."""
        preamble_names: dict[str, Any] = {"__name__": "__main__"}
        exec(compile(self._preamble, PREAMBLE_FILE, "exec", dont_inherit=True), preamble_names)
        added = preamble_names.keys() - self._namespace.keys()
        for name in added:
            self._namespace[name] = preamble_names[name]
        try:
            return self._repair.load()
        finally:
            for name in added:
                del self._namespace[name]

    def on_fault(self, error: BaseException) -> None:
        """Note it if the sample failed for lack of a package."""
        lack = missing_package(error)
        if lack:
            self._events.note_lack(lack)

    def should_stop(self) -> bool:
        return self._events.has_stopped
