"""Tells an exception that shows a bug from one that shows only that the code could not run."""

import errno
import os
import re
import sys
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from pytest_failuremap._source.script import Script

from .messages import AccidentFields
from .receivers import is_method_of_another_type, is_use_of_failed_import
from .tracebacks import error_text, files_passed, safe_text, type_names

TYPO = "typo"
MISSING_MODULE = "missing module"
WRONG_PARAMETERS = "wrong parameters"
DENIED = "denied"
MISSING_FILE = "missing file"
STUB = "stub"
NO_TERMINAL = "no terminal"

# Python gives these no class of their own, so only the message tells them from a bug.
_BY_MESSAGE = (
    (
        "TypeError",
        r"[\w.<>]+\(\) (got an unexpected keyword|got multiple values|missing .*required|takes )"
        r"|'\w+' is an invalid keyword argument|\w+ expected .*\d+ arguments?, got",
        WRONG_PARAMETERS,
    ),
    ("TypeError", r"'module' object is not callable", TYPO),
    ("OSError", r".*: cannot open shared object file|dlopen\(", MISSING_MODULE),
    ("OperationalError", r"unable to open database file|attempt to write a readonly", DENIED),
    ("EOFError", r"EOF when reading a line", NO_TERMINAL),
    ("BdbQuit", r"", NO_TERMINAL),
)

_TRIED_FIRST = (ImportError, AttributeError, NotImplementedError, TypeError, EOFError)
_LONGEST_CHAIN = 10


def accident_in(
    error: BaseException, script: Script | None, function: Any = None
) -> AccidentFields | None:
    """The fields of an `Accident`, if this is one. `function` is the `solve` that raised it.

    Whether a denial or a missing file is isolation's doing is for the parent to say.
    """
    if "BaseExceptionGroup" in type_names(error):
        members = [accident_in(each, script) for each in getattr(error, "exceptions", ())]
        if members and members[0] and all(members):
            return {**members[0], "types": [*members[0]["types"], *type_names(error)]}
        return None
    kind, culprit = "", error
    if _has_wrong_parameters(error, function):
        kind = WRONG_PARAMETERS
    for link in _chain(error):
        if not kind:
            kind, culprit = _kind_of(link, script), link
    if not kind:
        return None
    return {
        "kind": kind,
        "message": error_text(culprit),
        "types": [*type_names(culprit), *type_names(error)],
        "file": getattr(culprit, "filename", "") if kind == MISSING_FILE else "",
    }


def _kind_of(error: BaseException, script: Script | None) -> str:
    if script and is_use_of_failed_import(error, script):
        return MISSING_MODULE
    if script and is_method_of_another_type(error, script):
        return TYPO
    if isinstance(error, NameError):
        # A variable that only some paths set is a bug like any other.
        return "" if isinstance(error, UnboundLocalError) else TYPO
    if isinstance(error, AttributeError):
        return TYPO if _is_misspelt_attribute(error) else ""
    if isinstance(error, ImportError):
        return MISSING_MODULE
    if isinstance(error, NotImplementedError):
        return STUB
    for name, pattern, kind in _BY_MESSAGE:
        if type(error).__name__ == name and re.match(pattern, safe_text(str, error, 500)):
            return kind
    if isinstance(error, FileNotFoundError):
        is_relative = isinstance(error.filename, str) and not os.path.isabs(error.filename)
        return MISSING_FILE if is_relative else ""
    if isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EPERM):
        return DENIED
    socket = sys.modules.get("_socket")
    return DENIED if socket and isinstance(error, socket.gaierror) else ""


def _chain(error: BaseException) -> Iterator[BaseException]:
    """An exception, and those that it only passes on under another type."""
    link: BaseException | None = error
    for _ in range(_LONGEST_CHAIN):
        if link is None:
            return
        yield link
        # Code that falls back after a failed try may well have a real bug in its fallback.
        is_fallback = isinstance(link.__context__, _TRIED_FIRST)
        link = link.__cause__ or (None if is_fallback else link.__context__)


def _has_wrong_parameters(error: BaseException, function: Any) -> bool:
    """Whether the call failed before any line of the function ran."""
    is_call_error = isinstance(error, TypeError) and isinstance(function, FunctionType)
    return is_call_error and function.__code__.co_filename not in files_passed(error)


def _is_misspelt_attribute(error: AttributeError) -> bool:
    """Whether a module lacks the name, or no class at all has it.

    Otherwise the name is right and the object is wrong, as with `None.strip()`, which is a bug.
    """
    if error.name is None or error.obj is None:
        return False
    if isinstance(error.obj, ModuleType):
        return True
    classes, seen = [object], {id(object)}
    for each in classes:
        if error.name in vars(each) or error.name in getattr(each, "__dataclass_fields__", ()):
            return False
        for subclass in type.__subclasses__(each):
            if id(subclass) not in seen:
                seen.add(id(subclass))
                classes.append(subclass)
    return True
