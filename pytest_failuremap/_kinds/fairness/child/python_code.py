"""Loads the user's Python functions, and describes what they raise."""

import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pytest_failuremap._isolation.child.loaded_modules import count_as_new
from pytest_failuremap._kinds.fairness.engine.observation import GeneratorFault, LoadError, Unusable
from pytest_failuremap._kinds.fairness.engine.payloads import FunctionLocation
from pytest_failuremap._source.imports import above_packages
from pytest_failuremap._source.loading import MissingName, find_name, load_module
from pytest_failuremap._values.raised import error_text, user_frames

_FRAMES_SHOWN = 8
_NAMES_SUGGESTED = 20


def load_function(location: FunctionLocation) -> tuple[Callable[..., Any], str]:
    """Import a function, and return it with its module's file. Raises LoadError."""
    file = location["file"]
    if file:  # for the rest of the job, since a function may import its neighbours when called
        sys.path.insert(0, str(above_packages(Path(file).parent)))
    try:
        module = load_module(location["module"], file, location["roots"])
    except BaseException as error:
        remedy = "Mend the module, or the contract's name for it."
        raise LoadError(error_text(error), remedy, _traceback_text(error)) from None
    # The parent checks which files the job's modules came from. Have it check this one even if it
    # had been imported before the job.
    count_as_new(location["module"])
    try:
        function = find_name(module, location["name"])
    except MissingName as error:
        raise LoadError(str(error), _suggest_functions(error.owner)) from None
    if not callable(function):
        raise LoadError(f"`{location['name']}` is not a function", "Name a function.")
    return function, getattr(module, "__file__", None) or ""


def fault_of(error: BaseException, signature: str) -> GeneratorFault:
    """Describe an exception from a call of the user's code.

    `signature` says how the function should be declared. It is the remedy for a TypeError that has
    no frame in the user's code, as when the function takes other arguments.
    """
    if isinstance(error, Unusable):
        return error.fault
    details = []
    trace = _traceback_text(error)
    if trace:
        details.append(("traceback", trace))
    elif isinstance(error, TypeError):
        details.append(("remedy", signature))
    message = f"raised {error_text(error)}"
    return GeneratorFault(status="exception", message=message, details=details)


def _suggest_functions(owner: object) -> str:
    """Word the remedy for a missing name: the public functions that its module or class has."""
    names = []
    for name in dir(owner):
        if not name.startswith("_") and callable(getattr(owner, name, None)):
            names.append(name)
    if not names:
        return "Define it."
    return f"Name one of: {', '.join(names[:_NAMES_SUGGESTED])}."


def _traceback_text(error: BaseException) -> str:
    """Format the last frames of the user's own code, and the place of a syntax error."""
    lines = traceback.format_list(user_frames(error)[-_FRAMES_SHOWN:])
    if isinstance(error, SyntaxError):
        lines += traceback.format_exception_only(error)[:-1]
    return "".join(lines)
