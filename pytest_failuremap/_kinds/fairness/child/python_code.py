"""Loads the user's Python functions, and describes what they raise."""

import importlib
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pytest_failuremap._isolation.child.loaded_modules import count_as_new
from pytest_failuremap._kinds.fairness.engine.observation import LoadError
from pytest_failuremap._kinds.fairness.engine.payloads import FunctionLocation
from pytest_failuremap._source.imports import above_packages
from pytest_failuremap._source.loading import MissingName, find_name, load_module

_FRAMES_SHOWN = 8
# Where the frames that are not the user's come from: this package, and Python's importer.
_MACHINERY = (
    str(Path(__file__).parents[3]) + os.sep,
    os.path.dirname(importlib.__file__) + os.sep,
    "<frozen importlib",
)


def headline_of(error: BaseException) -> str:
    return traceback.format_exception_only(error)[-1].strip()[:500]


def trace_of(error: BaseException) -> str:
    """The frames of the user's own code."""
    frames = traceback.extract_tb(error.__traceback__)
    frames[:] = [frame for frame in frames if not frame.filename.startswith(_MACHINERY)]
    lines = traceback.format_list(frames[-_FRAMES_SHOWN:])
    if isinstance(error, SyntaxError):
        lines += traceback.format_exception_only(error)[:-1]
    return "".join(lines)


def load_function(location: FunctionLocation) -> tuple[Callable[..., Any], str]:
    """Import a function, and return it with its module's file. Raises LoadError."""
    module = location["module"]
    file = location["file"]
    name = location["name"]
    if file:  # for the rest of the job, since a function may import its neighbours when called
        sys.path.insert(0, str(above_packages(Path(file).parent)))
    try:
        loaded = load_module(module, file, location["roots"])
    except BaseException as error:
        remedy = "Mend the module, or the contract's name for it."
        raise LoadError(headline_of(error), remedy, trace_of(error)) from None
    count_as_new(module)  # even one that was there already must be vouched for
    try:
        found = find_name(loaded, name)
    except MissingName as error:
        owner = error.owner
        names = [n for n in dir(owner) if n[0] != "_" and callable(getattr(owner, n, None))]
        remedy = f"Name one of: {', '.join(names[:20])}." if names else "Define it."
        raise LoadError(str(error), remedy) from None
    if not callable(found):
        raise LoadError(f"`{name}` is not a function", "Name a function.")
    return found, getattr(loaded, "__file__", None) or ""
