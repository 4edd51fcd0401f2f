"""Loads the user's Python functions, and describes what they raise."""

import importlib
import importlib.util
import os
import sys
import traceback
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .observation import LoadError

_FRAMES_SHOWN = 8


def headline_of(error: BaseException) -> str:
    return traceback.format_exception_only(error)[-1].strip()[:500]


def trace_of(error: BaseException) -> str:
    """The frames of the user's own code."""
    ours = (os.path.dirname(__file__), importlib.__file__, "<frozen importlib")
    frames = [
        f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(ours)
    ]
    lines = traceback.format_list(frames[-_FRAMES_SHOWN:])
    if isinstance(error, SyntaxError):
        lines += traceback.format_exception_only(error)[:-1]
    return "".join(lines)


def load_function(module: str, file: str, name: str) -> tuple[Callable[..., Any], str]:
    try:
        found: Any = _import_file(file) if file else importlib.import_module(module)
    except BaseException as error:
        remedy = "Mend the module, or the contract's name for it."
        raise LoadError(headline_of(error), remedy, trace_of(error)) from None
    path = getattr(found, "__file__", None) or ""
    for part in name.split("."):
        if not hasattr(found, part):
            names = [n for n in dir(found) if n[0] != "_" and callable(getattr(found, n, None))]
            remedy = f"Name one of: {', '.join(names[:20])}." if names else "Define it."
            raise LoadError(f"there is no `{part}`", remedy)
        found = getattr(found, part)
    if not callable(found):
        raise LoadError(f"`{name}` is not a function", "Name a function.")
    return found, path


def _import_file(path: str) -> ModuleType:
    """As pytest would: a file in a package under its full name, and any other beside its kin."""
    folder, name = os.path.split(os.path.splitext(path)[0])
    while os.path.isfile(os.path.join(folder, "__init__.py")):
        parent, package = os.path.split(folder)
        if not package.isidentifier():
            break
        folder, name = parent, f"{package}.{name}"
    sys.path.insert(0, folder)
    if name in sys.modules:  # one of ours or the standard library's
        name = f"_generator_{name}"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path} is not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
