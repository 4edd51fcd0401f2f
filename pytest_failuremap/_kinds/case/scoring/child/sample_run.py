"""Runs a case's checks against one sample. As a job, it runs them unsealed, in one process."""

import sys
from types import ModuleType
from typing import Any

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._kinds.case.child.run_script import ScriptRun

from .event_buffer import EventBuffer
from .exceptions import PREAMBLE_FILE, SAMPLE_FILE
from .lacks import Lack, missing_package
from .payloads import ScriptPayload
from .repair_process import OUR_FRAMES


def run(payload: ScriptPayload, channel: Channel) -> None:
    sys.setrecursionlimit(sys.getrecursionlimit() + OUR_FRAMES)
    sys.modules["__main__"] = ModuleType("__main__")
    [sample] = payload["samples"]
    events = EventBuffer(channel, payload, sample)
    _UnsealedRun(payload, sample["code"], events).run()
    events.end("finished")


class SampleRun(ScriptRun):
    """A run that can stop at the first failure, and that notes what a sample failed for lack of."""

    def __init__(self, payload: ScriptPayload, source: str, events: EventBuffer) -> None:
        repair = {"name": payload["entry"], "source": source, "filename": SAMPLE_FILE}
        super().__init__({**payload, "repair": repair}, events, {"__name__": "__main__"})
        self._events = events

    def _step(self, position: int, *more: Any) -> bool:
        return super()._step(position, *more) and not self._events.has_stopped

    def _fail(self, position: int, error: BaseException) -> bool:
        if self._events.has_stopped:
            return False
        if lack := self._lack_shown_by(error):
            self._events.note_lack(lack)
        return super()._fail(position, error)

    def _lack_shown_by(self, error: BaseException) -> Lack | None:
        return missing_package(error)


class _UnsealedRun(SampleRun):
    def _load_repair(self, repair: dict[str, Any]) -> Any:
        """Load the sample with the preamble's names in sight. The checks do not get them."""
        names: dict[str, Any] = {"__name__": "__main__"}
        exec(compile(self._payload["preamble"], PREAMBLE_FILE, "exec", dont_inherit=True), names)
        added = names.keys() - self._namespace.keys()
        self._namespace.update({name: names[name] for name in added})
        try:
            return super()._load_repair(repair)
        finally:
            for name in added:
                del self._namespace[name]
