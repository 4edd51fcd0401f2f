"""Follows the Python processes that tests start with an environment of their own."""

from __future__ import annotations

import functools
import os
import re
import subprocess
import sys
from collections.abc import Callable
from typing import Any

_IGNORES_ENVIRONMENT = re.compile(r"-[bBdiOPqsSuv]*[EI]")


def follow_subprocesses(startup_folder: str, on_lost: Callable[[], None]) -> None:
    """Keep our `sitecustomize` on the `PYTHONPATH` of this Python and of its installed scripts.

    `on_lost` is called for a Python that is told to ignore its environment.
    """
    original = subprocess.Popen.__init__
    scripts = os.path.dirname(sys.executable)

    @functools.wraps(original)
    def start(self: Any, args: Any, *more: Any, **options: Any) -> None:
        words = [str(word) for word in args] if isinstance(args, (list, tuple)) else [str(args)]
        is_python = bool(words) and os.path.basename(words[0]).startswith("python")
        if is_python and any(map(_IGNORES_ENVIRONMENT.match, _interpreter_options(words))):
            on_lost()
        is_ours = is_python or (bool(words) and os.path.dirname(words[0]) == scripts)
        if is_ours and options.get("env") is not None:
            options["env"] = _with_startup(options["env"], startup_folder)
        original(self, args, *more, **options)

    subprocess.Popen.__init__ = start  # type: ignore[method-assign]


def _interpreter_options(words: list[str]) -> list[str]:
    """The options that come before the script, `-c` or `-m`."""
    options = []
    for word in words[1:]:
        if word in ("-c", "-m") or word.endswith(".py"):
            break
        options.append(word)
    return options


def _with_startup(environment: Any, folder: str) -> dict[Any, Any]:
    given = str(environment.get("PYTHONPATH", "")).split(os.pathsep)
    others = [entry for entry in given if entry not in ("", folder)]
    return {**environment, "PYTHONPATH": os.pathsep.join([folder, *others])}
