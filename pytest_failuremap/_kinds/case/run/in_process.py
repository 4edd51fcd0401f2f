"""Isolation `none`: the repair runs in this process, where debuggers and coverage can see it."""

from __future__ import annotations

import json
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ...._isolation.child.channel import Channel
from ...._isolation.job import Job, JobOutput
from ...._model.errors import is_interruption
from ..child.load_repair import MODULE_NAME
from ..child.run_script import ScriptRun


class InProcessExecutor:
    """Runs a job in this process. Each fault carries its exception, for `--pdb` to open."""

    def execute(self, job: Job) -> JobOutput:
        listener = _Listener()
        with _as_if_isolated(job.import_roots):
            namespace = {"__name__": "__main__"}
            payload = {**job.payload, "reads_under": None}  # an audit hook would stay for good
            ScriptRun(payload, listener, namespace, listener.note_error).run()
        return JobOutput(listener.events, b"", "finished")


class _Listener(Channel):
    """Keeps the events that a child would have sent."""

    def __init__(self) -> None:
        self.events: list[Any] = []

    def send(self, event: object, *, beat: bool = False) -> None:
        self.events.append(json.loads(json.dumps(event)))

    def break_output(self) -> None:
        """pytest captures the output."""

    def note_error(self, error: BaseException) -> None:
        if is_interruption(error):
            raise error
        self.events.append(["cause", error])


@contextmanager
def _as_if_isolated(import_roots: Sequence[str]) -> Iterator[None]:
    path, leave = list(sys.path), os._exit
    sys.path[:0] = import_roots
    # The real one would end pytest, perhaps with exit code 0.
    os._exit = sys.exit  # type: ignore[assignment]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default")  # -W error must not change a verdict
            yield
    finally:
        sys.path[:], os._exit = path, leave
        sys.modules.pop(MODULE_NAME, None)
