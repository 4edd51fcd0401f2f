"""The job that runs a repair as `run_script` does, with what mutation testing needs besides.

It sends these further events:

    ["unloadable"]          Importing the mutated file raised an exception.
    ["cpu", seconds]        The processor time that the run took.
    ["elapsed", seconds]    The time on the clock.
    ["arguments", pair]     In a survey, the `[args, kwargs]` of a call of `solve`.
    ["ran", functions]      In a survey, the `[file, line]` of each function that the repair ran.
"""

import os
import sys
import time
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType, FrameType, ModuleType
from typing import Any, TypedDict

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._kinds.case.child import run_script
from pytest_failuremap._kinds.case.child.messages import StagePayload
from pytest_failuremap._kinds.case.child.observer import Observer, Tracked
from pytest_failuremap._values.codec import encode
from pytest_failuremap._values.plain import NotPlain, reduce

_CALLS_KEPT = 200


class FileReplacement(TypedDict):
    """A file, and the source that importing it is to run instead of its own."""

    file: str
    source: str


class MutantPayload(StagePayload, total=False):
    """A run of a repair, and what to change or to report in it."""

    replace: FileReplacement
    survey: bool
    """Report how the repair is called, and which functions it runs."""


def run(payload: MutantPayload, channel: Channel) -> None:
    """Run the checks against the repair or its mutant, and report how long that took."""
    if "replace" in payload:
        replacement = payload["replace"]
        sys.meta_path.insert(0, _MutantFinder(replacement["file"], replacement["source"], channel))
    cpu_at_start = time.process_time()
    started_at = time.monotonic()
    if payload.get("survey"):
        _survey(payload, channel)
    else:
        run_script.run(payload, channel)
    channel.send(["cpu", time.process_time() - cpu_at_start])
    channel.send(["elapsed", time.monotonic() - started_at])


def _survey(payload: StagePayload, channel: Channel) -> None:
    """Run the repair, and report its arguments and the functions that it went through."""
    sys.setrecursionlimit(2 * sys.getrecursionlimit())  # tracing needs frames of its own
    surveyor = _Surveyor(channel, {"__name__": "__main__"})
    run_script.compile_and_run(payload, surveyor)
    channel.send(["ran", sorted(surveyor.functions)])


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
            spec = finder.find_spec(name, path, target)
            if spec:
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


class _Surveyor(Observer):
    """Reports the arguments of each call of the repair, and notes the functions that it runs."""

    def __init__(self, channel: Channel, namespace: dict[str, Any]) -> None:
        super().__init__(channel, namespace, is_repair=True)
        self.functions: set[tuple[str, int]] = set()
        """The file and the first line of each."""
        self._calls_sent = 0

    def call(self, tracked: Tracked, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        self._send_arguments(args, kwargs)
        earlier_tracer = sys.gettrace()
        sys.settrace(self._note_function)
        try:
            return super().call(tracked, args, kwargs)
        finally:
            sys.settrace(earlier_tracer)

    def _send_arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """Report a call, unless enough have been or its arguments are not plain data."""
        if self._calls_sent >= _CALLS_KEPT:
            return
        try:
            plain = reduce([args, kwargs])
        except NotPlain:
            return
        self._calls_sent += 1
        self.channel.send(["arguments", encode(plain)])

    def _note_function(self, frame: FrameType, event: str, argument: Any) -> None:
        """Note the code that is being entered, unless it is such as `<module>` or `<listcomp>`."""
        code = frame.f_code
        if not code.co_name.startswith("<") or code.co_name == "<lambda>":
            self.functions.add((code.co_filename, code.co_firstlineno))
