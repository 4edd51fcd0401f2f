"""Finds the files in the test folders that a test names in its strings."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property

from ..diffs.files import is_python
from .layout import SuiteLayout, folders_above

_LONGEST_NAME = 255


class DataFiles:
    """A string names a file by the end of its path, by its stem, or by a pattern.

    A folder's name stands for all that it holds, unless the test also names a file in it.
    """

    def __init__(self, layout: SuiteLayout) -> None:
        self._layout = layout

    def named_by(self, strings: Iterable[str]) -> set[str]:
        names = set(filter(None, map(_as_path, strings)))
        files = {path for name in names for path in self._files.get(name, ())}
        in_folders = [self._folders[name] for name in _with_parents(names) if name in self._folders]
        for pattern in filter(_is_pattern, names):
            pool = set().union(*in_folders) or self._all
            files.update(path for path in pool if fnmatchcase(f"/{path}", f"*/{pattern}"))
        for content in sorted(in_folders, key=len):  # the innermost first
            if files.isdisjoint(content):
                files.update(content)
        return files

    @cached_property
    def _all(self) -> set[str]:
        layout = self._layout
        not_data = ("__init__.py", "conftest.py")
        paths = (path for path in layout.files if posixpath.basename(path) not in not_data)
        return {path for path in paths if not layout.is_test_module(path)}

    @cached_property
    def _files(self) -> dict[str, set[str]]:
        by_name: dict[str, set[str]] = {}
        for path in self._all:
            names = _endings(path)
            if not is_python(path):
                names += _endings(posixpath.splitext(path)[0])
            for name in names:
                by_name.setdefault(name, set()).add(path)
        return by_name

    @cached_property
    def _folders(self) -> dict[str, set[str]]:
        """The files under each folder, by the folder's names. One with test modules has none."""
        modules = filter(self._layout.is_test_module, self._layout.files)
        with_modules = {folder for path in modules for folder in folders_above(path)}
        by_name: dict[str, set[str]] = {}
        for path in self._all:
            for folder in set(folders_above(path)) - with_modules:
                for name in _endings(folder):
                    by_name.setdefault(name, set()).add(path)
        return by_name


def _as_path(text: str) -> str:
    if len(text) > _LONGEST_NAME or "\n" in text:
        return ""
    steps = text.replace("\\", "/").split("/")
    return "/".join(step for step in steps if step not in ("", ".", ".."))


def _with_parents(names: set[str]) -> set[str]:
    """With the `data` of `data/case_`, which is how an f-string starts."""
    return names | set(map(posixpath.dirname, names))


def _is_pattern(name: str) -> bool:
    return "*" in name and "." in name and name.strip("*./") != ""


def _endings(path: str) -> list[str]:
    steps = path.split("/")
    return ["/".join(steps[start:]) for start in range(len(steps))]
