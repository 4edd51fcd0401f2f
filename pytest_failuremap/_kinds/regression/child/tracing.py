"""Traces a test as it runs, to find the code that it reaches or the misfits that are swallowed.

A *misfit* is an exception of one of `MISFIT_TYPES`. It is *swallowed* if a handler for any
exception takes it, as a web framework does to answer with status 500.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from types import CodeType, FrameType, TracebackType
from typing import Any, NamedTuple

from .events import MisfitFields, Place
from .failures import MISFIT_TYPES, ProjectPaths, describe_misfit, places_in

_Tracer = Callable[[FrameType, str, Any], Any]
_MOST_MISFITS = 500


class _CallTracer:
    """Traces calls between `start` and `stop`, in this thread and in those that start meanwhile."""

    def __init__(self, paths: ProjectPaths) -> None:
        self._paths = paths

    def start(self) -> None:
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)

    def stop(self) -> None:
        sys.settrace(None)
        threading.settrace(None)

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> _Tracer | None:
        """Note a call. Return the function that is to trace its frame, or None for no tracing."""
        raise NotImplementedError


class CallWatch(_CallTracer):
    """Notes the first line of each of the project's functions that is called."""

    def __init__(self, paths: ProjectPaths) -> None:
        super().__init__(paths)
        self._called: dict[int, CodeType] = {}

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> None:
        code = frame.f_code
        self._called[id(code)] = code  # to hash the code itself would take far longer

    def reached(self) -> set[Place]:
        """Return the path and first line of each of the project's functions that was called."""
        places = set()
        for code in list(self._called.values()):
            path = self._paths.relative(code.co_filename)
            if path:
                places.add((path, code.co_firstlineno))
        return places


class LineWatch(_CallTracer):
    """Finds out whether any of some lines is run. They are given by path."""

    def __init__(self, paths: ProjectPaths, lines: Mapping[str, Sequence[int]]) -> None:
        super().__init__(paths)
        self._lines = lines
        self._reached: set[Place] = set()

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> _Tracer | None:
        is_watched = self._paths.relative(frame.f_code.co_filename) in self._lines
        if is_watched and not self._reached:
            return self._on_line
        return None

    def _on_line(self, frame: FrameType, event: str, argument: Any) -> _Tracer:
        path = self._paths.relative(frame.f_code.co_filename)
        if event == "line" and frame.f_lineno in self._lines[path]:
            self._reached.add((path, frame.f_lineno))
        return self._on_line

    def reached(self) -> set[Place]:
        """Return some of the watched lines that ran, or an empty set if none did.

        Tracing is slow, so once one has run, no further call is traced.
        """
        return self._reached


class _SeenMisfit(NamedTuple):
    """An exception as it was when it first passed through one of the project's frames."""

    error: BaseException
    traceback: TracebackType
    stack: list[Place]


class MisfitWatch(_CallTracer):
    """Keeps each exception of a misfit type that passes through the project's files."""

    def __init__(self, paths: ProjectPaths) -> None:
        super().__init__(paths)
        self._seen: dict[int, _SeenMisfit] = {}
        """By the `id` of the exception."""

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> _Tracer | None:
        if not self._paths.relative(frame.f_code.co_filename):
            return None
        frame.f_trace_lines = False
        return self._on_event

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> _Tracer:
        """Keep a misfit the first time that it passes through a traced frame."""
        if event != "exception" or not isinstance(argument[1], MISFIT_TYPES):
            return self._on_event
        _, error, traceback = argument
        if id(error) not in self._seen and len(self._seen) < _MOST_MISFITS:
            self._seen[id(error)] = _SeenMisfit(error, traceback, self._stack(frame))
        return self._on_event

    def _stack(self, frame: FrameType | None) -> list[Place]:
        """List the project's lines that led to a frame, the outermost first."""
        places = []
        while frame:
            path = self._paths.relative(frame.f_code.co_filename)
            if path:
                places.append((path, frame.f_lineno))
            frame = frame.f_back
        return places[::-1]

    def swallowed(self, raised: Sequence[BaseException]) -> list[MisfitFields]:
        """Describe the misfits that a handler took without expecting them.

        `raised` are the exceptions with which the test failed. They are left out.
        """
        descriptions = []
        for error, traceback, stack in list(self._seen.values()):
            if any(error is other for other in raised):
                continue
            if _was_expected(error, error.__traceback__ or traceback):
                continue
            places = stack or places_in(error, self._paths)
            description = describe_misfit(error, places, self._paths)
            if description not in descriptions:
                descriptions.append(description)
        return descriptions


def _was_expected(error: BaseException, outermost: TracebackType) -> bool:
    """Whether the code that stopped an exception was looking out for its type."""
    frame = outermost.tb_frame
    if frame.f_lasti == outermost.tb_lasti:
        return True  # that frame never went on, so a builtin such as `hasattr` stopped it
    # A function with `except TypeError` has that name among those of its code.
    specific_types = [cls for cls in type(error).__mro__ if cls not in Exception.__mro__]
    return any(cls.__name__ in frame.f_code.co_names for cls in specific_types)
