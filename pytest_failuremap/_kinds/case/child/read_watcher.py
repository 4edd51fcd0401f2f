"""Reports what a case's script uses, for the gate. Each event is `["use", use]`.

The checks call the code under test, which may call back, so only the stack tells whose a use is.
"""

import os
import sys
from _thread import get_ident
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType
from typing import Any

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._kinds.case.child.harness import CompiledScript
from pytest_failuremap._kinds.case.child.load_repair import MODULE_NAME
from pytest_failuremap._kinds.case.child.observer import Observer, Tracked
from pytest_failuremap._usage.child.uses import Role, Use
from pytest_failuremap._usage.child.watcher import Account, callers, watcher_of_this_process


class ReadWatcher(Account):
    """Watches a script to its end. That cannot be undone, so it is only for a child process."""

    def __init__(self, channel: Channel, script: CompiledScript, namespace: dict[str, Any]) -> None:
        super().__init__("tested", self._send)
        self._channel = channel
        self._script = script
        self._namespace = namespace
        self._main_thread = get_ident()
        self._scratch = os.path.join(os.getcwd(), "")
        self._solve: object = None
        self._code_ids_of_solve: set[int] = set()

    def start(self, *, follows_calls: bool) -> None:
        """Start to report the files that are used, and with `follows_calls` the functions too."""
        watcher = watcher_of_this_process()
        self._misses = watcher.watching_misses()  # kept, or collecting it would end the block
        self._misses.__enter__()
        watcher.start(self, follows_calls=follows_calls)

    def role_of(self, frame: FrameType) -> Role | None:
        """Say whether a frame works for the code under test or for the checks. None if neither."""
        is_in_script = False
        for caller in self._stack(frame):
            if self._is_under_test(caller):
                return "tested"
            if caller.f_code.co_filename != self._script.filename:
                continue
            if self._script.code_lines is None:
                is_in_script = True  # only the rest of the stack tells whether this is `solve`
            else:
                first, last = self._script.code_lines
                return "tested" if first <= caller.f_lineno <= last else "judge"
        return "judge" if is_in_script else None

    def _send(self, use: Use) -> None:
        """Report a use, unless it is of the empty folder that this process was started in."""
        if not os.path.join(use.path, "").startswith(self._scratch):
            self._channel.send(["use", use])

    def _stack(self, frame: FrameType) -> Iterator[FrameType]:
        """Yield a frame and its callers. In another thread, go on with the main thread's stack.

        A thread is taken to work for whatever the main thread is running.
        """
        yield from callers(frame)
        if get_ident() != self._main_thread:
            yield from callers(sys._current_frames().get(self._main_thread))

    def _is_under_test(self, frame: FrameType) -> bool:
        """Whether a frame is a call of `solve`, or runs the code of `solve` or of the repair."""
        if frame.f_code is Observer.call.__code__ or frame.f_globals.get("__name__") == MODULE_NAME:
            return True
        # If `solve` is a class or a generator, its code runs with no `Observer.call` on the stack.
        solve = self._namespace.get(self._script.entry)
        if solve is not self._solve:
            self._solve = solve
            self._code_ids_of_solve = {id(code) for code in _code_of(solve)}
        return id(frame.f_code) in self._code_ids_of_solve


def _code_of(solve: object) -> Iterator[CodeType]:
    """Yield the code of a function, or of each method of a class."""
    waiting: list[object] = []
    if isinstance(solve, type):
        for base in solve.__mro__[:-1]:  # the last is `object`
            waiting += vars(base).values()
    else:
        waiting.append(solve)
    for function in waiting:  # the list grows as wrappers are opened
        if isinstance(function, FunctionType):
            yield function.__code__
        elif isinstance(function, property):
            waiting += [function.fget, function.fset]
        elif isinstance(function, Tracked | staticmethod | classmethod):
            waiting.append(function.__wrapped__)
