"""Exceptions and calls, described in text while their objects are still at hand."""

from __future__ import annotations

import os
from types import FrameType, FunctionType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # each scored sample's process has this module, and needs no more
    from .messages import ObservationFields

_OURS = os.path.abspath(os.path.join(__file__, "../../../..")) + os.sep
_FIRST_FRAMES, _LAST_FRAMES = 3, 7
_LONGEST_MESSAGE = 2000
_LONGEST_ARGUMENT = 300


class NoSolve(Exception):
    """The code does not give the function that the checks call."""


def describe(error: BaseException, sources: dict[str, list[str]]) -> ObservationFields:
    """Describe an exception as a fault. `sources` has the lines of the code that has no file."""
    if isinstance(error, NoSolve):
        return {"status": "no-solve", "message": str(error)}
    status, message = "exception", error_text(error)
    if isinstance(error, SystemExit):
        status, message = "exited", f"called exit({safe_text(str, error, _LONGEST_MESSAGE)})"
    elif isinstance(error, MemoryError):
        status, message = "memory", "ran out of memory"
    frames = _frames(error, sources)
    return {"status": status, "message": message, "types": type_names(error), "frames": frames}


def error_text(error: BaseException) -> str:
    """`raised KeyError: 'a'`."""
    text = safe_text(str, error, _LONGEST_MESSAGE)
    return f"raised {type(error).__name__}" + (f": {text}" if text else "")


def type_names(error: BaseException) -> list[str]:
    """The name of an exception's class, and then those of its bases."""
    return [kind.__name__ for kind in type(error).__mro__[:-1]]


def describe_syntax_error(error: Exception, filename: str) -> ObservationFields:
    if not isinstance(error, SyntaxError):
        reason = str(error) or "it is too large, or nested too deeply"
        return {"status": "syntax-error", "message": f"does not compile: {reason}"}
    frame = [error.filename or filename, error.lineno or 1, "<module>", (error.text or "").strip()]
    message = f"does not compile: {error.msg} (line {frame[1]})"
    return {"status": "syntax-error", "message": message, "frames": [frame]}


def files_passed(error: BaseException) -> list[str]:
    """The file of each frame that the exception left, outermost first."""
    return [trace.tb_frame.f_code.co_filename for trace in _entries(error)]


def last_place(error: BaseException) -> tuple[FrameType | None, int]:
    """The frame and the line in which an exception was raised, if it ever was."""
    entries = _entries(error)
    return (entries[-1].tb_frame, entries[-1].tb_lineno or 1) if entries else (None, 0)


def call_text(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    parts = [*map(_argument, args), *(f"{key}={_argument(v)}" for key, v in kwargs.items())]
    return f"{name}({', '.join(parts[:20])}{', ...' if len(parts) > 20 else ''})"


def safe_text(spell: Any, value: Any, width: int) -> str:
    try:
        text: str = spell(value)
        return text if len(text) <= width else text[: width - 3] + "..."
    except Exception:
        return f"<{type(value).__name__}>"


def _argument(value: Any) -> str:
    if type(value) is FunctionType:
        return value.__name__
    if type(value) in (list, tuple, str, bytes) and len(value) > _LONGEST_ARGUMENT:
        value = value[: _LONGEST_ARGUMENT + 1]
    return safe_text(repr, value, _LONGEST_ARGUMENT)


def _entries(error: BaseException) -> list[Any]:
    entries, trace = [], error.__traceback__
    while trace is not None:
        entries.append(trace)
        trace = trace.tb_next
    return entries


def _frames(error: BaseException, sources: dict[str, list[str]]) -> list[list[Any]]:
    places = [(e.tb_frame.f_code, e.tb_lineno or 1) for e in _entries(error)]
    places = [p for p in places if not p[0].co_filename.startswith((_OURS, "<frozen importlib"))]
    if len(places) > _FIRST_FRAMES + _LAST_FRAMES:
        places = places[:_FIRST_FRAMES] + places[-_LAST_FRAMES:]
    return [[c.co_filename, n, c.co_name, _line(c.co_filename, n, sources)] for c, n in places]


def _line(filename: str, number: int, sources: dict[str, list[str]]) -> str:
    if filename not in sources:
        try:
            with open(filename, encoding="utf-8", errors="replace") as stream:
                sources[filename] = stream.read(1 << 22).split("\n")
        except (OSError, ValueError):
            sources[filename] = []
    return "".join(sources[filename][number - 1 : number]).strip()[:_LONGEST_ARGUMENT]
