"""Notices misses: the files and modules that code looks for and does not find.

No audit event tells of these, so `os.stat` and its like are replaced for a while.
"""

import os
import pathlib
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from pytest_failuremap._usage.child.uses import How

OnMiss = Callable[[How, Any], None]
"""Takes `open` for a file or `miss` for a module, and the path that was not there."""

# These may get their answers without `os.stat`, as they do on Windows.
_QUESTIONS = [
    (os, "access"),
    (os.path, "exists"),
    (os.path, "lexists"),
    (os.path, "isfile"),
    (os.path, "isdir"),
]


@contextmanager
def watching_misses(on_miss: OnMiss) -> Iterator[None]:
    """Report each miss within the block."""
    with ExitStack() as undo:

        def replace(owner: object, name: str, stand_in: object) -> None:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, stand_in)

        finder = _LastFinder(on_miss)
        sys.meta_path.append(finder)
        undo.callback(_remove_finder, finder)
        for name in ("stat", "lstat"):
            original = getattr(os, name)
            watched = _WatchedStat(original, on_miss)
            replace(os, name, watched)
            # Code asks these sets what `os.stat` can do, so the stand-in must be in them too.
            for functions in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
                if original in functions:
                    functions.add(watched)
                    undo.callback(functions.discard, watched)
        for module, name in _QUESTIONS:
            replace(module, name, _WatchedQuestion(getattr(module, name)))
        if sys.version_info < (3, 11):  # its `pathlib` keeps the `os.stat` that it met on import
            replace(pathlib._NormalAccessor, "stat", os.stat)  # type: ignore[attr-defined]
        yield


def _remove_finder(finder: object) -> None:
    sys.meta_path[:] = [other for other in sys.meta_path if other is not finder]


class _WatchedStat:
    """Stands in for `os.stat`. Like a builtin, it does not become a method if a class holds it."""

    def __init__(self, original: Callable[..., os.stat_result], on_miss: OnMiss) -> None:
        self._original = original
        self._on_miss = on_miss
        self.__name__ = original.__name__

    def __call__(self, path: Any, **options: Any) -> os.stat_result:
        try:
            return self._original(path, **options)
        except FileNotFoundError:
            self._on_miss("open", path)
            raise


class _WatchedQuestion:
    """Stands in for a function such as `os.access`, which answers False for a missing file."""

    def __init__(self, original: Callable[..., bool]) -> None:
        self._original = original
        self.__name__ = original.__name__

    def __call__(self, path: Any, *args: Any, **options: Any) -> bool:
        answer = self._original(path, *args, **options)
        if not answer:
            with suppress(OSError, ValueError, TypeError):
                os.stat(path)  # this is a `_WatchedStat`, which reports the path if it is missing
        return answer


class _LastFinder:
    """Stands last in `sys.meta_path`, and so is asked only for a module that is not there."""

    def __init__(self, on_miss: OnMiss) -> None:
        self._on_miss = on_miss

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """Report each file that could have been the module, and find nothing."""
        folders = sys.path if path is None else path
        for folder in folders:
            if isinstance(folder, str):
                stem = os.path.join(folder, name.rpartition(".")[2])
                self._on_miss("miss", f"{stem}.py")
                self._on_miss("miss", os.path.join(stem, "__init__.py"))
