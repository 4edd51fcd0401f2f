"""Notes which files this process opens, and which folders it lists."""

import os
import sys
from collections.abc import Callable
from typing import Any

_LISTING = ("os.listdir", "os.scandir")
# For each audit event, which of its arguments is a path. `import` has one for an extension module.
_PATH_ARGUMENT = {"open": 0, "sqlite3.connect": 0, "import": 1, **dict.fromkeys(_LISTING, 0)}


def watch_files(report: Callable[[str], object]) -> None:
    """From now on, report each path outside the scratch folder once. It cannot be undone."""
    scratch = os.path.join(os.getcwd(), "")
    reported: set[str] = set()

    def on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _PATH_ARGUMENT:
            return
        target = arguments[_PATH_ARGUMENT[event]]
        if not isinstance(target, str | bytes | os.PathLike):
            return
        if event in _LISTING and sys._getframe(1).f_code.co_filename.startswith("<frozen import"):
            return  # it only looks for a module
        name = os.fsdecode(target)
        if event == "sqlite3.connect":
            name = name.removeprefix("file:").partition("?")[0]
        path = os.path.abspath(name)
        if path not in reported and not os.path.join(path, "").startswith(scratch):
            reported.add(path)
            report(path)

    sys.addaudithook(on_audit_event)
