"""Tells which modules a job imported, and from which files.

`sys.modules` keeps its order, so the job's modules are those after a marker. Unlike a copy of all
the names, this costs a forked child next to nothing.
"""

import sys
from collections.abc import Iterable
from itertools import takewhile
from types import ModuleType

_MARKER = ModuleType(f"{__name__}_start")


def mark_start() -> None:
    """Count what is imported from now on."""
    sys.modules[_MARKER.__name__] = _MARKER


def count_as_new(name: str) -> None:
    """Move a module behind the marker, so that it counts as one that the job imported."""
    if name in sys.modules:
        sys.modules[name] = sys.modules.pop(name)


def imported_since_start() -> dict[str, str]:
    """Return the file of each module that the job imported, by the module's name."""
    newest_first = reversed(sys.modules)
    is_not_the_marker = _MARKER.__name__.__ne__
    return files_of(takewhile(is_not_the_marker, newest_first))


def files_of(names: Iterable[str]) -> dict[str, str]:
    """Return the files of loaded modules, by name. One built into Python has an empty path."""
    files = {}
    for name in list(names):
        attributes = attributes_of(sys.modules.get(name))
        spec = attributes.get("__spec__")
        file = attributes.get("__file__")
        if getattr(spec, "name", None) != name:  # an alias, or not made by an import
            continue
        if isinstance(file, str):
            files[name] = file
        elif "__path__" not in attributes:  # a namespace package has no code to compare
            files[name] = ""
    return files


def attributes_of(module: object) -> dict[str, object]:
    """Return a module's attributes without `getattr`, which would wake a lazy module."""
    try:
        attributes: dict[str, object] = object.__getattribute__(module, "__dict__")
    except AttributeError:
        return {}
    return attributes
