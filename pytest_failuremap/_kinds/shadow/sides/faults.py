"""What can go wrong on a move, and the calls into users' code that turn errors into faults."""

from __future__ import annotations

import copy
import importlib
import os
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ...._model.text import clip
from ..states.differences import Difference

# Where the frames that are not the user's come from: this package, and Python's importer.
_MACHINERY = (
    str(Path(__file__).parents[3]) + os.sep,
    os.path.dirname(importlib.__file__) + os.sep,
    "<",
)


class Fault(Exception):
    """Two faults with the same `signature` are taken for one, when a failure is shrunk."""

    def __init__(
        self,
        status: str,
        message: str,
        *,
        about: str = "",
        differences: Sequence[Difference] = (),
        notes: Sequence[tuple[str, str]] = (),
        error: BaseException | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.signature = (status, about)
        self.differences = differences
        self.notes = notes
        self.error = error
        self.hatch: str | None = None
        """The hatch whose code or paths are at fault."""


def call(who: str, code: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return code(*arguments)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a `pytest.skip` or `sys.exit` must not read as success
        about = f"{who} {type(error).__name__}"
        message = f"{who} raised {error_text(error)}"
        raise Fault("exception", message, about=about, error=error) from error


def copied(*values: Any) -> tuple[Any, ...]:
    """Copied together, so that a move which points into its state points into the copy."""
    try:
        return copy.deepcopy(values)
    except Exception as error:
        message = f"the state or the move cannot be copied: {error_text(error)}"
        remedy = "Keep locks, files and the like out of it, or give it a `__deepcopy__`."
        raise Fault("uncopyable", message, notes=[("remedy", remedy)], error=error) from error


def error_text(error: BaseException) -> str:
    try:
        text = clip(str(error).strip(), 500)
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def frames_of(error: BaseException) -> list[traceback.FrameSummary]:
    """The user's part of the traceback."""
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if not frame.filename.startswith(_MACHINERY)]
