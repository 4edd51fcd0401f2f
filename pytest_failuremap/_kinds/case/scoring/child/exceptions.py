"""Turns a repair's exception into data, and back into one that the script's handlers catch."""

import builtins
import sys
from typing import Any

from pytest_failuremap._kinds.case.child.tracebacks import safe_text

SAMPLE_FILE = "<sample>"
PREAMBLE_FILE = "<preamble>"

_LONGEST_MESSAGE = 10_000
_GROUPS: Any = getattr(builtins, "BaseExceptionGroup", ())  # new in Python 3.11
# These keep the name of what was not to be had outside their `__dict__`.
_NAMING = {NameError: "name", ImportError: "name", OSError: "filename"}
_OUR_PACKAGE = __name__.partition(".")[0]


def line_to_blame(lines: list[int], *, has_exited: bool) -> int | None:
    """Of a traceback's lines in the sample: the one that raised, or the one that led to an exit."""
    if not lines:
        return None
    return lines[0] if has_exited else lines[-1]


def error_parts(error: BaseException) -> tuple[Any, ...]:
    """An exception's ancestry, text, line in the sample, arguments and attributes."""
    ancestry = [(str(kind.__module__), kind.__name__) for kind in type(error).__mro__]
    lines, trace = [], error.__traceback__
    while trace is not None:
        if trace.tb_frame.f_code.co_filename == SAMPLE_FILE and trace.tb_lineno:
            lines.append(trace.tb_lineno)
        trace = trace.tb_next
    line = line_to_blame(lines, has_exited=isinstance(error, SystemExit)) or 0
    args: Any = error.args
    if isinstance(error, _GROUPS):
        group: Any = error
        args = (group.message, [error_parts(member) for member in group.exceptions])
    attributes = dict(vars(error))
    for kind, name in _NAMING.items():
        if isinstance(error, kind) and getattr(error, name) is not None:
            attributes[name] = getattr(error, name)
    return ancestry, safe_text(str, error, _LONGEST_MESSAGE), line, args, attributes


def rebuild(
    ancestry: list[Any], text: str, args: Any, attributes: Any, classes: dict[str, Any]
) -> BaseException:
    """Make the exception again: of its own class if we have it, or else of one like it."""
    known = [_find(module, name, classes) for module, name in ancestry]
    if _GROUPS in known:
        message, members = args
        rebuilt = []
        for its_ancestry, its_text, _, its_args, its_attributes in members:
            rebuilt.append(rebuild(its_ancestry, its_text, its_args, its_attributes, classes))
        args = (message, rebuilt)
    kind = known[0]
    if kind is None or safe_text(str, _make(kind, args, attributes), _LONGEST_MESSAGE) != text:
        bases = tuple(dict.fromkeys(filter(None, known)))
        kind = type(ancestry[0][1], bases, {"__str__": lambda self: str(text)})
    return _make(kind, args, attributes)


def _find(module: str, name: str, classes: dict[str, Any]) -> type[BaseException] | None:
    """Look a class up without importing: a script can catch only what it has imported."""
    if module == "__main__":
        found = classes.get(name)
    elif module in sys.modules and not module.startswith(_OUR_PACKAGE):
        found = vars(sys.modules[module]).get(name)
    else:
        return None
    return found if isinstance(found, type) and issubclass(found, BaseException) else None


def _make(kind: type[BaseException], args: Any, attributes: Any) -> BaseException:
    """Make an exception with Python's own constructor alone, which fills in such as `errno`."""
    builtin = next(base for base in kind.__mro__ if base.__module__ == "builtins")
    error: BaseException = builtin.__new__(kind, *args)
    try:
        builtin.__init__(error, *args)  # type: ignore[misc]
    except TypeError:
        error.args = tuple(args)
    vars(error).update(attributes)
    for base, name in _NAMING.items():
        if isinstance(error, base) and name in attributes:
            setattr(error, name, vars(error).pop(name))
    return error
