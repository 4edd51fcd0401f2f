"""Gives `--pdb` a place to stop for a wrong value, for which nothing was raised."""

from __future__ import annotations

import linecache
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType, TracebackType

from pytest_failuremap._kinds.case.child.messages import StagePayload
from pytest_failuremap._kinds.case.child.observer import Observer

_OUR_PACKAGE = __name__.partition(".")[0]


class WrongValue(Exception):
    """Stands for a check that failed. Its traceback ends where `solve` returned."""


class ReturnWatcher:
    """Keeps the frame of the latest call of `solve`, with the variables that it ended with."""

    def __init__(self) -> None:
        self._returned: FrameType | None = None

    @contextmanager
    def watching(self, payload: StagePayload) -> Iterator[None]:
        """Watch a run, and let the debugger list the code in it that has no file."""
        _offer_source(payload["filename"], payload["script"])
        if "source" in payload["repair"]:
            _offer_source(payload["repair"]["filename"], payload["repair"]["source"])
        earlier = sys.getprofile()
        sys.setprofile(self._note_return)
        try:
            yield
        finally:
            sys.setprofile(earlier)

    def wrong_value(self) -> WrongValue:
        """Make an exception with a traceback of two frames: the check, and the latest `solve`.

        Call this within each check. In the debugger, `up` then leads to that check.
        """
        frames = [self._returned] if self._returned else []
        self._returned = None
        for frame, _ in traceback.walk_stack(sys._getframe()):
            if not _is_ours(frame):
                frames.append(frame)
                break
        trace = None
        for frame in frames:
            trace = TracebackType(trace, frame, frame.f_lasti, frame.f_lineno)
        return WrongValue().with_traceback(trace)

    def _note_return(self, frame: FrameType, event: str, argument: object) -> None:
        """Keep the frame of `solve` as it returns. This is the profile function."""
        is_from_observer = frame.f_back and frame.f_back.f_code is Observer.call.__code__
        if event == "return" and is_from_observer and not _is_ours(frame):
            self._returned = frame


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(f"{_OUR_PACKAGE}.")


def _offer_source(filename: str, source: str) -> None:
    """Put source that has no file where the debugger looks for the lines of files."""
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
