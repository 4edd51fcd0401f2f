"""The one way in which every kind loads the code that a contract names.

Afterwards, pass what was imported to `OriginCheck.require_own`. This runs in child processes too,
so it uses the standard library alone.
"""

from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import Any


class MissingName(Exception):
    """A part of a dotted name is not there. `owner` is what lacks it."""

    def __init__(self, part: str, owner: object) -> None:
        super().__init__(f"there is no `{part}`")
        self.part = part
        self.owner = owner


def load_module(dotted: str, file: str = "", roots: Sequence[str] = ()) -> ModuleType:
    """Import `file` as a project with these import roots would. Without one, import `dotted`."""
    if not file:
        return import_module(dotted)
    # Not at the top, since each import makes every fork of the scorer slower.
    from pathlib import Path

    from pytest_failuremap._source.imports import import_file

    return import_file(Path(file), roots)


def find_name(module: ModuleType, name: str) -> Any:
    """Return the object that a dotted name leads to in a module. Raise MissingName if none."""
    value: Any = module
    for part in name.split("."):
        if not hasattr(value, part):
            raise MissingName(part, value)
        value = getattr(value, part)
    return value
