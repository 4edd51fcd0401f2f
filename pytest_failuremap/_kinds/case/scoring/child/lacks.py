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
    """Return the package that an exception says is not installed. None for any other exception."""
    if not isinstance(error, ModuleNotFoundError) or not _is_name(error.name):
        return None
    message = f"raised ModuleNotFoundError: the package `{error.name}` is not installed"
    return Lack("package", str(error.name), message)


def lack_under_seal(error: BaseException, withheld: Container[str] = ()) -> Lack | None:
    """Return what a sealed sample's exception says that it lacked. None if it says no such thing.

    That may be one of the script's `withheld` names, a file of the project, or a package.
    """
    if isinstance(error, NameError) and _is_name(error.name) and error.name in withheld:
        name = str(error.name)
        message = f"raised NameError: `{name}` belongs to the checks, so the seal withholds it"
        return Lack("withheld", name, message)
    if isinstance(error, PermissionError):
        name = _project_file_name(error.filename)
        if name:
            message = (
                f"raised PermissionError: the seal withholds `{name}`. "
                "If samples may use it, import or read it in the case's `setup`."
            )
            return Lack("withheld", name, message)
    return missing_package(error)


def _is_name(name: object) -> bool:
    """Whether a value that came from the sample is a short identifier."""
    return type(name) is str and name.isidentifier() and len(name) <= _LONGEST_NAME


def _project_file_name(path: object) -> str:
    """Name a file by its path from the folder of `sys.path` that holds it.

    A module elsewhere gets its file's name. Empty for any other file, and for what is no file.
    """
    if type(path) is not str or not os.path.isfile(path):
        return ""
    for folder in sys.path:
        if folder and path.startswith(os.path.join(folder, "")):
            return os.path.relpath(path, folder)
    # An editable install may be found by a hook, and not through `sys.path`.
    return os.path.basename(path) if path.endswith(".py") else ""
