"""Runs a case's checks against one sample. As a job, it runs them unsealed, in one process.

The payload is that of `checks_process`, with a single sample.
"""

import sys
from collections.abc import Container
from types import ModuleType
from typing import Any

from ....._isolation.child.channel import Channel
from ...child.run_script import ScriptRun
from .event_buffer import EventBuffer
from .exceptions import SAMPLE_FILE
from .repair_process import OUR_FRAMES
from .sealed_script import PREAMBLE_FILE

_LONGEST_NAME = 100


def run(payload: dict[str, Any], channel: Channel) -> None:
    sys.setrecursionlimit(sys.getrecursionlimit() + OUR_FRAMES)
    sys.modules["__main__"] = ModuleType("__main__")
    # The sample can end this process at any moment, so no event may wait.
    events = EventBuffer(channel, {**payload, "careful": True})
    _UnsealedRun(payload, payload["samples"][0], events).run()
    events.end("finished")


class SampleRun(ScriptRun):
    """A run that can stop at the first failure, and that notes what a sample failed for lack of."""

    withheld: Container[str] = ()

    def __init__(self, payload: dict[str, Any], source: str, events: EventBuffer) -> None:
        repair = {"name": payload["entry"], "source": source, "filename": SAMPLE_FILE}
        super().__init__({**payload, "repair": repair}, events, {"__name__": "__main__"})
        self._events = events

    def _step(self, position: int, *more: Any) -> bool:
        return super()._step(position, *more) and not self._events.has_stopped

    def _fail(self, position: int, error: BaseException) -> bool:
        if self._events.has_stopped:
            return False
        if isinstance(error, NameError | ModuleNotFoundError):
            self._note_missing(error)
        return super()._fail(position, error)

    def _note_missing(self, error: NameError | ModuleNotFoundError) -> None:
        name = error.name
        if type(name) is not str or not name.isidentifier() or len(name) > _LONGEST_NAME:
            return
        if isinstance(error, ModuleNotFoundError):
            kind = "package"
            message = f"raised ModuleNotFoundError: the package `{name}` is not installed"
        elif name in self.withheld:
            kind = "withheld"
            message = f"raised NameError: `{name}` belongs to the checks, so the seal withholds it"
        else:
            return
        self._events.error_message = message
        self._events.notes.setdefault("missing", {kind: name})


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
