"""Isolation `none`: the repair runs in this process, where debuggers and coverage can see it."""

from __future__ import annotations

import json
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, cast

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._isolation.child.loaded_modules import files_of
from pytest_failuremap._isolation.job import Job, JobOutput
from pytest_failuremap._kinds.case.child.load_repair import MODULE_NAME
from pytest_failuremap._kinds.case.child.messages import StagePayload
from pytest_failuremap._kinds.case.child.observer import Observer
from pytest_failuremap._kinds.case.child.run_script import compile_and_run
from pytest_failuremap._model.errors import is_interruption
from pytest_failuremap._source.imports import importing_from

from .debugging import ReturnWatcher


class InProcessExecutor:
    """Runs a job in this process. Each fault carries its exception, for `--pdb` to open."""

    def __init__(self, *, is_debugging: bool) -> None:
        self._is_debugging = is_debugging

    def execute(self, job: Job) -> JobOutput:
        payload = cast(StagePayload, dict(job.payload))
        payload["watch"] = None  # an audit hook would stay for good
        if not self._is_debugging:
            return self._run(payload, job.import_roots, _Listener(returns=None))
        returns = ReturnWatcher()
        with returns.watching(payload):
            return self._run(payload, job.import_roots, _Listener(returns))

    def _run(self, payload: StagePayload, roots: Sequence[str], listener: _Listener) -> JobOutput:
        with _as_if_isolated(), _importing_from_each(roots):
            observer = Observer(listener, {"__name__": "__main__"}, is_repair=True)
            compile_and_run(payload, observer, on_error=listener.note_error)
            modules = files_of(sys.modules)  # all, as an import may have got one that was there
        return JobOutput(listener.events, b"", "finished", modules=modules)


class _Listener(Channel):
    """Keeps the events that a child would have sent."""

    def __init__(self, returns: ReturnWatcher | None) -> None:
        self.events: list[Any] = []
        self._returns = returns

    def send(self, event: object, *, beat: bool = False) -> None:
        """Keep an event as it would have arrived. When debugging, a failed check gets a cause."""
        sent = json.loads(json.dumps(event))
        if self._returns and sent[0] == "check":
            wrong_value = self._returns.wrong_value()  # for a pass too, which clears its frame
            if sent[1]["status"] != "passed":
                self.events.append(["cause", wrong_value])
        self.events.append(sent)

    def break_output(self) -> None:
        """Do nothing: pytest captures the output."""

    def note_error(self, error: BaseException) -> None:
        """Keep an exception as the cause of the next fault. One that stops pytest is raised."""
        if is_interruption(error):
            raise error
        self.events.append(["cause", error])


@contextmanager
def _importing_from_each(import_roots: Sequence[str]) -> Iterator[None]:
    """Give each name to the first root that has it, whatever an earlier case imported."""
    with ExitStack() as stack:
        for root in reversed(import_roots):
            stack.enter_context(importing_from(Path(root), ()))
        yield


@contextmanager
def _as_if_isolated() -> Iterator[None]:
    """Keep what the code does to the interpreter from reaching pytest, where that can be done."""
    path_before = list(sys.path)
    real_exit = os._exit
    # The real one would end pytest, perhaps with exit code 0.
    os._exit = sys.exit  # type: ignore[assignment]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default")  # -W error must not change a verdict
            yield
    finally:
        sys.path[:] = path_before
        os._exit = real_exit
        sys.modules.pop(MODULE_NAME, None)
