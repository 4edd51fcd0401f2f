"""The project's files as they were at the merge base."""

from __future__ import annotations

import hashlib
import io
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from .._files.access import absolute
from .._files.limits import MB
from .._model.errors import HarnessError
from .commands import git
from .merge_base import Base
from .objects import Objects

_FOLDER, _LINK, _SUBMODULE = b"40000", b"120000", b"160000"
_MOST_LINKS = 40
_LFS_POINTER = b"version https://git-lfs."


class _Node(NamedTuple):
    real: Path
    """Its path, with the base's symbolic links followed."""
    is_dir: bool
    objects: Objects | None = None
    """None outside the repository, where no commit changes anything and the disk is read."""
    name: str = ""


class GitTree:
    """Folders are listed on first need, so the size of the repository does not matter."""

    def __init__(self, base: Base) -> None:
        self._base = base
        self._objects: list[Objects] = []
        self._nodes: dict[Path, _Node | None] = {}
        self._listings: dict[str, dict[str, tuple[bytes, str]]] = {}
        self._unchanged: dict[Path, bool] = {}
        self._hash = "sha1" if len(base.commit) == 40 else "sha256"
        self._entry = re.compile(rb"(\d+) ([^\0]+)\0(.{%d})" % (len(base.commit) // 2), re.DOTALL)

    def close(self) -> None:
        while self._objects:
            self._objects.pop().close()

    def is_file(self, path: Path) -> bool:
        node = self._find(path)
        return node is not None and not node.is_dir

    def is_dir(self, path: Path) -> bool:
        node = self._find(path)
        return node is not None and node.is_dir

    def open(self, path: Path) -> BinaryIO:
        node = self._find(path)
        if node is None or node.is_dir:
            raise FileNotFoundError(path)
        if node.objects is None:
            return open(node.real, "rb")
        stream = node.objects.open(node.name)
        if stream.read(len(_LFS_POINTER)) == _LFS_POINTER:
            return _large_file(node.objects.top, node)
        stream.seek(0)
        return stream

    def names(self, folder: Path) -> list[str]:
        node = self._find(folder)
        if node is None or not node.is_dir:
            return []
        if node.objects is None:
            return sorted(os.listdir(node.real))
        return sorted(self._listing(node.objects, node.name))

    def leads_elsewhere(self, path: Path) -> bool:
        """Whether it is a symbolic link or a submodule."""
        parent = self._find(path.parent)
        entries = self._listing(parent.objects, parent.name) if parent and parent.objects else {}
        return path.name in entries and entries[path.name][0] in (_LINK, _SUBMODULE)

    def walk(self, folder: Path, skips: Callable[[Path], bool]) -> Iterator[Path]:
        """The files under a folder, through symbolic links as pytest goes, but never in circles."""
        waiting: list[tuple[Path, tuple[Path, ...]]] = [(folder, ())]
        while waiting:
            path, above = waiting.pop()
            node = self._find(path)
            if node and not node.is_dir:
                yield path
            elif node and node.real not in above:
                paths = (path / name for name in reversed(self.names(path)))
                waiting += [(p, (*above, node.real)) for p in paths if not skips(p)]

    def is_unchanged(self, path: Path) -> bool:
        """By content. git's index can be told to overlook a file, so it is never asked."""
        if path not in self._unchanged:
            node = self._find(path)
            if node and node.objects is None:
                self._unchanged[path] = node.real == Path(os.path.realpath(path))
            else:
                self._unchanged[path] = node is not None and node.name == self._blob_name(path)
        return self._unchanged[path]

    def _blob_name(self, path: Path) -> str | None:
        if not os.path.isfile(path):
            return None
        try:
            with open(path, "rb") as stream:
                header = b"blob %d\0" % os.fstat(stream.fileno()).st_size
                digest = hashlib.new(self._hash, header, usedforsecurity=False)
                while part := stream.read(MB):
                    digest.update(part)
        except OSError:
            return None
        return digest.hexdigest()

    def _find(self, path: Path, links: int = 0) -> _Node | None:
        if path not in self._nodes:
            if links > _MOST_LINKS:
                return None
            self._nodes[path] = self._look_up(path, links)
        return self._nodes[path]

    def _look_up(self, path: Path, links: int) -> _Node | None:
        if not path.name:
            return self._on_disk(path, links)
        parent = self._find(path.parent, links)
        if parent is None or not parent.is_dir:
            return None
        if path.name == "..":
            return self._find(parent.real.parent, links)
        if parent.objects is None:
            return self._on_disk(parent.real / path.name, links)
        entry = self._listing(parent.objects, parent.name).get(path.name)
        if entry is None:
            return None
        (mode, name), real = entry, parent.real / path.name
        if mode == _LINK:
            return self._find(parent.real / os.fsdecode(parent.objects.read(name)), links + 1)
        if mode == _SUBMODULE:
            return self._repository(real, name)
        return _Node(real, mode == _FOLDER, parent.objects, name)

    def _on_disk(self, path: Path, links: int) -> _Node | None:
        if os.path.islink(path):
            return self._find(absolute(path.parent / os.readlink(path)), links + 1)
        if not os.path.isdir(path):
            return _Node(path, False) if os.path.isfile(path) else None
        if os.path.samefile(path, self._base.top):
            return self._repository(path, self._base.commit)
        return _Node(path, True)

    def _repository(self, top: Path, commit: str) -> _Node:
        self._objects.append(Objects(top))
        return _Node(top, True, self._objects[-1], f"{commit}^{{tree}}")

    def _listing(self, objects: Objects, name: str) -> dict[str, tuple[bytes, str]]:
        if name not in self._listings:
            entries = self._entry.findall(objects.read(name))
            self._listings[name] = {os.fsdecode(n): (mode, id_.hex()) for mode, n, id_ in entries}
        return self._listings[name]


def _large_file(top: Path, node: _Node) -> BinaryIO:
    """git holds only a pointer to a file that is kept in Git LFS."""
    path = node.real.relative_to(top).as_posix()
    done = git(top, "cat-file", "--filters", f"--path={path}", node.name)
    if done.returncode or done.stdout.startswith(_LFS_POINTER):
        raise HarnessError(f"the base's {path} is in Git LFS. Fetch it: git lfs fetch --all")
    return io.BytesIO(done.stdout)
