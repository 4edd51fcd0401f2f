"""Says which files an audit event of Python's is about. See `sys.addaudithook`."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from os import stat as _unwatched_stat
from stat import S_ISDIR, S_ISREG
from typing import Any

from pytest_failuremap._usage.child.uses import How

# The events that start a program, and which of their arguments is its command line.
_COMMAND_AT = {"subprocess.Popen": 1, "os.posix_spawn": 1, "os.system": 0}
_LISTINGS = ("os.listdir", "os.scandir")
# The most folders from which a command's relative paths are tried. With no limit, each `.` or `..`
# in the command would double their number.
_MOST_FOLDERS = 20

FILE_EVENTS = frozenset({"open", "sqlite3.connect", *_LISTINGS, *_COMMAND_AT})


def files_of_event(event: str, arguments: tuple[Any, ...]) -> Iterator[tuple[How, Any]]:
    """Yield how each file is used, and its path. A file that is only written is left out.

    A descriptor may stand in for the path.
    """
    if event in _COMMAND_AT:
        # What another program opens cannot be seen, so its command line has to tell.
        working_folder = arguments[2] if event == "subprocess.Popen" else None
        for path in _files_in_command(arguments[_COMMAND_AT[event]], working_folder):
            yield "pass", path
    elif event in _LISTINGS:
        folder = os.curdir if arguments[0] is None else arguments[0]
        yield "list", folder
    elif event == "sqlite3.connect":
        yield "open", _database_file(arguments[0])
    else:
        opened, flags = arguments[0], arguments[2]
        if not flags & os.O_WRONLY:
            yield "open", opened


def _database_file(name: object) -> object:
    """Return the file that SQLite opens for a name, which may be a URI: `file:a.db?mode=ro`."""
    if not isinstance(name, str | bytes | os.PathLike):
        return name
    text = os.fsdecode(name)  # Python 3.10 always reports it as bytes
    if not text.startswith("file:"):
        return name
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    return url2pathname(urlsplit(text).path)


def _files_in_command(command: Any, working_folder: Any) -> Iterator[str]:
    """Yield the paths in a command line that are files, or that do not exist.

    One that does not exist may be a file that was deleted. A relative path may start at any folder
    that came before it, as in `cd data && sort a.csv`.
    """
    folders = [os.fsdecode(working_folder or "")]
    for word in _words(command):
        if not word:
            continue
        candidates = dict.fromkeys(os.path.join(folder, word) for folder in folders)
        for path in candidates:
            try:
                mode = _unwatched_stat(path).st_mode
            except FileNotFoundError:
                yield path
                continue
            except (OSError, ValueError):  # the word cannot be a path, as when it is too long
                continue
            if S_ISREG(mode):
                yield path
            elif S_ISDIR(mode) and len(folders) < _MOST_FOLDERS:
                folders.append(path)


def _words(command: Any) -> Iterator[str]:
    """Yield each argument, its words as a shell would split them, and the `b` of `--a=b`."""
    arguments = command if isinstance(command, list | tuple) else [command]
    for argument in arguments:
        if not isinstance(argument, str | bytes | os.PathLike):
            continue
        text = os.fsdecode(argument)
        splitter = shlex.shlex(text, posix=os.name == "posix", punctuation_chars=True)
        splitter.whitespace_split = True
        words = [text]
        with suppress(ValueError):  # it is no line for a shell
            words += splitter
        for word in dict.fromkeys(words):
            yield word
            yield word.partition("=")[2]
