"""Tells a project's tests from its other files."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatch, fnmatchcase
from functools import cached_property
from pathlib import Path, PurePosixPath

from pytest_failuremap._files.rooted import RootedTree
from pytest_failuremap._kinds.regression.diffs.files import is_python, own_files
from pytest_failuremap._project.config import Project, find_configuration

_DEFAULT_PATTERNS = ("test_*.py", "*_test.py")
_FOLDERS_OF_TEST_DATA = frozenset({"testdata", "test_data", "__snapshots__"})
_DEFINITION = re.compile(r"^[ \t]*(?:async +)?(def|class) +(\w+)(.*)", re.MULTILINE)


class SuiteLayout:
    """Says which of a project's files belong to its tests, by their paths and their text.

    Test files are test modules, `conftest.py`, and whatever lies in a test folder. A test folder is
    `tests`, or else `test` or one of pytest's `testpaths` outside the project's package. No other
    folder's name makes its Python files any less code.
    """

    def __init__(self, project: RootedTree) -> None:
        self.project = project
        self._test_folders: dict[str, bool] = {}
        self._test_files: dict[str, bool] = {}

    def is_test_file(self, path: str) -> bool:
        if path not in self._test_files:
            self._test_files[path] = self._decide_on_file(path)
        return self._test_files[path]

    def is_test_module(self, path: str) -> bool:
        """Whether it is a module of tests: its name matches pytest's `python_files`.

        Outside a test folder it must also define a test, unless there is no such file to read.
        """
        patterns = [pattern for pattern in self._patterns if _matches(path, pattern)]
        if not patterns or not is_python(path):
            return False
        if self.is_in_test_folder(path):
            return True
        # Outside a test folder, a pattern that matches any module, such as `*.py`, says nothing.
        # Nor is a name enough: `test_utils.py` may be part of the product.
        if all(fnmatch("module.py", pattern) for pattern in patterns):
            return False
        content = self.project.read(path)
        return content is None or self._defines_tests(content)

    def is_test_data(self, path: str) -> bool:
        """Whether it lies among the tests, but is no module of theirs that pytest would load."""
        is_loaded = self.is_test_module(path) or posixpath.basename(path) == "conftest.py"
        return self.is_test_file(path) and not is_loaded

    def is_in_test_folder(self, path: str) -> bool:
        return any(self._is_test_folder(folder) for folder in folders_above(path))

    @cached_property
    def files(self) -> list[str]:
        """All the test files."""
        return [path for path in own_files(self.project) if self.is_test_file(path)]

    @cached_property
    def modules(self) -> list[str]:
        """All the test modules."""
        return [path for path in self.files if self.is_test_module(path)]

    @cached_property
    def configuration(self) -> Project:
        """pytest's settings, from the rootdir alone. They are empty if it has none."""
        rootdir = Path()
        return find_configuration(self.project, rootdir) or Project(rootdir, {})

    @cached_property
    def _patterns(self) -> list[str]:
        """The patterns of the names of test modules, such as `test_*.py`."""
        return self.configuration.words("python_files") or list(_DEFAULT_PATTERNS)

    def _decide_on_file(self, path: str) -> bool:
        """Whether a file is a test module, a `conftest.py`, a helper of tests or their data."""
        if posixpath.basename(path) == "conftest.py" or self.is_in_test_folder(path):
            return True
        if is_python(path):
            return self.is_test_module(path)
        return any(self._is_for_test_data(folder) for folder in folders_above(path) if folder)

    def _defines_tests(self, content: bytes) -> bool:
        """Whether a module's text has a function or a class that pytest would take for a test."""
        functions = self.configuration.words("python_functions") or ["test"]
        classes = self.configuration.words("python_classes") or ["Test"]
        for keyword, name, bases in _DEFINITION.findall(content.decode(errors="replace")):
            patterns = functions if keyword == "def" else classes
            if "TestCase" in bases or any(fnmatchcase(name, f"{start}*") for start in patterns):
                return True
        return False

    def _is_for_test_data(self, folder: str) -> bool:
        """Whether a folder is named for test data, or has test modules and no other code."""
        if posixpath.basename(folder) in _FOLDERS_OF_TEST_DATA:
            return True
        names = {name for name in self.project.names(folder) if is_python(name)}
        names -= {"__init__.py", "conftest.py"}
        return bool(names) and all(self.is_test_module(f"{folder}/{name}") for name in names)

    def _is_test_folder(self, folder: str) -> bool:
        if folder not in self._test_folders:
            self._test_folders[folder] = self._decide_on_folder(folder)
        return self._test_folders[folder]

    def _decide_on_folder(self, folder: str) -> bool:
        """Whether everything in a folder belongs to the tests."""
        name = posixpath.basename(folder)
        if name == "tests":
            return True
        if name == "test":
            # Within a package it may be part of the product, as `django/test` is.
            return not self._is_package(posixpath.dirname(folder)) or self._has_tests(folder)
        return self._is_listed_for_tests(folder)

    def _is_listed_for_tests(self, folder: str) -> bool:
        """Whether `testpaths` lists a folder, and it does not look like the project's source.

        Source folders are listed there too, for their doctests or the tests among them.
        """
        if folder not in self._configured_folders("testpaths") or not self._has_tests(folder):
            return False
        if posixpath.basename(folder) == "testing":
            return not self._is_package(posixpath.dirname(folder))
        if folder in self._configured_folders("pythonpath") or folder in ("src", "lib"):
            return False
        return not any(path.endswith("/__init__.py") for path in own_files(self.project, folder))

    def _configured_folders(self, key: str) -> list[str]:
        """Return the folders that one of pytest's settings lists, but for the rootdir."""
        folders = [posixpath.normpath(word) for word in self.configuration.words(key)]
        return [folder for folder in folders if folder != "."]

    def _is_package(self, folder: str) -> bool:
        return bool(folder) and self.project.read(f"{folder}/__init__.py") is not None

    def _has_tests(self, folder: str) -> bool:
        """Whether a file under the folder is named like a test module.

        Those in a `tests` folder of its own do not count, as in `numpy/testing/tests`.
        """
        for path in own_files(self.project, folder):
            is_in_own_folder = "/tests/" in path[len(folder) :]
            if not is_in_own_folder and any(_matches(path, pattern) for pattern in self._patterns):
                return True
        return False


def folders_above(path: str) -> list[str]:
    """List the folders from the file's own up to the rootdir, which is `""`."""
    folders = [str(folder) for folder in PurePosixPath(path).parents if folder.name]
    return [*folders, ""]


def _matches(path: str, pattern: str) -> bool:
    """Match a path against one of pytest's `python_files` patterns."""
    if "/" in pattern:
        return fnmatch(f"/{path}", f"*/{pattern}")
    return fnmatch(posixpath.basename(path), pattern)
