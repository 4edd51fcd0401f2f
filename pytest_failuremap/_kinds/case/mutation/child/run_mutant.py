"""Runs a repair as `run_script` does, with what mutation testing needs besides.

The payload may also have `replace` (`file` and `source`: what importing that file is to give)
and `survey`.

Further events are `["unloadable"]`, `["cpu", seconds]` and `["elapsed", seconds]`. A survey also
sends `["arguments", pair]` for each call of `solve`, and `["ran", [[file, line], ...]]`, the
functions that those calls went through.
"""

import os
import sys
import time
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType, FrameType, ModuleType
from typing import Any

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._kinds.case.child import run_script
from pytest_failuremap._kinds.case.child.observer import Observer, Tracked
from pytest_failuremap._values.codec import encode
from pytest_failuremap._values.plain import NotPlain, reduce

_CALLS_KEPT = 200


def run(payload: dict[str, Any], channel: Channel) -> None:
    if replace := payload.get("replace"):
        sys.meta_path.insert(0, _MutantFinder(replace["file"], replace["source"], channel))
    cpu_at_start = time.process_time()
    started_at = time.monotonic()
    if payload.get("survey"):
        _SurveyRun(payload, channel, {"__name__": "__main__"}).run()
    else:
        run_script.run(payload, channel)
    channel.send(["cpu", time.process_time() - cpu_at_start])
    channel.send(["elapsed", time.monotonic() - started_at])


class _MutantFinder:
    """Lets the other finders find each module, and changes the loader of one."""

    def __init__(self, file: str, source: str, channel: Channel) -> None:
        self._file = os.path.realpath(file)
        self._source = source
        self._channel = channel

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        for finder in sys.meta_path:
            if finder is self or not hasattr(finder, "find_spec"):
                continue
            if spec := finder.find_spec(name, path, target):
                if spec.origin and os.path.realpath(spec.origin) == self._file:
                    spec.loader = _MutantLoader(name, spec.origin, self._source, self._channel)
                return spec
        return None


class _MutantLoader(SourceFileLoader):
    """Loads a module from the mutant's source, and neither reads nor writes a bytecode cache."""

    def __init__(self, name: str, path: str, source: str, channel: Channel) -> None:
        super().__init__(name, path)
        self._source = source
        self._channel = channel

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._source, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        try:
            super().exec_module(module)
        except BaseException:  # imported inside a function, this would pass for a failed check
            self._channel.send(["unloadable"])
            raise


class _SurveyRun(run_script.ScriptRun):
    """A run that also reports which functions the repair went through."""

    def run(self) -> None:
        sys.setrecursionlimit(2 * sys.getrecursionlimit())  # tracing needs frames of its own
        observer = self._observer = _Surveyor(self._channel, self._namespace)
        super().run()
        self._channel.send(["ran", sorted(observer.functions)])


class _Surveyor(Observer):
    """Reports the arguments of each call of the repair, and notes the functions that it runs."""

    def __init__(self, channel: Channel, namespace: dict[str, Any]) -> None:
        super().__init__(channel, namespace, is_repair=True)
        self.functions: set[tuple[str, int]] = set()
        self._kept = 0

    def call(self, tracked: Tracked, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        self._send_arguments(args, kwargs)
        before = sys.gettrace()
        sys.settrace(self._note)
        try:
            return super().call(tracked, args, kwargs)
        finally:
            sys.settrace(before)

    def _send_arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if self._kept < _CALLS_KEPT:
            try:
                plain = reduce([args, kwargs])
            except NotPlain:
                return
            self._kept += 1
            self._channel.send(["arguments", encode(plain)])

    def _note(self, frame: FrameType, event: str, argument: Any) -> None:
        code = frame.f_code
        if not code.co_name.startswith("<") or code.co_name == "<lambda>":
            self.functions.add((code.co_filename, code.co_firstlineno))
