"""Tells from a sample's exception that it failed for lack of something, and says what."""

import os
import sys
from collections.abc import Container
from typing import NamedTuple

_LONGEST_NAME = 100


class Lack(NamedTuple):
    """Something that a sample needed, and did not have."""

    kind: str
    """`package` or `withheld`."""
    name: str
    message: str
    """What to say of the exception, in place of its own words."""


def missing_package(error: BaseException) -> Lack | None:
    if not isinstance(error, ModuleNotFoundError) or not _is_name(error.name):
        return None
    message = f"raised ModuleNotFoundError: the package `{error.name}` is not installed"
    return Lack("package", str(error.name), message)


def lack_under_seal(error: BaseException, withheld: Container[str] = ()) -> Lack | None:
    """A package, one of the script's `withheld` names, or a file of the project."""
    if isinstance(error, NameError) and _is_name(error.name) and error.name in withheld:
        name = str(error.name)
        message = f"raised NameError: `{name}` belongs to the checks, so the seal withholds it"
        return Lack("withheld", name, message)
    if isinstance(error, PermissionError) and (name := _name_of_code_or_data(error.filename)):
        message = (
            f"raised PermissionError: the seal withholds `{name}`. "
            "If samples may use it, import or read it in the case's `setup`."
        )
        return Lack("withheld", name, message)
    return missing_package(error)


def _is_name(name: object) -> bool:
    return type(name) is str and name.isidentifier() and len(name) <= _LONGEST_NAME


def _name_of_code_or_data(path: object) -> str:
    """A file's path from the folder of `sys.path` that holds it, or else a module's file name."""
    if type(path) is not str or not os.path.isfile(path):
        return ""
    for folder in filter(None, sys.path):
        if path.startswith(os.path.join(folder, "")):
            return os.path.relpath(path, folder)
    # An editable install may be found by a hook, and not through `sys.path`.
    return os.path.basename(path) if path.endswith(".py") else ""
