"""Reads a project's files by their paths from its root, as they are or with edits in memory."""

from __future__ import annotations

import io
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

from .access import Tree


class RootedTree:
    """A tree whose paths start at `root` and use `/`, as in `src/shop.py`. The root is `""`.

    It is a `Tree` itself, in which the root is `Path()`.
    """

    def __init__(self, tree: Tree, root: Path) -> None:
        self._tree = tree
        self._root = root

    def read(self, path: str) -> bytes | None:
        """Return a file's content, or None if there is no such file or it cannot be read."""
        try:
            with self._tree.open(self._root / path) as stream:
                return stream.read()
        except OSError:
            return None

    def names(self, folder: str | Path) -> list[str]:
        """List what is in a folder, sorted. A file has nothing in it, and nor has a link."""
        path = self._root / folder
        if path != self._root and self._tree.leads_elsewhere(path):
            return []
        try:
            return self._tree.names(path)
        except OSError:
            return []

    def open(self, path: Path) -> BinaryIO:
        content = self.read(path.as_posix())
        if content is None:
            raise FileNotFoundError(path)
        return io.BytesIO(content)

    def is_file(self, path: Path) -> bool:
        return self.read(path.as_posix()) is not None

    def is_dir(self, path: Path) -> bool:
        """Whether it is a folder with something in it. As in git, an empty one does not count."""
        return bool(self.names(path))

    def leads_elsewhere(self, path: Path) -> bool:
        return self._tree.leads_elsewhere(self._root / path)


class Overlay(RootedTree):
    """A project with other contents in some of its files. A content of None deletes the file."""

    def __init__(self, project: RootedTree, files: Mapping[str, bytes | None]) -> None:
        super().__init__(project, Path())
        self._project = project
        self._files = files

    def read(self, path: str) -> bytes | None:
        if path in self._files:
            return self._files[path]
        return self._project.read(path)

    def names(self, folder: str | Path) -> list[str]:
        names = set(self._project.names(folder))
        prefix = f"{Path(folder).as_posix()}/".removeprefix("./")
        for path, content in self._files.items():
            if not path.startswith(prefix):
                continue
            name, _, below = path.removeprefix(prefix).partition("/")
            if content is not None:
                names.add(name)
            elif not below:
                names.discard(name)
        return sorted(names)
