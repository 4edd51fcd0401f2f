"""Follows the Python processes that tests start with an environment of their own."""

from __future__ import annotations

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from typing import Any

_IGNORES_ENVIRONMENT = re.compile(r"-[bBdiOPqsSuv]*[EI]")
_SCRIPTS = os.path.dirname(sys.executable)


def follow_subprocesses(startup_folder: str, on_lost: Callable[[], None]) -> None:
    """Keep our `sitecustomize` on the `PYTHONPATH` of this Python and of its installed scripts.

    `on_lost` is called for a Python that is told to ignore its environment.
    """
    original = subprocess.Popen.__init__

    @functools.wraps(original)
    def start(self: Any, args: Any, *more: Any, **options: Any) -> None:
        words = _words_of(args)
        program = os.path.basename(words[0]) if words else ""
        is_python = program.startswith("python")
        if is_python and any(map(_IGNORES_ENVIRONMENT.match, _interpreter_options(words))):
            on_lost()
        if is_python or _is_installed_script(program):
            environment = os.environ if options.get("env") is None else options["env"]
            if _python_path(environment)[:1] != [startup_folder]:
                options["env"] = _with_startup(environment, startup_folder)
        original(self, args, *more, **options)

    subprocess.Popen.__init__ = start  # type: ignore[method-assign]


def _words_of(command: object) -> list[str]:
    """A command as `Popen` takes it: a list of words, or one line for the shell."""
    if isinstance(command, (list, tuple)):
        return [str(word) for word in command]
    try:
        return shlex.split(str(command))
    except ValueError:  # an open quote
        return []


def _is_installed_script(program: str) -> bool:
    return bool(program) and shutil.which(program, path=_SCRIPTS) is not None  # also `name.exe`


def _interpreter_options(words: list[str]) -> list[str]:
    """The options that come before the script, `-c` or `-m`."""
    options = []
    for word in words[1:]:
        if word in ("-c", "-m") or word.endswith(".py"):
            break
        options.append(word)
    return options


def _python_path(environment: Any) -> list[str]:
    return [entry for entry in str(environment.get("PYTHONPATH", "")).split(os.pathsep) if entry]


def _with_startup(environment: Any, folder: str) -> dict[Any, Any]:
    return {**environment, "PYTHONPATH": os.pathsep.join([folder, *_python_path(environment)])}
