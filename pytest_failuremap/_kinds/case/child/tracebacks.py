"""Describes exceptions and calls in text, in the process where their objects are at hand."""

from __future__ import annotations

import os
from collections.abc import Callable
from types import FrameType, FunctionType, TracebackType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # each scored sample's process has this module, and needs no more
    from .messages import ObservationFields

_OUR_FOLDER = os.path.abspath(os.path.join(__file__, "../../../..")) + os.sep
_HIDDEN_FILES = (_OUR_FOLDER, "<frozen importlib")
# A long traceback keeps only so many frames at each end.
_FIRST_FRAMES = 3
_LAST_FRAMES = 7
_MOST_ARGUMENTS = 20
_MOST_CHARACTERS_READ = 1 << 22
_LONGEST_MESSAGE = 2000
_LONGEST_ARGUMENT = 300


class NoSolve(Exception):
    """The code does not give the function that the checks call."""


def describe(error: BaseException, sources: dict[str, list[str]]) -> ObservationFields:
    """Describe an exception as a fault. `sources` has the lines of the code that has no file."""
    if isinstance(error, NoSolve):
        return {"status": "no-solve", "message": str(error)}
    if isinstance(error, SystemExit):
        status = "exited"
        message = f"called exit({safe_text(str, error, _LONGEST_MESSAGE)})"
    elif isinstance(error, MemoryError):
        status = "memory"
        message = "ran out of memory"
    else:
        status = "exception"
        message = error_text(error)
    frames = _frames(error, sources)
    return {"status": status, "message": message, "types": type_names(error), "frames": frames}


def error_text(error: BaseException) -> str:
    """Put an exception into a phrase, such as `raised KeyError: 'a'`."""
    name = type(error).__name__
    text = safe_text(str, error, _LONGEST_MESSAGE)
    return f"raised {name}: {text}" if text else f"raised {name}"


def type_names(error: BaseException) -> list[str]:
    """Return the name of an exception's class, and then those of its bases."""
    return [kind.__name__ for kind in type(error).__mro__[:-1]]


def describe_syntax_error(error: Exception, filename: str) -> ObservationFields:
    """Describe a failure to compile as a fault. `filename` serves if the error names no file."""
    if not isinstance(error, SyntaxError):
        reason = str(error) or "it is too large, or nested too deeply"
        return {"status": "syntax-error", "message": f"does not compile: {reason}"}
    line = error.lineno or 1
    frame = [error.filename or filename, line, "<module>", (error.text or "").strip()]
    message = f"does not compile: {error.msg} (line {line})"
    return {"status": "syntax-error", "message": message, "frames": [frame]}


def files_passed(error: BaseException) -> list[str]:
    """Return the file of each frame that the exception left, outermost first."""
    return [trace.tb_frame.f_code.co_filename for trace in _entries(error)]


def last_place(error: BaseException) -> tuple[FrameType | None, int]:
    """Return the frame and the line that raised an exception. `(None, 0)` if none did."""
    entries = _entries(error)
    if not entries:
        return None, 0
    return entries[-1].tb_frame, entries[-1].tb_lineno or 1


def call_text(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    """Spell a call as in `solve(10, size=3)`, with long arguments cut short."""
    parts = [_argument_text(value) for value in args]
    for keyword, value in kwargs.items():
        parts.append(f"{keyword}={_argument_text(value)}")
    if len(parts) > _MOST_ARGUMENTS:
        parts[_MOST_ARGUMENTS:] = ["..."]
    return f"{name}({', '.join(parts)})"


def safe_text(spell: Callable[[Any], str], value: Any, width: int) -> str:
    """Return `spell(value)`, cut to `width`. If that raises, name the value's type."""
    try:
        text = spell(value)
        return text if len(text) <= width else text[: width - 3] + "..."
    except Exception:
        return f"<{type(value).__name__}>"


def _argument_text(value: Any) -> str:
    if type(value) is FunctionType:
        return value.__name__
    if type(value) in (list, tuple, str, bytes) and len(value) > _LONGEST_ARGUMENT:
        value = value[: _LONGEST_ARGUMENT + 1]  # spares making a repr of what would be cut off
    return safe_text(repr, value, _LONGEST_ARGUMENT)


def _entries(error: BaseException) -> list[TracebackType]:
    """Return an exception's traceback as a list, outermost first."""
    entries = []
    entry = error.__traceback__
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    return entries


def _frames(error: BaseException, sources: dict[str, list[str]]) -> list[list[Any]]:
    """Return the file, line number, function and text of each frame that is worth showing."""
    entries = [
        entry
        for entry in _entries(error)
        if not entry.tb_frame.f_code.co_filename.startswith(_HIDDEN_FILES)
    ]
    if len(entries) > _FIRST_FRAMES + _LAST_FRAMES:
        entries = entries[:_FIRST_FRAMES] + entries[-_LAST_FRAMES:]
    frames = []
    for entry in entries:
        code = entry.tb_frame.f_code
        line = entry.tb_lineno or 1
        text = _line_text(code.co_filename, line, sources)
        frames.append([code.co_filename, line, code.co_name, text])
    return frames


def _line_text(filename: str, number: int, sources: dict[str, list[str]]) -> str:
    """Return one line of a file, which is read into `sources` if need be. Empty if it has none."""
    if filename not in sources:
        try:
            with open(filename, encoding="utf-8", errors="replace") as stream:
                sources[filename] = stream.read(_MOST_CHARACTERS_READ).split("\n")
        except (OSError, ValueError):
            sources[filename] = []
    lines = sources[filename]
    if not 0 < number <= len(lines):
        return ""
    return lines[number - 1].strip()[:_LONGEST_ARGUMENT]
