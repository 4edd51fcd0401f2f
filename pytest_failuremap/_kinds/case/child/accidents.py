"""Tells an exception that shows a bug from an accident.

An accident shows only that the code could not run: a misspelt name, say, or a missing module.
Any check would fail on it, so it says nothing of whether the checks catch the bug.
"""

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

# The kinds of accident. `catches.py` puts each into words.
TYPO = "typo"
MISSING_MODULE = "missing module"
WRONG_PARAMETERS = "wrong parameters"
DENIED = "denied"
MISSING_FILE = "missing file"
STUB = "stub"
NO_TERMINAL = "no terminal"

# Python gives these no class of their own, so only the message tells them from a bug.
# Each row has the name of a class, a pattern for the start of the message, and the kind.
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

# What code catches in order to fall back on another way.
_TRIED_FIRST = (ImportError, AttributeError, NotImplementedError, TypeError, EOFError)
_LONGEST_CHAIN = 10


def accident_in(
    error: BaseException, script: Script | None, function: Any = None
) -> AccidentFields | None:
    """Describe an exception as an accident, or return None if it may show a bug.

    `function` is the `solve` that raised it. Whether a denial or a missing file is isolation's
    doing is for the parent to say.
    """
    if "BaseExceptionGroup" in type_names(error):  # by name, as Python 3.10 has no such builtin
        return _accident_in_group(error, script)
    if _has_wrong_parameters(error, function):
        return _describe_accident(WRONG_PARAMETERS, error, error)
    for cause in _chain(error):
        kind = _kind_of(cause, script)
        if kind:
            return _describe_accident(kind, cause, error)
    return None


def _accident_in_group(group: BaseException, script: Script | None) -> AccidentFields | None:
    """Describe an exception group by its first member, if all of its members are accidents."""
    members = [accident_in(member, script) for member in getattr(group, "exceptions", ())]
    if not members or not all(members):
        return None
    first = members[0]
    assert first is not None
    return {**first, "types": [*first["types"], *type_names(group)]}


def _describe_accident(kind: str, cause: BaseException, error: BaseException) -> AccidentFields:
    """Describe the accident `cause`, which came out as `error`. The two may be the same."""
    return {
        "kind": kind,
        "message": error_text(cause),
        "types": [*type_names(cause), *type_names(error)],
        "file": getattr(cause, "filename", "") if kind == MISSING_FILE else "",
    }


def _kind_of(error: BaseException, script: Script | None) -> str:
    """Return the kind of accident that one exception is. Empty if it is none."""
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
    socket = sys.modules.get("_socket")  # if nothing imported it, this is not its error
    return DENIED if socket and isinstance(error, socket.gaierror) else ""


def _chain(error: BaseException) -> Iterator[BaseException]:
    """Yield an exception, and then those behind it: its `__cause__` or `__context__`, and so on."""
    link: BaseException | None = error
    for _ in range(_LONGEST_CHAIN):
        if link is None:
            return
        yield link
        # Code that falls back after a failed try may well have a real bug in its fallback.
        is_fallback = isinstance(link.__context__, _TRIED_FIRST)
        context = None if is_fallback else link.__context__
        link = link.__cause__ or context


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
    return not _any_class_has(error.name)


def _any_class_has(attribute: str) -> bool:
    """Whether any class in this process defines an attribute, or has it as a dataclass's field."""
    classes = [object]
    seen_ids = {id(object)}
    for cls in classes:  # the list grows as subclasses are found
        if attribute in vars(cls) or attribute in getattr(cls, "__dataclass_fields__", ()):
            return True
        for subclass in type.__subclasses__(cls):
            if id(subclass) not in seen_ids:
                seen_ids.add(id(subclass))
                classes.append(subclass)
    return False
