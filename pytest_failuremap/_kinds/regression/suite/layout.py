"""Tells a project's tests from its other files."""

from __future__ import annotations

import io
import posixpath
import re
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from ...._project.config import Project, find_configuration
from ..diffs.files import ProjectFiles, is_python, own_files

_DEFAULT_PATTERNS = ("test_*.py", "*_test.py")
_ALWAYS_TEST_FOLDERS = frozenset({"tests", "testdata", "test_data", "__snapshots__"})
# A folder with such a name may be part of the product, as `django/test` is.
_LIKE_A_TEST_FOLDER = re.compile(r"(^|[_-])((unit)?test(s|ing|suite)?|specs?|e2e)([_-]|$)", re.I)


class SuiteLayout:
    """Test files are test modules, `conftest.py`, and whatever lies in a test folder."""

    def __init__(self, project: ProjectFiles) -> None:
        self.project = project
        self._test_folders: dict[str, bool] = {}

    def is_test_file(self, path: str) -> bool:
        is_conftest = posixpath.basename(path) == "conftest.py"
        return is_conftest or self.is_in_test_folder(path) or self.is_test_module(path)

    def is_test_module(self, path: str) -> bool:
        """Whether pytest would look for tests in it."""
        patterns = [pattern for pattern in self._patterns if _matches(path, pattern)]
        if not patterns or not is_python(path):
            return False
        if self.is_in_test_folder(path):
            return True
        # Beside the product's modules, `test_utils.py` may be one of them, and `*.py` says nothing.
        if all(fnmatch("module.py", pattern) for pattern in patterns):
            return False
        content = self.project.read(path)
        markers = [b"def test", b"class Test", b"pytest", b"TestCase"]
        return content is None or any(marker in content for marker in markers)

    def is_in_test_folder(self, path: str) -> bool:
        return any(map(self._is_test_folder, folders_above(path)))

    @cached_property
    def files(self) -> list[str]:
        """All the test files."""
        return list(filter(self.is_test_file, own_files(self.project)))

    @cached_property
    def import_roots(self) -> list[str]:
        """The folders in pytest's `pythonpath`."""
        return self._configured_folders("pythonpath")

    @cached_property
    def configuration(self) -> Project:
        found = find_configuration(_RootdirOnly(self.project), _RootdirOnly.ROOT)
        return found or Project(_RootdirOnly.ROOT, {})

    @cached_property
    def _patterns(self) -> list[str]:
        return self.configuration.words("python_files") or list(_DEFAULT_PATTERNS)

    def _configured_folders(self, key: str) -> list[str]:
        folders = map(posixpath.normpath, self.configuration.words(key))
        return [folder for folder in folders if folder != "."]

    def _is_test_folder(self, folder: str) -> bool:
        if folder not in self._test_folders:
            name = posixpath.basename(folder)
            may_be_one = _LIKE_A_TEST_FOLDER.search(name) or self._is_listed_for_tests(folder)
            is_one = name in _ALWAYS_TEST_FOLDERS or (may_be_one and self._holds_tests(folder))
            self._test_folders[folder] = bool(is_one)
        return self._test_folders[folder]

    def _is_listed_for_tests(self, folder: str) -> bool:
        """`testpaths` also lists source folders, for their doctests or the tests among them."""
        if folder not in self._configured_folders("testpaths") or folder in self.import_roots:
            return False
        has_package = any(path.endswith("/__init__.py") for path in own_files(self.project, folder))
        return not has_package and posixpath.basename(folder) not in ("src", "lib")

    def _holds_tests(self, folder: str) -> bool:
        """Tests in a `tests` folder of its own do not count, as in `numpy/testing/tests`."""
        for path in own_files(self.project, folder):
            is_in_own_folder = "/tests/" in path[len(folder) :]
            if not is_in_own_folder and any(_matches(path, each) for each in self._patterns):
                return True
        return False


def folders_above(path: str) -> list[str]:
    """From the file's own folder up to the rootdir, which is `""`."""
    return [*(str(folder) for folder in PurePosixPath(path).parents if folder.name), ""]


def _matches(path: str, pattern: str) -> bool:
    if "/" in pattern:
        return fnmatch(f"/{path}", f"*/{pattern}")
    return fnmatch(posixpath.basename(path), pattern)


class _RootdirOnly:
    """The files at the top of the project, as the reader of pytest's settings wants them."""

    ROOT = Path()

    def __init__(self, project: ProjectFiles) -> None:
        self._project = project

    def open(self, path: Path) -> BinaryIO:
        return io.BytesIO(self._project.read(path.name) or b"")

    def is_file(self, path: Path) -> bool:
        return self._project.read(path.name) is not None

    def is_dir(self, path: Path) -> bool:
        return False

    def names(self, folder: Path) -> list[str]:
        return []
