"""The fingerprint of a test, which changes when the test does or anything that it is made of."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from ..diffs.files import ProjectFiles
from .data_files import DataFiles
from .layout import SuiteLayout
from .modules import Modules
from .reach import Reach
from .reading import Readings


@dataclass(frozen=True)
class Fingerprint:
    digest: str
    """The same on every Python, since waivers are bound to it."""
    paths: frozenset[str]
    """The test files that went into it."""
    is_exact: bool
    """False if no definition has the test's name, so that its whole class or file was taken."""


class Fingerprinter:
    """Reads the tests of one revision, without running them.

    A fingerprint covers the test's syntax tree, and the helpers, fixtures, parameters and files in
    the test folders that it imports or names. Layout, comments, docstrings and annotations do not
    count, nor do the names of the test, its class and its file.
    """

    def __init__(self, project: ProjectFiles) -> None:
        self.layout = SuiteLayout(project)
        self.modules = Modules(self.layout)
        self._readings = Readings()
        self._data_files = DataFiles(self.layout)
        self._file_digests: dict[str, str] = {}

    def of(self, selector: str) -> str | None:
        """The digest for a test, class or file. None if the file is gone."""
        found = self.fingerprint(selector)
        return found.digest if found else None

    def fingerprint(self, selector: str, fixtures: Iterable[str] = ()) -> Fingerprint | None:
        """`fixtures` are those that pytest was seen to give the test, if that is known."""
        path, _, inside = without_parameters(selector).partition("::")
        if self.layout.project.read(path) is None:
            return None
        module = self.modules.scope(path) if path.endswith(".py") else None
        if module is None:
            return Fingerprint(self._file_digest(path), frozenset([path]), is_exact=False)
        names = inside.split("::") if inside else []
        for depth in range(len(names), -1, -1):
            reach = Reach(self.modules, self._readings, module)
            if reach.add_test(names[:depth], fixtures):
                break
        # Plugins keep a test's expected output in a file that is named after it.
        files = self._data_files.named_by([*reach.strings, *names[-1:]])
        named = (f"{file.rpartition('/')[2]} {self._file_digest(file)}" for file in files)
        digest = _digest("\0".join(sorted([*reach.code, *named])).encode("utf-8", "replace"))
        return Fingerprint(digest, frozenset(reach.paths | files), is_exact=depth == len(names))

    def _file_digest(self, path: str) -> str:
        if path not in self._file_digests:
            content = self.layout.project.read(path) or b""
            self._file_digests[path] = _digest(content.replace(b"\r\n", b"\n"))
        return self._file_digests[path]


def without_parameters(node_id: str) -> str:
    """`tests/test_a.py::test_b` for `tests/test_a.py::test_b[1-2]`."""
    path, separator, inside = node_id.partition("::")
    return path + separator + inside.partition("[")[0]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
