"""Notices the files and modules that code looks for and does not find. No audit event tells."""

import os
import pathlib
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

OnMiss = Callable[[str, Any], None]
"""Takes `open` or `import`, and the path that was not there."""


def watch_misses(on_miss: OnMiss) -> None:
    """Report each miss from now on. This cannot be undone."""
    sys.meta_path.append(_LastFinder(on_miss))
    abilities = (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks)
    for name in ("stat", "lstat"):
        original = getattr(os, name)
        watched = _WatchedStat(original, on_miss)
        setattr(os, name, watched)
        for functions in abilities:
            if original in functions:
                functions.add(watched)
    # These may get their answers without `os.stat`, as they do on Windows.
    questions = [(os.path, name) for name in ("exists", "lexists", "isfile", "isdir")]
    for module, name in [(os, "access"), *questions]:
        setattr(module, name, _WatchedQuestion(getattr(module, name)))
    if sys.version_info < (3, 11):  # its `pathlib` keeps the `os.stat` that it met on import
        pathlib._NormalAccessor.stat = os.stat  # type: ignore[attr-defined]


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
                os.stat(path)  # which is watched
        return answer


class _LastFinder:
    """Is asked only for a module that every other finder lacks."""

    def __init__(self, on_miss: OnMiss) -> None:
        self._on_miss = on_miss

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        for folder in sys.path if path is None else path:
            if isinstance(folder, str):
                stem = os.path.join(folder, name.rpartition(".")[2])
                self._on_miss("import", f"{stem}.py")
                self._on_miss("import", os.path.join(stem, "__init__.py"))
