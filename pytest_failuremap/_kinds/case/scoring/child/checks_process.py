"""Runs one script's checks against several samples, each in a fresh process of its own.

The payload is that of `case.stage`, with `samples` in place of `repair`, and with `prelude`,
`class_names`, `check_count`, `careful` and, where there is no nursery, `spawn`. The judge may leave
after any sample, and whoever asked then sends the rest again.
"""

import ast
import sys
from types import CodeType, ModuleType
from typing import Any

from ....._isolation.child.channel import Channel
from ...child.harness import CompiledScript
from ...child.load_repair import compile_repair
from ...child.observer import Observer
from ...child.run_script import ScriptRun
from .event_buffer import EventBuffer
from .exceptions import SAMPLE_FILE
from .forkserver_client import Forked, Link, Spawned
from .repair_process import OUR_FRAMES
from .repair_proxy import Remote
from .wire_fast_path import parts_of

# Past this, what a sample left on our heap might count against the next one's memory.
_BYTES_RECEIVED = 1 << 20


def run(payload: dict[str, Any], channel: Channel) -> None:
    sys.setrecursionlimit(sys.getrecursionlimit() + 2 * OUR_FRAMES)
    sys.modules["__main__"] = ModuleType("__main__")
    script = _CompiledScript(payload)
    link = Spawned(payload["spawn"]) if payload.get("spawn") else Forked()
    received = 0
    for source in payload["samples"]:
        link.order()
        recorder = EventBuffer(channel, payload["check_count"], careful=payload["careful"])
        stage = _SealedStage(payload, script, source, link, recorder)
        stage.run()
        recorder.end("finished")
        received += stage.remote.received
        if received > _BYTES_RECEIVED:
            return


class _CompiledScript(CompiledScript):
    """All that is the same for every sample, worked out once."""

    def __init__(self, payload: dict[str, Any]) -> None:
        super().__init__(payload)
        self.prelude = self.compile(*ast.parse(payload["prelude"]).body)


class _QuickObserver(Observer):
    def _check(self, check: Any, given: dict[int | str, Any]) -> Any:
        """What is plain already needs no reducing, and a score keeps no value that passed."""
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


class _SealedStage(ScriptRun):
    def __init__(
        self,
        payload: dict[str, Any],
        script: _CompiledScript,
        source: str,
        link: Link,
        recorder: EventBuffer,
    ) -> None:
        namespace = {"__name__": "__main__"}
        super().__init__({**payload, "repair": {"source": source}}, recorder, namespace)
        self.remote = Remote(link, namespace, recorder.halt)
        self._observer = _QuickObserver(recorder, namespace, is_repair=True)
        self._recorder = recorder
        self._compiled = script
        self._source = source

    def _compile(self) -> None:
        """Compiling runs none of the sample, and costs far less here than in a new process."""
        self._script = self._compiled
        self._sources[self._script.filename] = self._script.lines
        self._sample: CodeType = compile_repair(self._source, SAMPLE_FILE, self._entry)

    def _load_repair(self, repair: dict[str, Any]) -> Any:
        prelude, class_names = self._compiled.prelude, self._payload["class_names"]
        return self.remote.load(prelude, class_names, self._sample, self._entry)

    def _fail(self, position: int, error: BaseException) -> bool:
        raised, line = self.remote.raised
        self._recorder.error_line = line if error is raised else 0
        return super()._fail(position, error)
