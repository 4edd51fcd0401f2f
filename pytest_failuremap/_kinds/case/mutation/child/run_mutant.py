"""Runs a repair as `stage` does, for mutation testing.

The payload may also have `replace` (`file` and `source`: what importing that file is to give),
`cpu_limit` (seconds for each check) and `survey`.

Further events are `["unloadable"]` and `["cpu", seconds]`, and in a survey `["arguments", pair]`
and `["ran", [[file, line], ...]]`, the functions that calls of `solve` went through.
"""

import os
import signal
import sys
import time
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType, FrameType, ModuleType
from typing import Any

from ....._isolation.child.channel import Channel
from ....._values.codec import encode
from ....._values.plain import NotPlain, reduce
from ...child import run_script
from ...child.observer import Observer, Tracked

_CALLS_KEPT = 200


def run(payload: dict[str, Any], channel: Channel) -> None:
    if replace := payload.get("replace"):
        sys.meta_path.insert(0, _Finder(replace["file"], replace["source"], channel))
    if limit := payload.get("cpu_limit"):
        channel = _Metered(channel, limit)
    started = time.process_time()
    if payload.get("survey"):
        _Survey(payload, channel, {"__name__": "__main__"}).run()
    else:
        run_script.run(payload, channel)
    channel.send(["cpu", time.process_time() - started])


class _Metered(Channel):
    """Limits processor time, which a busy machine does not stretch, from each beat to the next.

    Nothing handles the signal, so it ends even a loop that catches every exception.
    """

    def __init__(self, channel: Channel, seconds: float) -> None:
        vars(self).update(vars(channel))
        self._seconds = seconds
        self._restart()

    def send(self, event: object, *, beat: bool = False) -> None:
        super().send(event, beat=beat)
        if beat:
            self._restart()

    def _restart(self) -> None:
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_PROF, self._seconds)


class _Finder:
    """Lets the other finders find each module, and changes the loader of one."""

    def __init__(self, file: str, source: str, channel: Channel) -> None:
        self._file, self._source, self._channel = os.path.realpath(file), source, channel

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        others = [f for f in sys.meta_path if f is not self and hasattr(f, "find_spec")]
        spec = next(filter(None, (f.find_spec(name, path, target) for f in others)), None)
        if spec and spec.origin and os.path.realpath(spec.origin) == self._file:
            spec.loader = _Loader(name, spec.origin, self._source, self._channel)
        return spec


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, source: str, channel: Channel) -> None:
        super().__init__(name, path)
        self._source, self._channel = source, channel

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._source, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        try:
            super().exec_module(module)
        except BaseException:  # imported inside a function, this would pass for a failed check
            self._channel.send(["unloadable"])
            raise


class _Survey(run_script.ScriptRun):
    def run(self) -> None:
        sys.setrecursionlimit(2 * sys.getrecursionlimit())  # tracing needs frames of its own
        observer = self._observer = _Surveyor(self._channel, self._namespace)
        super().run()
        self._channel.send(["ran", sorted(observer.functions)])


class _Surveyor(Observer):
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
