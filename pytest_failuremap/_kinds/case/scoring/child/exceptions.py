"""Turns a repair's exception into data, and back into one that the script's handlers catch."""

import builtins
import sys
from typing import Any

from pytest_failuremap._kinds.case.child.tracebacks import safe_text

SAMPLE_FILE = "<sample>"
PREAMBLE_FILE = "<preamble>"

_LONGEST_MESSAGE = 10_000
_GROUPS: Any = getattr(builtins, "BaseExceptionGroup", ())  # new in Python 3.11
# These classes name what was missing in an attribute that is not in their `__dict__`.
_NAME_ATTRIBUTES = {NameError: "name", ImportError: "name", OSError: "filename"}
_OUR_PACKAGE = __name__.partition(".")[0]


def line_to_blame(lines: list[int], *, has_exited: bool) -> int | None:
    """Choose among a traceback's lines in the sample, outermost first. None if there are none.

    For an exception that is the line that raised it, and for an exit the one that led to it.
    """
    if not lines:
        return None
    return lines[0] if has_exited else lines[-1]


def error_parts(error: BaseException) -> tuple[Any, ...]:
    """Take an exception apart: its ancestry, text, line in the sample, arguments and attributes.

    The ancestry is the module and name of its class and of each base. The line is 0 if unknown.
    """
    ancestry = [(str(kind.__module__), kind.__name__) for kind in type(error).__mro__]
    lines = []
    trace = error.__traceback__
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
    for kind, name in _NAME_ATTRIBUTES.items():
        if isinstance(error, kind) and getattr(error, name) is not None:
            attributes[name] = getattr(error, name)
    return ancestry, safe_text(str, error, _LONGEST_MESSAGE), line, args, attributes


def rebuild(
    ancestry: list[Any], text: str, args: Any, attributes: Any, classes: dict[str, Any]
) -> BaseException:
    """Make an exception again from its `error_parts`. `classes` are the script's own, by name.

    It has its own class if this process knows that, and it gives the same text. Otherwise it has a
    new class of the same name, with those of its ancestors that are known here as bases.
    """
    known = [_find_class(module, name, classes) for module, name in ancestry]
    if _GROUPS in known:
        message, members = args
        rebuilt = []
        for its_ancestry, its_text, _, its_args, its_attributes in members:
            rebuilt.append(rebuild(its_ancestry, its_text, its_args, its_attributes, classes))
        args = (message, rebuilt)
    own_class = known[0]
    if own_class is not None:
        error = _instantiate(own_class, args, attributes)
        if safe_text(str, error, _LONGEST_MESSAGE) == text:
            return error
    _, name = ancestry[0]
    bases = tuple(dict.fromkeys(base for base in known if base is not None))
    lookalike = type(name, bases, {"__str__": lambda self: str(text)})
    return _instantiate(lookalike, args, attributes)


def _find_class(module: str, name: str, classes: dict[str, Any]) -> type[BaseException] | None:
    """Find a class without importing, as a script catches only what it has imported. Or None."""
    if module == "__main__":
        candidate = classes.get(name)
    elif module in sys.modules and not module.startswith(_OUR_PACKAGE):
        candidate = vars(sys.modules[module]).get(name)
    else:
        return None
    if isinstance(candidate, type) and issubclass(candidate, BaseException):
        return candidate
    return None


def _instantiate(kind: type[BaseException], args: Any, attributes: Any) -> BaseException:
    """Make an exception of this class without running any constructor but a built-in one.

    That of its nearest built-in base does run, to fill in attributes such as `errno`.
    """
    builtin_bases = [base for base in kind.__mro__ if base.__module__ == "builtins"]
    builtin = builtin_bases[0]
    error: BaseException = builtin.__new__(kind, *args)
    try:
        builtin.__init__(error, *args)  # type: ignore[misc]
    except TypeError:
        error.args = tuple(args)
    vars(error).update(attributes)
    for base, name in _NAME_ATTRIBUTES.items():
        if isinstance(error, base) and name in attributes:
            setattr(error, name, vars(error).pop(name))
    return error
