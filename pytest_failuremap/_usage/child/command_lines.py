"""Finds the files that a command line names, since what another program opens cannot be seen."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from os import stat as _unwatched_stat
from stat import S_ISDIR, S_ISREG
from typing import Any

_MOST_FOLDERS = 20  # or each `.` or `..` would double them


def files_named(command: Any, working_folder: Any) -> Iterator[str]:
    """The words that name a file or nothing, which may be a file that is gone.

    A relative path may start at any folder that came before it, as in `cd data && sort a.csv`.
    """
    folders = [os.fsdecode(working_folder or "")]
    for word in filter(None, _words(command)):
        for path in dict.fromkeys(os.path.join(folder, word) for folder in folders):
            try:
                mode = _unwatched_stat(path).st_mode
            except FileNotFoundError:
                yield path
            except (OSError, ValueError):  # it could be no path
                continue
            else:
                if S_ISREG(mode):
                    yield path
                elif S_ISDIR(mode) and len(folders) < _MOST_FOLDERS:
                    folders.append(path)


def _words(command: Any) -> Iterator[str]:
    """Each argument, its words as a shell would split them, and the `b` of `--a=b`."""
    for argument in command if isinstance(command, list | tuple) else [command]:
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
