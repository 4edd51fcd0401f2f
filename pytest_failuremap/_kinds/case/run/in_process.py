"""Isolation `none`: the repair runs in this process, where debuggers and coverage can see it."""

from __future__ import annotations

import json
import os
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ...._isolation.child.channel import Channel
from ...._isolation.job import JobOutput
from ...._model.errors import is_interruption
from ..child.load_repair import MODULE_NAME
from ..child.run_script import ScriptRun
from .events import LOADING, StageRun, run_script


class _Listener(Channel):
    def __init__(self) -> None:
        self.events: list[Any] = []

    def send(self, event: object, *, beat: bool = False) -> None:
        self.events.append(json.loads(json.dumps(event)))

    def break_output(self) -> None:
        """pytest captures the output."""


def run_here(payload: Mapping[str, Any], import_roots: Sequence[str]) -> StageRun:
    causes: dict[int, BaseException] = {}

    def keep(position: int, error: BaseException) -> None:
        if is_interruption(error):
            raise error
        causes[position] = causes[LOADING] = error

    def execute(payload: Mapping[str, Any]) -> JobOutput:
        listener = _Listener()
        with _as_if_isolated(import_roots):
            ScriptRun(dict(payload), listener, {"__name__": "__main__"}, keep).run()
        return JobOutput(listener.events, b"", "finished")

    run = run_script(execute, payload)
    for position, step in run.steps.items():
        step.fault = step.fault and replace(step.fault, cause=causes.get(position))
    run.unloadable = run.unloadable and replace(run.unloadable, cause=causes.get(LOADING))
    return run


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
