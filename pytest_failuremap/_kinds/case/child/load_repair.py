"""Loads a repair into a namespace of its own.

A process is forked for each sample that is scored, and this is all that it needs to load one. What
parses source is kept out, since each import makes every fork slower.
"""

import sys
from types import CodeType, ModuleType
from typing import Any

from pytest_failuremap._isolation.child.loaded_modules import count_as_new
from pytest_failuremap._source import loading

from .tracebacks import NoSolve

MODULE_NAME = "failuremap_repair"
"""The name in `sys.modules` of a repair that was loaded from source."""
HARNESS_NAMES = frozenset({"check", "observations"})
"""The part of a script that judges, which no repair is shown."""


def visible_names(namespace: dict[str, Any], entry: str) -> dict[str, Any]:
    """Return the script's globals that a repair may see: not the harness, `solve` or dunders."""
    hidden = HARNESS_NAMES | {entry}
    return {
        name: value
        for name, value in namespace.items()
        if name not in hidden and not name.startswith("__")
    }


def load_source(code: CodeType, name: str, visible: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Run a repair's code in a new module that starts with the `visible` names.

    Return the function called `name`, and the module's globals. Raises NoSolve if there is none.
    """
    module = sys.modules[MODULE_NAME] = ModuleType(MODULE_NAME)
    vars(module).update(visible, __file__=code.co_filename)
    vars(module).pop(name.partition(".")[0], None)  # the repair must define it itself
    exec(code, vars(module))
    return _function_in(module, name, "the repair"), vars(module)


def load_module(module_name: str, name: str) -> Any:
    """Import a module, and return its function `name`. Raises NoSolve if either is missing."""
    try:
        module = loading.load_module(module_name)
    except ModuleNotFoundError as error:
        is_it_or_its_package = f"{module_name}.".startswith(f"{error.name}.")
        if not is_it_or_its_package:
            raise
        raise NoSolve(f"there is no module `{error.name}`") from None
    count_as_new(module_name)
    return _function_in(module, name, module_name)


def _function_in(module: ModuleType, name: str, owner: str) -> Any:
    """Return the callable with this dotted name. `owner` is what the error calls the module."""
    try:
        function = loading.find_name(module, name)
    except loading.MissingName:
        function = None
    if not callable(function):
        raise NoSolve(f"{owner} defines no function `{name}`")
    return function
