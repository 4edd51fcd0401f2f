"""Makes a Python that a test starts use the scratch copy, even if the test replaces its `env`."""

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

# Python's options -E and -I, alone or after other flags, as in -sE.
_IGNORES_ENVIRONMENT = re.compile(r"-[bBdiOPqsSuv]*[EI]")
_SCRIPTS_FOLDER = os.path.dirname(sys.executable)


def follow_subprocesses(startup_folder: str, on_lost: Callable[[], None]) -> None:
    """Patch `Popen`, so that each Python or installed script that it starts loads our start-up.

    That takes `startup_folder` first on its `PYTHONPATH`. `on_lost` is called for a Python that is
    told to ignore its environment.
    """
    original = subprocess.Popen.__init__

    @functools.wraps(original)
    def start(self: Any, args: Any, *more: Any, **options: Any) -> None:
        words = _words_of(args)
        program = os.path.basename(words[0]) if words else ""
        is_python = program.startswith("python")
        if is_python and _ignores_environment(words):
            on_lost()
        if is_python or _is_installed_script(program):
            environment = options.get("env")
            if environment is None:
                environment = os.environ
            if _python_path(environment)[:1] != [startup_folder]:
                options["env"] = _with_startup(environment, startup_folder)
        original(self, args, *more, **options)

    subprocess.Popen.__init__ = start  # type: ignore[method-assign]


def _words_of(command: object) -> list[str]:
    """Split a command as `Popen` takes it: a list of words, or one line for the shell."""
    if isinstance(command, (list, tuple)):
        return [str(word) for word in command]
    try:
        return shlex.split(str(command))
    except ValueError:  # an open quote
        return []


def _is_installed_script(program: str) -> bool:
    """Whether the program is a command of this Python environment, such as `pytest`."""
    return (
        bool(program) and shutil.which(program, path=_SCRIPTS_FOLDER) is not None
    )  # also `name.exe`


def _ignores_environment(python_command: list[str]) -> bool:
    """Whether -E or -I comes before the script, `-c` or `-m`."""
    for word in python_command[1:]:
        if word in ("-c", "-m") or word.endswith(".py"):
            break
        if _IGNORES_ENVIRONMENT.match(word):
            return True
    return False


def _python_path(environment: Any) -> list[str]:
    """Return the folders on the environment's `PYTHONPATH`."""
    entries = str(environment.get("PYTHONPATH", "")).split(os.pathsep)
    return [entry for entry in entries if entry]


def _with_startup(environment: Any, folder: str) -> dict[Any, Any]:
    """Return a copy of the environment with the folder first on its `PYTHONPATH`."""
    return {**environment, "PYTHONPATH": os.pathsep.join([folder, *_python_path(environment)])}
