"""Describes an exception that the user's code raised.

This runs in child processes too, so it uses the standard library alone.
"""

import importlib
import os
import traceback

_LONGEST_MESSAGE = 500

# How the file name of a frame starts if the frame is not the user's.
_NOT_THE_USERS = (
    os.path.dirname(os.path.dirname(__file__)) + os.sep,  # this package
    os.path.dirname(importlib.__file__) + os.sep,
    "<",  # code with no file, such as `<frozen importlib._bootstrap>`
)


def error_text(error: BaseException) -> str:
    """Return an exception's type and message, such as `KeyError: 'a'`. A long message is cut.

    The type stands alone if there is no message, or if the exception's `__str__` raises.
    """
    type_name = type(error).__name__
    try:
        message = str(error).strip()
    except Exception:
        return type_name
    if not message:
        return type_name
    if len(message) > _LONGEST_MESSAGE:
        message = message[: _LONGEST_MESSAGE - 3] + "..."
    return f"{type_name}: {message}"


def user_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """Return the frames of an exception's traceback that are in the user's files, outermost first.

    The list is empty if none of that code ran, as when a call has the wrong number of arguments.
    """
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if not frame.filename.startswith(_NOT_THE_USERS)]
