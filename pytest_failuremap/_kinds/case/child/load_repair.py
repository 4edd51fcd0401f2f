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
HARNESS_NAMES = frozenset({"check", "observations"})
"""The part of a script that judges, which no repair is shown."""


def visible_names(namespace: dict[str, Any], entry: str) -> dict[str, Any]:
    hidden = HARNESS_NAMES | {entry}
    return {k: v for k, v in namespace.items() if k not in hidden and not k.startswith("__")}


def load_source(code: CodeType, name: str, visible: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The function, and the namespace that it lives in."""
    module = sys.modules[MODULE_NAME] = ModuleType(MODULE_NAME)
    vars(module).update(visible, __file__=code.co_filename)
    vars(module).pop(name.partition(".")[0], None)
    exec(code, vars(module))
    return _attribute(module, name, "the repair"), vars(module)


def load_module(module_name: str, name: str) -> Any:
    try:
        module = loading.load_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise
        raise NoSolve(f"there is no module `{error.name}`") from None
    count_as_new(module_name)
    return _attribute(module, name, module_name)


def _attribute(module: ModuleType, name: str, owner: str) -> Any:
    try:
        found = loading.find_name(module, name)
    except loading.MissingName:
        found = None
    if not callable(found):
        raise NoSolve(f"{owner} defines no function `{name}`")
    return found
