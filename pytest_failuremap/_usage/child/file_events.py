"""Says which files an audit event is about."""

import os
from collections.abc import Iterator
from typing import Any

from pytest_failuremap._usage.child.command_lines import files_named
from pytest_failuremap._usage.child.uses import How

# The events that start a program, and which of their arguments is its command line.
_COMMAND_AT = {"subprocess.Popen": 1, "os.posix_spawn": 1, "os.system": 0}
_LISTINGS = ("os.listdir", "os.scandir")

FILE_EVENTS = frozenset({"open", "sqlite3.connect", *_LISTINGS, *_COMMAND_AT})


def files_of_event(event: str, arguments: tuple[Any, ...]) -> Iterator[tuple[How, Any]]:
    """Yield how each file is used, and its path. A descriptor may stand in for the path."""
    if event in _COMMAND_AT:
        folder = arguments[2] if event == "subprocess.Popen" else None
        for path in files_named(arguments[_COMMAND_AT[event]], folder):
            yield "pass", path
    elif event in _LISTINGS:
        yield "list", os.curdir if arguments[0] is None else arguments[0]
    elif event == "sqlite3.connect":
        yield "open", _database_file(arguments[0])
    elif not arguments[2] & os.O_WRONLY:
        yield "open", arguments[0]


def _database_file(name: object) -> object:
    """The file that SQLite opens for a name, which may be a URI such as `file:a.db?mode=ro`."""
    if not isinstance(name, str | bytes | os.PathLike):
        return name
    text = os.fsdecode(name)  # Python 3.10 always reports it as bytes
    if not text.startswith("file:"):
        return name
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    return url2pathname(urlsplit(text).path)
